// Asking the browser about a node costs far more than remembering its answer, so answers are kept while the page
// cannot change: until the engine yields, or itself disturbs the page.

/** How to empty each cache that holds something. @type {(() => void)[]} */
const filledCaches = [];

/** Work that needs the page as it is now. @type {(() => void)[]} */
const deferred = [];

/** Lets `work` wait until the answer has been sent, which takes a few turns of the microtask queue. @param {() => void} work */
export function keepingCaches(work) {
  deferred.push(work);
  void forgetSoon();
}

let isForgetting = false;

async function forgetSoon() {
  if (isForgetting) return;
  isForgetting = true;
  for (let turn = 0; turn < (deferred.length ? 8 : 1); turn++) await null;
  isForgetting = false;
  forget();
}

/** Called after anything that scrolls, or that runs the page's own handlers. */
export function forget() {
  for (const work of deferred.splice(0)) work();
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
      if (!cache.size && filledCaches.push(empty) === 1) void forgetSoon();
      cache.set(key, value);
    }
    last.key = key;
    return (last.value = value);
  };
}

/** What is known of each node, with a slot for each question that a walk asks of nearly all of them. @type {Map<Node, unknown[]>} */
const facts = new Map();
const blank = /** @type {unknown[]} */ ([]);
let [lastNode, lastFacts] = [/** @type {Node | null} */ (null), blank];

function forgetFacts() {
  facts.clear();
  lastNode = null;
}

/** @param {Node} node */
function factsOf(node) {
  let known = facts.get(node);
  if (!known) {
    if (!facts.size && filledCaches.push(forgetFacts) === 1) void forgetSoon();
    facts.set(node, (known = blank.slice()));
  }
  lastNode = node;
  return (lastFacts = known);
}

/** As `memoized`, but all such questions share one lookup of their node. @template {Node} [K=Element] @template [T=unknown] @param {(node: K) => T} compute @returns {(node: K) => T} */
export function perNode(compute) {
  const slot = blank.push(undefined) - 1;
  return (node) => {
    const known = node === lastNode ? lastFacts : factsOf(node);
    const value = known[slot];
    return /** @type {T} */ (value === undefined ? (known[slot] = compute(node)) : value);
  };
}
