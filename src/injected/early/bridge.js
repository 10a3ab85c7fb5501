// Runs in our isolated world before the page's scripts. It keeps what must be recorded from a document's first
// moment, and is small because every frame pays for it. The engine is started only into frames that are used.

/** @import {Bridge} from "../dom/bridge.js" */

// A property of this world's global, so that a second run finds the first.
/** @type {any} */ (globalThis).errandBridge ??= (() => {
  /** @type {EventTarget | null} */
  let channel = null;
  /** @param {Event} event */
  const subject = (event) => /** @type {EventTarget} */ (/** @type {FocusEvent} */ (event).relatedTarget);
  /** @param {Event} event */
  const onInput = (event) => {
    if (!event.isTrusted) return;
    state.tellHook("input");
    state.lastInput = performance.now();
    if (event.type === "beforeinput") state.edited.add(event.composedPath()[0]);
    state.guard?.(event);
  };
  const INPUT =
    "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu keydown keypress keyup beforeinput";

  /** @type {Bridge} */
  const state = {
    presses: new WeakSet(),
    hovers: new WeakSet(),
    drops: new WeakSet(),
    scrolls: new WeakSet(),
    sightings: new WeakSet(),
    sources: new WeakMap(),
    roots: new WeakMap(),
    edited: new WeakSet(),
    timers: 0,
    laterTimers: 0,
    loadDue: 0,
    putOff: new Map(),
    lastAction: -Infinity,
    lastTick: -Infinity,
    lastInput: -Infinity,
    hasCopied: false,
    onAmbient: null,
    guard: null,
    tellHook: (name) => void channel?.dispatchEvent(new Event(name)),
    listen: () => INPUT.split(" ").forEach((type) => addEventListener(type, onInput, true)),
  };
  state.listen();
  // The request log must know a password to leave it out, whoever typed it.
  /** @param {unknown} field */
  const reportPassword = (field) => {
    if (!(field instanceof HTMLInputElement) || !field.value) return;
    if (field.type === "password" || /\b(cc-number|cc-csc|one-time-code|\w+-password)\b/.test(field.autocomplete))
      /** @type {any} */ (globalThis).errandPassword?.(`${origin} ${field.value}`);
  };
  addEventListener("input", (event) => reportPassword(event.composedPath()[0]), true);
  addEventListener("submit", () => document.querySelectorAll("input").forEach(reportPassword), true);
  addEventListener(
    "errand-handshake",
    (event) => {
      channel = subject(event);
      /** @type {EventTarget} */
      let listening = window;
      for (const kind of /** @type {const} */ (["presses", "hovers", "drops", "scrolls", "sightings"]))
        channel.addEventListener(kind, (event) => state[kind].add((listening = subject(event) ?? window)));
      channel.addEventListener("source", (event) => {
        const { detail } = /** @type {CustomEvent<string>} */ (event);
        const known = state.sources.get(listening) ?? "";
        if (/target|composedPath/.test(detail) && known.length < 50_000 && !known.includes(detail))
          state.sources.set(listening, known + detail);
      });
      channel.addEventListener("tick", () => (state.lastTick = performance.now()));
      channel.addEventListener("copy", () => (state.hasCopied = true));
      channel.addEventListener("shadow", (event) => {
        const root = /** @type {ShadowRoot} */ (subject(event));
        state.roots.set(root.host, root);
      });
      channel.addEventListener("timer-set", () => state.timers++);
      channel.addEventListener("timer-later", (event) => {
        const [id, delay] = /** @type {CustomEvent<string>} */ (event).detail.split(" ").map(Number);
        const now = performance.now();
        if (delay > 800 && delay <= 3000) state.laterTimers++;
        if (now < 2000 && delay <= 5000) state.loadDue = Math.max(state.loadDue, now + delay + 50);
        if (now < Math.max(state.lastAction, state.lastInput) + 1000) state.putOff.set(id, { delay, due: now + delay });
      });
      channel.addEventListener("timer-gone", (event) => {
        state.putOff.delete(Number(/** @type {CustomEvent<string>} */ (event).detail));
      });
      channel.addEventListener("timer-done", () => state.timers--);
      channel.addEventListener("ambient", () => state.onAmbient?.());
    },
    { once: true },
  );
  return state;
})();
