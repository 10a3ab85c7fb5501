// Asking the browser about a node costs far more than remembering its answer, so answers are kept while the page
// cannot change: until the engine yields, or itself disturbs the page.

/** The caches that hold something. @type {Map<any, unknown>[]} */
const filledCaches = [];

/** Called after anything that scrolls, or that runs the page's own handlers. */
function forget() {
  for (const cache of filledCaches.splice(0)) cache.clear();
}

/** @template [K=Element] @template [T=unknown] @param {(key: K) => T} compute @returns {(key: K) => T} */
function memoized(compute) {
  /** @type {Map<K, T>} */
  const cache = new Map();
  return (key) => {
    let value = cache.get(key);
    if (value !== undefined) return value;
    value = compute(key);
    if (!cache.size && filledCaches.push(cache) === 1) queueMicrotask(forget);
    cache.set(key, value);
    return value;
  };
}

/** @typedef {{x: number, y: number, width: number, height: number, top: number, right: number, bottom: number, left: number}} Box */

/** @param {DOMRect} rect @returns {Box} */
function plainBox({ x, y, width, height }) {
  return { x, y, width, height, top: y, right: x + width, bottom: y + height, left: x };
}

const rectOf = memoized((element) => plainBox(element.getBoundingClientRect()));
const styleOf = memoized((element) => getComputedStyle(element));
const displayOf = memoized((element) => styleOf(element).display);
const positionOf = memoized((element) => styleOf(element).position);
const cursorOf = memoized((element) => styleOf(element).cursor);
const isPainted = memoized((element) => styleOf(element).visibility === "visible");
const tagOf = memoized((element) => element.localName);
