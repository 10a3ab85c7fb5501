// What the service can call.

/** Observes a sample of ordinary markup in the blank tab, and takes it away again. */
function rehearse() {
  document.body.innerHTML = `<h1>A</h1><p>B <b>1</b> <a href="https://example.com/">c</a><ul><li>D <button>E</button><li>F <button>E</button></ul>
    <table><tr><th>G<tr><td><code>h</code></table><form><label>I <input></label><label><input type=checkbox> J</label><select><option>K</select></form>`;
  snapshot({ id: 0, budget: 16_000, whole: false });
  document.body.replaceChildren();
}

/** @type {Record<string, (options: any) => unknown>} */
const calls = {
  snapshot, findText, visibleFrames, locate, readPage, showsWords, textBoxes,
  describeTarget, findDescribed, learnRules,
  aim, throughFrame, guardPointer, guardKeys, liftGuard, postTarget, watchDrag, beforeRelease, endDrag,
  inspectField, beginFill, focusBox, setValue, typeSecret, filledValue, takeFocus, sliderValue,
  beginSelect, selectNative, isListOpen, alreadyChosen, selectFilter, findOption, unwantedOptions, showsChoice, beginCheck, isChecked, fileInput,
  beginScroll, scrollRoom, afterWheel, rowsInSight, watch, quiet, stopWatching,
  blurFocused: () => /** @type {HTMLElement | null} */ (focusedElement())?.blur(),
  readByRules: (/** @type {{rules: Rule[]}} */ { rules }) => followingRules(() => applyRules(rules)),
  scrollForRows: (options) => followingRules(() => scrollForRows(options)),
  rehearse,
  expectsMore: () => bridge.laterTimers > 0,
  offersMoreRows,
  origin: () => self.origin,
  chosenControl: () => describe(choosing.control).ref,
  stillFilling: () => filling.place.some((parent) => parent.isConnected && isWithin(focusedElement() ?? document.body, parent)),
  bringIntoView: (/** @type {{ref: string}} */ { ref }) => bringTo(operable(ref, false).surface, "center"),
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
