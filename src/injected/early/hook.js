// Runs in the page's own world before its scripts. It reports what no other world can see: listeners,
// closed shadow roots, timers and copying. It talks to bridge.js through an object that the page never gets hold of.
(() => {
  const { apply } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const [Message, PageProxy, now] = [FocusEvent, Proxy, performance.now.bind(performance)];
  const channel = new EventTarget();

  /** @param {string} name @param {unknown} [subject] @param {EventTarget} [to] */
  const tell = (name, subject = null, to = channel) => {
    try {
      const init = /** @type {FocusEventInit} */ ({ __proto__: null, relatedTarget: subject });
      apply(dispatch, to, [new Message(name, init)]);
    } catch {
      // The subject was no event target; the page's own call reports that.
    }
  };
  tell("errand-handshake", channel, window);

  /** @param {Function} original @param {(call: Function, self: any, args: any[]) => any} around @returns {any} */
  const wrap = (original, around) => new PageProxy(original, /** @type {any} */ ({ __proto__: null, apply: around }));

  /** What each kind of listener is reported as. @type {any} */
  const reports = {
    __proto__: null,
    click: "presses",
    dblclick: "presses",
    mousedown: "presses",
    mouseup: "presses",
    pointerdown: "presses",
    pointerup: "presses",
    mouseenter: "hovers",
    mouseover: "hovers",
    pointerenter: "hovers",
    pointerover: "hovers",
    drop: "drops",
    scroll: "scrolls",
  };
  const [Note, sourceOf] = [CustomEvent, Function.prototype.toString];
  /** @param {string} name @param {string} detail */
  const note = (name, detail) =>
    apply(dispatch, channel, [new Note(name, /** @type {CustomEventInit} */ ({ __proto__: null, detail }))]);
  /** @param {unknown} target @param {string} type @param {unknown} listener */
  const report = (target, type, listener) => {
    tell(reports[type], target);
    // The source of a click listener tells whether it acts for the elements inside its own.
    if (type !== "click" || typeof listener !== "function") return;
    note("source", apply(sourceOf, listener, []));
  };
  EventTarget.prototype.addEventListener = wrap(listen, (call, target, args) => {
    if (typeof args[0] === "string" && reports[args[0]]) report(target ?? window, args[0], args[1]);
    return apply(call, target, args);
  });
  for (const prototype of [HTMLElement.prototype, SVGElement.prototype, Document.prototype]) {
    for (const type in reports) {
      const { set } = Object.getOwnPropertyDescriptor(prototype, `on${type}`) ?? {};
      if (!set) continue;
      const reporting = wrap(set, (call, element, args) => {
        if (args[0]) report(element, type, args[0]);
        return apply(call, element, args);
      });
      Object.defineProperty(prototype, `on${type}`, { set: reporting });
    }
  }
  IntersectionObserver.prototype.observe = wrap(IntersectionObserver.prototype.observe, (call, observer, args) => {
    tell("sightings", args[0]);
    return apply(call, observer, args);
  });
  const { then } = Promise.prototype;
  const clipboard = /** @type {any} */ (globalThis.Clipboard?.prototype);
  for (const name of clipboard ? ["write", "writeText"] : []) {
    clipboard[name] = wrap(clipboard[name], (call, self, args) => {
      const writing = apply(call, self, args);
      tell("timer-set");
      apply(then, writing, [() => (tell("copy"), tell("timer-done")), () => tell("timer-done")]);
      return writing;
    });
  }
  Element.prototype.attachShadow = wrap(Element.prototype.attachShadow, (call, host, args) => {
    const root = apply(call, host, args);
    tell("shadow", root);
    return root;
  });

  // A short timer set while an action (or the load) is being watched is part of what that action started.
  // Timers set by timers that were already running are ambient, like a clock, and nobody waits for them.
  const [LONGEST_WAITED_MS, LONGEST_NOTED_MS, LONGEST_CHAIN, ANIMATION_TICK_MS] = [800, 5000, 3, 50];
  let [epoch, depth, ambientUntil, timersSet] = [0, 0, 0, 0];
  /** @type {unknown} */
  let running = null;
  /** @type {Record<number, boolean>} */
  let awaited = /** @type {any} */ ({ __proto__: null });
  /** @type {Record<number, boolean>} */
  const later = /** @type {any} */ ({ __proto__: null });
  apply(listen, channel, [
    "watch",
    () => {
      ambientUntil = 0;
      awaited = /** @type {any} */ ({ __proto__: null });
      epoch++;
    },
  ]);
  apply(listen, channel, ["input", () => (ambientUntil = 0)]);

  /** @param {number} id */
  const finished = (id) => {
    if (awaited[id] && delete awaited[id]) tell("timer-done");
    if (later[id] && delete later[id]) note("timer-gone", `${id}`);
  };
  /** @param {boolean} repeats @returns {(call: Function, self: any, args: any[]) => number} */
  const scheduling = (repeats) => (call, self, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return apply(call, self, args);
    const short = !(args[1] > (repeats ? ANIMATION_TICK_MS : LONGEST_WAITED_MS));
    const caused = now() > ambientUntil && callback !== running && depth < LONGEST_CHAIN;
    const [setIn, nextDepth] = [epoch, depth + 1];
    timersSet++;
    args[0] = wrap(callback, (call, self, args) => {
      const setBefore = timersSet;
      const ambient = !caused || setIn !== epoch || (repeats && !short);
      [running, depth, ambientUntil] = [callback, nextDepth, ambient ? Infinity : 0];
      try {
        return apply(call, self, args);
      } finally {
        // The promise continuations that follow a callback belong to it.
        [running, depth, ambientUntil] = [null, 0, ambient ? now() + 1 : 0];
        if (repeats || (ambient && timersSet > setBefore)) tell("tick");
        if (ambient) tell("ambient");
        if (!repeats) finished(id);
      }
    });
    const id = apply(call, self, args);
    // A fast interval that an action starts is an animation, and is cleared when it ends. One from the load is a clock.
    if (caused && short && (!repeats || epoch > 0)) {
      awaited[id] = true;
      tell("timer-set");
    }
    if (caused && !repeats && args[1] > ANIMATION_TICK_MS && args[1] <= LONGEST_NOTED_MS) {
      later[id] = true;
      note("timer-later", `${id} ${+args[1]}`);
    }
    return id;
  };
  window.setTimeout = wrap(setTimeout, scheduling(false));
  window.setInterval = wrap(setInterval, scheduling(true));
  for (const name of /** @type {const} */ (["clearTimeout", "clearInterval"])) {
    window[name] = wrap(window[name], (call, self, args) => {
      finished(args[0]);
      return apply(call, self, args);
    });
  }
})();
