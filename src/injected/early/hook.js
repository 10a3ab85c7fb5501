// Runs in the page's own world before its scripts. It reports what no other world can see: click handlers,
// closed shadow roots and timers. It talks to bridge.js through an object that the page never gets hold of.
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

  /** @type {any} */
  const pressEvents = {
    __proto__: null,
    click: 1,
    dblclick: 1,
    mousedown: 1,
    mouseup: 1,
    pointerdown: 1,
    pointerup: 1,
  };
  EventTarget.prototype.addEventListener = wrap(listen, (call, target, args) => {
    if (typeof args[0] === "string" && pressEvents[args[0]] && target) tell("handler", target);
    return apply(call, target, args);
  });
  for (const prototype of [HTMLElement.prototype, SVGElement.prototype]) {
    for (const type in pressEvents) {
      const { set } = Object.getOwnPropertyDescriptor(prototype, `on${type}`) ?? {};
      if (!set) continue;
      const reporting = wrap(set, (call, element, args) => {
        if (args[0]) tell("handler", element);
        return apply(call, element, args);
      });
      Object.defineProperty(prototype, `on${type}`, { set: reporting });
    }
  }
  Element.prototype.attachShadow = wrap(Element.prototype.attachShadow, (call, host, args) => {
    const root = apply(call, host, args);
    tell("shadow", root);
    return root;
  });

  // A short timer set while an action (or the load) is being watched is part of what that action started.
  // Timers set by timers that were already running are ambient, like a clock, and nobody waits for them.
  const [LONGEST_WAITED_MS, LONGEST_NOTED_MS, LONGEST_CHAIN, ANIMATION_TICK_MS] = [800, 3000, 3, 50];
  let [watching, epoch, depth, ambientUntil] = [true, 0, 0, 0];
  /** @type {unknown} */
  let running = null;
  /** @type {Record<number, boolean>} */
  let awaited = /** @type {any} */ ({ __proto__: null });
  apply(listen, channel, [
    "watch",
    () => {
      [watching, ambientUntil] = [true, 0];
      awaited = /** @type {any} */ ({ __proto__: null });
      epoch++;
    },
  ]);
  apply(listen, channel, ["input", () => (ambientUntil = 0)]);
  apply(listen, channel, ["rest", () => (watching = false)]);

  /** @param {number} id */
  const finished = (id) => {
    if (awaited[id] && delete awaited[id]) tell("timer-done");
  };
  /** @param {boolean} repeats @returns {(call: Function, self: any, args: any[]) => number} */
  const scheduling = (repeats) => (call, self, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return apply(call, self, args);
    const short = !(args[1] > (repeats ? ANIMATION_TICK_MS : LONGEST_WAITED_MS));
    const caused = watching && now() > ambientUntil && callback !== running && depth < LONGEST_CHAIN;
    const [setIn, nextDepth] = [epoch, depth + 1];
    args[0] = wrap(callback, (call, self, args) => {
      const ambient = !caused || setIn !== epoch || (repeats && !short);
      [running, depth, ambientUntil] = [callback, nextDepth, ambient ? Infinity : 0];
      try {
        return apply(call, self, args);
      } finally {
        // The promise continuations that follow a callback belong to it.
        [running, depth, ambientUntil] = [null, 0, ambient ? now() + 1 : 0];
        if (ambient && watching) tell("ambient");
        if (!repeats) finished(id);
      }
    });
    const id = apply(call, self, args);
    // A fast interval that an action starts is an animation, and is cleared when it ends. One from the load is a clock.
    if (caused && short && (!repeats || epoch > 0)) {
      awaited[id] = true;
      tell("timer-set");
    } else if (caused && !repeats && args[1] <= LONGEST_NOTED_MS) tell("timer-later");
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
