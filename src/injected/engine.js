// What the service can call.

import { aim, operable, throughFrame } from "./act/aim.js";
import { beginCheck, isChecked } from "./act/check.js";
import { choosing } from "./act/choice.js";
import { beforeRelease, endDrag, watchDrag } from "./act/drag.js";
import {
  beginFill,
  filledValue,
  filling,
  focusBox,
  inspectField,
  setValue,
  sliderValue,
  typeSecret,
} from "./act/fill.js";
import { takeFocus } from "./act/focus.js";
import { postTarget } from "./act/form_target.js";
import { guardKeys, guardPointer, liftGuard } from "./act/guard.js";
import { findOption, isListOpen, selectFilter, unwantedOptions } from "./act/options.js";
import { afterWheel, beginScroll, rowsInSight, scrollRoom } from "./act/scroll.js";
import { alreadyChosen, beginSelect, selectNative, showsChoice } from "./act/select.js";
import { quiet, stopWatching, watch } from "./act/settle.js";
import { fileInput } from "./act/upload.js";
import { bridge } from "./dom/bridge.js";
import { describeFrame, handles } from "./dom/frames.js";
import { bringTo } from "./dom/geometry.js";
import { nextFrame } from "./dom/timing.js";
import { focusedElement, isWithin } from "./dom/tree.js";
import { findText, showsWords } from "./observe/find.js";
import { readPage } from "./observe/html.js";
import { describeTarget, findByLocator } from "./observe/locators.js";
import { textBoxes } from "./observe/masks.js";
import { locate } from "./observe/selectors.js";
import { snapshot, visibleFrames } from "./observe/snapshot.js";
import { Refusal } from "./pure/refusal.js";
import { describe, refNumbers } from "./refs/refs.js";
import { applyRules } from "./rules/apply.js";
import { learnRules } from "./rules/learn.js";
import { scrollForRows } from "./rules/load_rows.js";
import { offersMoreRows } from "./rules/paging.js";

/** @import {Rule} from "./pure/rule_value.js" */

/** Rules know nothing of the engine, so their errors are made refusals here. @param {() => unknown} use */
async function followingRules(use) {
  try {
    return await use();
  } catch (error) {
    throw new Refusal("rule_failed", error instanceof Error ? error.message : String(error));
  }
}

/** Observes a sample of ordinary markup in the blank tab, and takes it away again. */
function rehearse() {
  document.body.innerHTML = `<h1>A</h1><p>B <b>1</b> <a href="https://example.com/">c</a><ul><li>D <button>E</button><li>F <button>E</button></ul>
    <table><tr><th>G<tr><td><code>h</code></table><form><label>I <input></label><label><input type=checkbox> J</label><select><option>K</select></form>`;
  snapshot({ id: 0, budget: 16_000, whole: false });
  document.body.replaceChildren();
}

/** @type {Record<string, (options: any) => unknown>} */
const calls = {
  snapshot,
  findText,
  visibleFrames,
  locate,
  readPage,
  showsWords,
  textBoxes,
  describeTarget,
  findByLocator,
  learnRules,
  aim,
  throughFrame,
  guardPointer,
  guardKeys,
  liftGuard,
  postTarget,
  watchDrag,
  beforeRelease,
  endDrag,
  inspectField,
  beginFill,
  focusBox,
  setValue,
  typeSecret,
  filledValue,
  takeFocus,
  sliderValue,
  beginSelect,
  selectNative,
  isListOpen,
  alreadyChosen,
  selectFilter,
  findOption,
  unwantedOptions,
  showsChoice,
  beginCheck,
  isChecked,
  fileInput,
  beginScroll,
  scrollRoom,
  afterWheel,
  rowsInSight,
  watch,
  quiet,
  stopWatching,
  blurFocused: () => /** @type {HTMLElement | null} */ (focusedElement())?.blur(),
  readByRules: (/** @type {{rules: Rule[]}} */ { rules }) => followingRules(() => applyRules(rules)),
  scrollForRows: (options) => followingRules(() => scrollForRows(options)),
  rehearse,
  expectsMore: () => bridge.laterTimers > 0,
  offersMoreRows,
  origin: () => self.origin,
  chosenControl: () => describe(choosing.control).ref,
  stillFilling: () =>
    filling.place.some((parent) => parent.isConnected && isWithin(focusedElement() ?? document.body, parent)),
  bringIntoView: (/** @type {{ref: string}} */ { ref }) => bringTo(operable(ref, false).surface, "center"),
  drawn: () => nextFrame().then(nextFrame),
  frameTitle: (/** @type {{handle: number}} */ { handle }) =>
    describeFrame(handles[handle].deref() ?? document.body).name,
  extent: () => ({
    x: scrollX,
    y: scrollY,
    width: innerWidth,
    height: Math.max(innerHeight, document.scrollingElement?.scrollHeight ?? 0),
  }),
};

export default {
  /** @param {string} name @param {unknown} options @param {number} firstRef The first free ref number. */
  async call(name, options, firstRef) {
    refNumbers.next = Math.max(refNumbers.next, firstRef);
    try {
      const value = (await calls[name](options)) ?? null;
      return JSON.stringify({ value, nextRef: refNumbers.next });
    } catch (error) {
      const { code, message, mayPass } =
        error instanceof Refusal ? error : new Refusal("script_error", `the page could not be read: ${error}`);
      return JSON.stringify({ refusal: { code, message, mayPass }, nextRef: refNumbers.next });
    }
  },
  /** @param {number} handle */
  element: (handle) => handles[handle]?.deref(),
  /** @param {ShadowRoot} root */
  adopt: (root) => void bridge.roots.set(root.host, root),
};
