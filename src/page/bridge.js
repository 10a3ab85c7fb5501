// Runs in our isolated world before the page's scripts. It keeps what must be recorded from a document's first
// moment, and is small because every frame pays for it. The engine is started only into frames that are used.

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

/** A property of this world's global, so that a second run finds the first. @exported @type {Bridge} */
var bridge;
// eslint-disable-next-line no-useless-assignment -- the engine reads it
bridge ??= (() => {
  /** @type {EventTarget | null} */
  let channel = null;
  /** @param {Event} event */
  const subject = (event) => /** @type {EventTarget} */ (/** @type {FocusEvent} */ (event).relatedTarget);
  /** @param {Event} event */
  const onInput = (event) => {
    if (!event.isTrusted) return;
    state.tellHook("input");
    if (event.type === "beforeinput") state.edited.add(event.composedPath()[0]);
    state.guard?.(event);
  };
  const INPUT = "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu keydown keypress keyup beforeinput";

  /** @type {Bridge} */
  const state = {
    handlers: new WeakSet(),
    roots: new WeakMap(),
    edited: new WeakSet(),
    timers: 0,
    laterTimers: 0,
    onAmbient: null,
    guard: null,
    tellHook: (name) => void channel?.dispatchEvent(new Event(name)),
    listen: () => INPUT.split(" ").forEach((type) => addEventListener(type, onInput, true)),
  };
  state.listen();
  addEventListener("errand-handshake", (event) => {
    channel = subject(event);
    channel.addEventListener("handler", (event) => state.handlers.add(subject(event)));
    channel.addEventListener("shadow", (event) => {
      const root = /** @type {ShadowRoot} */ (subject(event));
      state.roots.set(root.host, root);
    });
    channel.addEventListener("timer-set", () => state.timers++);
    channel.addEventListener("timer-later", () => state.laterTimers++);
    channel.addEventListener("timer-done", () => state.timers--);
    channel.addEventListener("ambient", () => state.onAmbient?.());
  }, { once: true });
  return state;
})();
