// What early/bridge.js has recorded since the document began.

/**
 * @typedef {object} Bridge
 * @property {WeakSet<EventTarget>} handlers Elements with a click handler.
 * @property {WeakMap<Element, ShadowRoot>} roots Shadow roots by host, closed ones too.
 * @property {WeakSet<EventTarget>} edited Fields that were typed into.
 * @property {number} timers Timers that the watched action is waiting for.
 * @property {number} laterTimers Timers that it set for too far ahead to wait for.
 * @property {(() => void) | null} onAmbient Called after each timer that nobody waits for.
 * @property {((event: Event) => void) | null} guard Sees real input before the page does.
 * @property {(name: string) => void} tellHook
 * @property {() => void} listen
 */

/** An exported script runs without it. @type {Bridge} */
export const bridge = /** @type {any} */ (globalThis).errandBridge;
