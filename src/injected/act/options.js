// Finding an option, among those of a select or of the list that a control has opened.

import { overflows } from "../dom/geometry.js";
import { isRoot, positionOf, styleOf } from "../dom/properties.js";
import { nextFrame } from "../dom/timing.js";
import { ancestorsOf, focusedElement, queryDeep, referencedBy } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { clip, containsText, matchTiers, squeeze } from "../pure/text.js";
import { describe } from "../refs/refs.js";
import { backingSelect } from "../semantics/combobox.js";
import { nameOf, optionLabel } from "../semantics/names.js";
import { isTextField, roleOf } from "../semantics/roles.js";
import { isVisible } from "../semantics/visibility.js";
import { choosing } from "./choice.js";

/** The one option with this label or value. @template {Element} T @param {T[]} options @param {string} wanted @returns {T | undefined} */
export function optionFor(options, wanted) {
  const text = squeeze(wanted);
  const [exact, anyCase] = matchTiers(options, optionLabel, wanted);
  const tiers = [
    options.filter((option) => exact.includes(option) || nameOf(option, "option") === text),
    options.filter((option) => (option.getAttribute("value") ?? option.getAttribute("data-value")) === wanted),
    anyCase,
  ];
  const found = tiers.find((tier) => tier.length);
  const values = new Set(found?.map((option) => option.getAttribute("value")));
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
  const more = labels.length > listed.length ? ` and ${labels.length - listed.length} more` : "";
  const message = listed.length ? `the options are ${listed.join(", ")}${more}` : "no options appeared";
  return new Refusal("no_such_option", `there is no option ${JSON.stringify(wanted)}; ${message}`, true);
}

export const DECLARED_OPTIONS = "[role=option], [role=menuitem], [role=menuitemradio], [role=listbox] > li, option";

/** Many lists declare no roles, and are known by floating over the page. @param {Element} option */
const isOption = (option) =>
  option.matches(DECLARED_OPTIONS) ||
  (!option.querySelector("li") &&
    ancestorsOf(option)
      .slice(0, 8)
      .some((outer) => /absolute|fixed/.test(positionOf(outer))));

export const shownOptions = (/** @type {Element | Document} */ root = document) =>
  queryDeep(`${DECLARED_OPTIONS}, [aria-selected]:not([role]), li`, root).filter(
    (option) => !option.closest("select") && isOption(option) && isVisible(option),
  );

/** The options that belong to the control and are showing. */
function offeredOptions() {
  const { control, shownBefore } = choosing;
  const lists = [control, ...referencedBy(control, "aria-controls"), ...referencedBy(control, "aria-owns")];
  // A closed combobox may show its choice as an option.
  const isShownChoice = (/** @type {Element} */ option) =>
    roleOf(control) !== "listbox" &&
    control.contains(option) &&
    (shownBefore.has(option) || (backingSelect(control) !== null && control.ariaExpanded === "false"));
  const own = lists.flatMap((list) => shownOptions(list)).filter((option) => !isShownChoice(option));
  const offered =
    own.length || control.ariaExpanded === "false"
      ? [...new Set(own)]
      : shownOptions().filter((option) => !shownBefore.has(option));
  const declared = offered.filter((option) => option.matches(DECLARED_OPTIONS));
  return declared.length ? declared : offered;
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
  const several = option.closest("[aria-multiselectable=true]") !== null;
  Object.assign(choosing, { option, several, labels: options.map(optionLabel) });
  // Where a select holds the value, a list may call an option selected that is only highlighted.
  return {
    ref: describe(option).ref,
    label: optionLabel(option),
    chosen: several && option.ariaSelected === "true" && !backingSelect(choosing.control),
  };
}

/** The options of a multiple list box that are selected but not wanted. @param {{values: string[]}} options */
export function unwantedOptions({ values }) {
  const options = offeredOptions();
  const wanted = values.map((value) => optionFor(options, value));
  return options
    .filter((option) => option.ariaSelected === "true" && !wanted.includes(option))
    .map((option) => describe(option).ref);
}
