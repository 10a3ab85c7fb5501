// Finding an option, among those of a select or of the list that a control has opened.

import { overflows } from "../dom/geometry.js";
import { isRoot, styleOf } from "../dom/properties.js";
import { nextFrame } from "../dom/timing.js";
import { ancestorsOf, focusedElement, queryDeep, referencedBy } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { clip, containsText, fold, isWorded, matchTiers, squeeze } from "../pure/text.js";
import { noteChoice } from "../refs/comparison.js";
import { describe } from "../refs/description.js";
import { backingSelect } from "../widgets/combobox.js";
import { nameOf, optionLabel } from "../semantics/names.js";
import { isTextField, roleOf } from "../semantics/roles.js";
import { isDisabled } from "../semantics/states.js";
import { isVisible } from "../semantics/visibility.js";
import { shownLines, visibleText } from "../semantics/visible_text.js";
import { isTicked, itemsIn, marksIn, popupsAt } from "../widgets/popup.js";
import { choosing, currentControl } from "./choice.js";

/** @param {Element} option */
const firstLineOf = (option) =>
  shownLines(option)
    .find(isWorded)
    ?.replace(/^[✓✔☑☐]\s*|\s*[✓✔]$/g, "") ?? "";

/** The one option with this label or value. @template {Element} T @param {T[]} options @param {string} wanted @returns {T | undefined} */
export function optionFor(options, wanted) {
  const text = squeeze(wanted);
  const [exact, anyCase] = matchTiers(options, optionLabel, wanted);
  const tiers = [
    options.filter((option) => exact.includes(option) || nameOf(option, "option") === text),
    options.filter((option) => (option.getAttribute("value") ?? option.getAttribute("data-value")) === wanted),
    anyCase,
    // An option may have a description under its label, or a tick before it.
    ...matchTiers(options, firstLineOf, wanted).slice(0, 2),
  ];
  const found = tiers.find((tier) => tier.length);
  const values = new Set(found?.map((option) => option.getAttribute("value") ?? option.getAttribute("data-value")));
  if (values.size > 1)
    throw new Refusal(
      "ambiguous_option",
      `several options are labelled ${JSON.stringify(text)}; choose by value: ${[...values].join(", ")}`,
    );
  return found?.[0];
}

/** @param {string} wanted @param {string[]} labels */
export function noSuchOption(wanted, labels) {
  const close = labels.filter((label) => containsText(label, wanted));
  const listed = [...new Set([...close, ...labels])].slice(0, 40).map((label) => JSON.stringify(clip(label, 60)));
  const more = new Set(labels).size > listed.length ? ` and ${new Set(labels).size - listed.length} more` : "";
  const message = listed.length
    ? `the options are ${listed.join(", ")}${more}`
    : "the control was pressed, and no options appeared";
  return new Refusal("no_such_option", `there is no option ${JSON.stringify(wanted)}; ${message}`, true);
}

export const DECLARED_OPTIONS = "[role=option], [role=menuitem], [role=menuitemradio], [role=listbox] > li, option";

export const shownOptions = (/** @type {Element | Document} */ root = document) =>
  queryDeep(DECLARED_OPTIONS, root).filter((option) => !option.closest("select") && isVisible(option));

/** Enough to know a layer again after a redraw. @param {Element} popup */
export const signatureOf = (popup) => `${popup.localName} ${popup.classList[0]} ${visibleText(popup, 100)}`;

/** The options that belong to the control and are showing. */
export function offeredOptions() {
  const { shownBefore, popupsBefore } = choosing;
  const control = currentControl();
  if (!control) return [];
  const lists = [control, ...referencedBy(control, "aria-controls"), ...referencedBy(control, "aria-owns")];
  // A closed combobox may show its choice as an option.
  const isShownChoice = (/** @type {Element} */ option) =>
    roleOf(control) !== "listbox" &&
    control.contains(option) &&
    (shownBefore.has(option) || (backingSelect(control) !== null && control.ariaExpanded === "false"));
  const own = lists.flatMap((list) => shownOptions(list)).filter((option) => !isShownChoice(option));
  if (own.length) return [...new Set(own)];
  const popups = popupsAt(control).filter((popup) => !popupsBefore.has(signatureOf(popup)));
  const near = popups.flatMap((popup) => shownOptions(popup));
  const declared =
    near.length || control.ariaExpanded === "false"
      ? near
      : shownOptions().filter((option) => !shownBefore.has(option));
  if (declared.length) return declared;
  if (control.ariaExpanded === "false") return [];
  const named = lists.slice(1).filter(isVisible);
  return [...new Set([...named, ...popups].flatMap(itemsIn))];
}

/** Selects the text that filters the list, and says whether there is any. Control+A would select a picker's tags. */
export function selectFilter() {
  const field = focusedElement();
  if (!field || !isTextField(field)) return false;
  field.select();
  return field.value !== "";
}

export const isListOpen = () => offeredOptions().length > 0;

/** Finds the option, or scrolls a long list on by a page and asks to be called again. @param {{value: string}} options */
export async function findOption({ value }) {
  const options = offeredOptions();
  const option = optionFor(options, value);
  if (!option) {
    const list =
      options[0] &&
      ancestorsOf(options[0]).find(
        (parent) => !isRoot(parent) && styleOf(parent).overflowY !== "visible" && overflows(parent, false),
      );
    const missing = noSuchOption(value, options.map(optionLabel));
    // A list opens at its current choice, so the search starts again from its top.
    list?.scrollTo({ top: choosing.searched === value ? list.scrollTop + list.clientHeight : 0, behavior: "instant" });
    if (list) choosing.searched = value;
    // A virtual list draws its new rows a frame later.
    if (list) await nextFrame().then(nextFrame);
    throw missing;
  }
  const isWhole =
    matchTiers([option], optionLabel, value).slice(0, 2).flat().length || fold(firstLineOf(option)) !== fold(value);
  const [label, several] = [
    isWhole ? optionLabel(option) : firstLineOf(option),
    option.closest("[aria-multiselectable=true]") !== null,
  ];
  Object.assign(choosing, { option, several, labels: options.map(optionLabel), marks: marksIn(option) });
  Object.assign(choosing, { titles: options.slice(0, 500).map(firstLineOf), title: firstLineOf(option) });
  if (isDisabled(option)) throw new Refusal("disabled", `the option ${JSON.stringify(value)} is disabled`);
  noteChoice(choosing.control, label);
  // Where a select holds the value, a list may call an option selected that is only highlighted.
  return { ref: describe(option).ref, label, chosen: backingSelect(choosing.control) ? null : markOf(option, options) };
}

/** Null if its list marks none. @param {Element} option @param {Element[]} options */
const markOf = (option, options) =>
  option.closest("[aria-multiselectable=true]") && option.ariaSelected
    ? option.ariaSelected === "true"
    : (isTicked(option, options) ?? null);

/** Whether the open list marks this option as chosen; null if it is shut or does not say. @param {{value: string, wasPressed?: boolean}} options */
export function isMarked({ value, wasPressed }) {
  const options = offeredOptions();
  const option = optionFor(options, value);
  if (!option) return null;
  choosing.marked = options
    .slice(0, 200)
    .filter((one) => markOf(one, options))
    .map(firstLineOf);
  // A picture that comes or goes with a press is a tick.
  const gained = wasPressed ? marksIn(option) - choosing.marks : 0;
  return markOf(option, options) ?? (gained ? gained > 0 : null);
}

/** Puts the focus in the field that filters the list, and says whether there is one. */
export function focusFilter() {
  const control = currentControl();
  const inside = (control ? [control, ...popupsAt(control)] : []).flatMap((place) => [
    place,
    ...place.querySelectorAll("input"),
  ]);
  const field = inside.find(
    (input) => isTextField(input) && !input.readOnly && (input === control || isVisible(input)),
  );
  if (field instanceof HTMLElement && focusedElement() !== field) field.focus();
  return field !== undefined && focusedElement() === field;
}

/** The options of a multiple list box that are selected but not wanted. @param {{values: string[]}} options */
export function unwantedOptions({ values }) {
  const options = offeredOptions();
  const wanted = values.map((value) => optionFor(options, value));
  return options
    .filter((option) => option.ariaSelected === "true" && !wanted.includes(option))
    .map((option) => describe(option).ref);
}
