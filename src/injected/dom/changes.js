// The changes of this document, counted from when the engine started.

/** `count` rises with each batch of changes. `isActing` holds from just before an action until it has settled. */
export const changes = { count: 0, isActing: false };
/** The count at which each node was last put into the page. @type {WeakMap<Node, number>} */
const insertedAt = new WeakMap();
/** @type {((records: MutationRecord[]) => void)[]} */
export const changeListeners = [];

/** @param {MutationRecord[]} records */
function note(records) {
  if (!records.length) return;
  changes.count++;
  for (const { type, addedNodes } of records) {
    if (type === "childList") for (const node of addedNodes) insertedAt.set(node, changes.count);
  }
  for (const listener of changeListeners) listener(records);
}

const observer = new MutationObserver(note);
/** @type {WeakSet<Node>} */
const followed = new WeakSet();

/** An observer of the document hears nothing of shadow roots, so each is added when it is first read. @param {Node} root */
export function followChanges(root) {
  if (followed.has(root)) return;
  followed.add(root);
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterDataOldValue: true });
}

/** Counts what has changed in this very task. */
export const takeChanges = () => note(observer.takeRecords());

/** @param {Node} node @param {number} count */
export function isInsertedSince(node, count) {
  for (let /** @type {Node | null} */ at = node; at; at = at instanceof ShadowRoot ? at.host : at.parentNode) {
    if ((insertedAt.get(at) ?? -1) > count) return true;
  }
  return false;
}
