// What early/bridge.js has recorded since the document began.

/**
 * @typedef {object} Bridge
 * @property {WeakSet<EventTarget>} presses What listens for the mouse's buttons.
 * @property {WeakSet<EventTarget>} hovers What listens for the pointer's arrival.
 * @property {WeakSet<EventTarget>} drops What listens for drops.
 * @property {WeakSet<EventTarget>} scrolls What listens for scrolling.
 * @property {WeakSet<EventTarget>} sightings Elements whose coming into view the page waits for.
 * @property {WeakMap<EventTarget, string>} sources The source of those click listeners that ask what was hit.
 * @property {WeakMap<Element, ShadowRoot>} roots Shadow roots by host, closed ones too.
 * @property {WeakSet<EventTarget>} edited Fields that were typed into.
 * @property {number} timers Timers that the watched action is waiting for.
 * @property {number} loadDue When the last timer that it set while loading is due.
 * @property {number} laterTimers Timers that it set for too far ahead to wait for.
 * @property {Map<number, {delay: number, due: number}>} putOff The timers that an input set and that have yet to run.
 * @property {number} lastAction When an action that gives input last began.
 * @property {number} lastTick When a timer that repeats last ran.
 * @property {number} lastInput
 * @property {boolean} hasCopied Whether the page has written to the clipboard during the watched action.
 * @property {(() => void) | null} onAmbient Called after each timer that nobody waits for.
 * @property {((event: Event) => void) | null} guard Sees real input before the page does.
 * @property {(name: string) => void} tellHook
 * @property {() => void} listen
 */

/** An exported script runs without the early scripts. */
export const hasBridge = "errandBridge" in globalThis;

/** @type {Bridge} */
export const bridge = /** @type {any} */ (globalThis).errandBridge ?? {
  ...Object.fromEntries(["presses", "hovers", "drops", "scrolls", "edited"].map((name) => [name, new WeakSet()])),
  sources: new WeakMap(),
  roots: new WeakMap(),
};
