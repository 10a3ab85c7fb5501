// What the service can call.

/** @type {Record<string, (options: any) => unknown>} */
const calls = {
  snapshot, findText, visibleFrames, locate, readPage, showsWords, textBoxes,
  describeTarget, findDescribed, learnRules, readByRules,
  aim, throughFrame, guardPointer, guardKeys, liftGuard, postTarget,
  inspectField, beginFill, focusBox, setValue, typeSecret, filledValue, takeFocus, sliderValue,
  beginSelect, selectNative, isListOpen, findOption, unwantedOptions, showsChoice, beginCheck, isChecked, fileInput,
  beginScroll, scrollRoom, afterWheel, rowsInSight, watch, quiet, stopWatching,
  blurFocused: () => /** @type {HTMLElement | null} */ (focusedElement())?.blur(),
  origin: () => self.origin,
  chosenControl: () => describe(choosing.control).ref,
  stillFilling: () => filling.place.some((parent) => parent.isConnected && isWithin(focusedElement() ?? document.body, parent)),
  bringIntoView: (/** @type {{ref: string}} */ { ref }) => void operable(ref, false).surface.scrollIntoView({ block: "center", behavior: "instant" }),
  drawn: () => nextFrame().then(nextFrame),
  frameTitle: (/** @type {{handle: number}} */ { handle }) => describeFrame(handles[handle].deref() ?? document.body).name,
  extent: () => ({ x: scrollX, y: scrollY, width: innerWidth, height: Math.max(innerHeight, document.scrollingElement?.scrollHeight ?? 0) }),
};

/** @exported */
const engine = {
  /** @param {string} name @param {unknown} options @param {number} firstRef The first free ref number. */
  async call(name, options, firstRef) {
    numbers.next = Math.max(numbers.next, firstRef);
    try {
      const value = (await calls[name](options)) ?? null;
      return JSON.stringify({ value, nextRef: numbers.next });
    } catch (error) {
      const { code, message, mayPass } = error instanceof Refusal ? error : new Refusal("script_error", `the page could not be read: ${error}`);
      return JSON.stringify({ refusal: { code, message, mayPass }, nextRef: numbers.next });
    }
  },
  /** @param {number} handle */
  element: (handle) => handles[handle]?.deref(),
  /** @param {ShadowRoot} root */
  adopt: (root) => void bridge.roots.set(root.host, root),
};
