// Asking the browser about a node costs far more than remembering its answer, so answers are kept while the page
// cannot change: until the engine yields, or itself disturbs the page.

/** How to empty each cache that holds something. @type {(() => void)[]} */
const filledCaches = [];

/** Called after anything that scrolls, or that runs the page's own handlers. */
export function forget() {
  for (const empty of filledCaches.splice(0)) empty();
}

/** @template [K=Element] @template [T=unknown] @param {(key: K) => T} compute @returns {(key: K) => T} */
export function memoized(compute) {
  /** @type {Map<K, T>} */
  const cache = new Map();
  // Questions about one node come in runs, and comparing it is quicker than looking it up.
  const last = { key: /** @type {unknown} */ (cache), value: /** @type {T} */ (undefined) };
  const empty = () => {
    cache.clear();
    Object.assign(last, { key: cache, value: undefined });
  };
  return (key) => {
    if (key === last.key) return last.value;
    let value = cache.get(key);
    if (value === undefined) {
      value = compute(key);
      if (!cache.size && filledCaches.push(empty) === 1) queueMicrotask(forget);
      cache.set(key, value);
    }
    last.key = key;
    return (last.value = value);
  };
}
