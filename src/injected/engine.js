// What the service can call.

import { aim, operable, throughFrame } from "./act/aim.js";
import { beginCheck, isChecked } from "./act/check.js";
import { choosing, currentControl } from "./act/choice.js";
import { lacksChoice, markedLabels, showsChoice } from "./act/choice_check.js";
import { beginDate, blurOthers, dateHeld, dateWay, hasOtherDates, isCalendarOpen, stepToDay } from "./act/date.js";
import { beforeRelease, dropPoint, endDrag, watchDrag, wayToDestination } from "./act/drag.js";
import { copiedText, holdsOldText, pasteText } from "./act/editor.js";
import {
  beginFill,
  filledValue,
  resumeFill,
  stillFilling,
  focusBox,
  inspectField,
  setValue,
  sliderValue,
  typeSecret,
} from "./act/fill.js";
import { takeFocus } from "./act/focus.js";
import { formValues } from "./act/form_values.js";
import { guardKeys, guardPointer, liftGuard } from "./act/guard.js";
import { findOption, focusFilter, isListOpen, isMarked, selectFilter, unwantedOptions } from "./act/options.js";
import { hoverPoint } from "./act/reveal.js";
import { afterWheel, beginScroll, rowsInSight, scrollRoom } from "./act/scroll.js";
import { alreadyChosen, beginSelect, looksOfTag, selectNative, tagToRemove } from "./act/select.js";
import { putOffFor, quiet, watch } from "./act/settle.js";
import { blankSpot, focusList, isListInTheWay } from "./act/shut_list.js";
import { dropWelcome, fileInput, onlyTakesDrops, watchDrop } from "./act/upload.js";
import { bridge } from "./dom/bridge.js";
import { followChanges, takeChanges } from "./dom/changes.js";
import { describeFrame, handles } from "./dom/frames.js";
import { bringTo } from "./dom/geometry.js";
import { nextFrame } from "./dom/timing.js";
import { focusedElement } from "./dom/tree.js";
import { hasNextPage, surveyAround, surveyList, surveyPick, surveyRead, surveyTicked } from "./lists/survey.js";
import { aboutPage, pageState, unfoldTables } from "./observe/about.js";
import { findText, showsWords } from "./observe/find.js";
import { readPage } from "./observe/html.js";
import { describeTarget, findByLocator } from "./observe/locators.js";
import { textBoxes } from "./observe/masks.js";
import { controlAt, focusedControl, hoveredPicker, selectedText } from "./observe/person.js";
import { documentVersion, query, readElements, refOfHandle } from "./observe/query.js";
import { locate } from "./observe/selectors.js";
import { snapshot, visibleFrames } from "./observe/snapshot.js";
import { localeOf } from "./pure/dates.js";
import { Refusal } from "./pure/refusal.js";
import { describe } from "./refs/description.js";
import { refNumbers } from "./refs/entries.js";
import { applyRules } from "./rules/apply.js";
import { learnRules } from "./rules/learn.js";
import { scrollForRows } from "./rules/load_rows.js";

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

/** The page's language if it is a known one, and whether the page offers more rows. */
function conventions() {
  const [tag = []] = [/^[a-z]{2,3}([-_][a-z]{2}\b)?/i.exec(document.documentElement.lang)?.[0].replace("_", "-")];
  return [Intl.DateTimeFormat.supportedLocalesOf(tag)[0] ?? "", hasNextPage()];
}

/** @type {Record<string, (options: any) => unknown>} */
const calls = {
  snapshot,
  conventions,
  localeOf,
  findText,
  visibleFrames,
  locate,
  query,
  documentVersion,
  readElements,
  surveyList,
  surveyAround,
  surveyPick,
  surveyTicked,
  surveyRead,
  controlAt,
  focusedControl,
  hoveredPicker,
  selectedText,
  refOfHandle,
  readPage,
  aboutPage,
  pageState,
  unfoldTables,
  showsWords,
  textBoxes,
  describeTarget,
  findByLocator,
  learnRules,
  hoverPoint,
  aim,
  throughFrame,
  guardPointer,
  guardKeys,
  liftGuard,
  formValues,
  watchDrag,
  wayToDestination,
  dropPoint,
  beforeRelease,
  endDrag,
  inspectField,
  beginFill,
  focusBox,
  setValue,
  typeSecret,
  filledValue,
  resumeFill,
  pasteText,
  copiedText,
  holdsOldText,
  beginDate,
  dateWay,
  stepToDay,
  dateHeld,
  blurOthers,
  hasOtherDates,
  isCalendarOpen,
  takeFocus,
  sliderValue,
  beginSelect,
  selectNative,
  isListOpen,
  alreadyChosen,
  selectFilter,
  findOption,
  unwantedOptions,
  focusFilter,
  focusList,
  blankSpot,
  isListInTheWay,
  looksOfTag,
  isMarked,
  tagToRemove,
  showsChoice,
  lacksChoice,
  markedLabels,
  beginCheck,
  isChecked,
  fileInput,
  onlyTakesDrops,
  watchDrop,
  dropWelcome,
  beginScroll,
  scrollRoom,
  afterWheel,
  rowsInSight,
  watch,
  quiet,
  putOffFor,
  blurFocused: () => /** @type {HTMLElement | null} */ (focusedElement())?.blur(),
  readByRules: (/** @type {{rules: Rule[]}} */ { rules }) => followingRules(() => applyRules(rules)),
  scrollForRows: (options) => followingRules(() => scrollForRows(options)),
  rehearse,
  expectsMore: () => bridge.laterTimers > 0,
  hasControl: () => currentControl() !== undefined,
  origin: () => self.origin,
  textOfPage: () => `${document.images.length} ${document.body.innerText.slice(0, 100_000)}`,
  chosenControl: () => describe(currentControl() ?? choosing.control).ref,
  stillFilling,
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

followChanges(document);

export default {
  /** @param {string} name @param {unknown} options @param {number} firstRef The first free ref number. */
  async call(name, options, firstRef) {
    refNumbers.next = Math.max(refNumbers.next, firstRef);
    takeChanges();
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
