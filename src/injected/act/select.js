// Changing a select, a list box or a drop-down.

import { bridge } from "../dom/bridge.js";
import { rectOf } from "../dom/geometry.js";
import { Refusal } from "../pure/refusal.js";
import { squeeze } from "../pure/text.js";
import { describe } from "../refs/description.js";
import { elementOf } from "../refs/refs.js";
import { inWords, optionLabel } from "../semantics/names.js";
import { isTextField, roleOf } from "../semantics/roles.js";
import { backingSelect } from "../widgets/combobox.js";
import { listedRole } from "../widgets/control.js";
import { disclosureOf } from "../widgets/disclosure.js";
import { itemsIn, popupsAt } from "../widgets/popup.js";
import { isPressable } from "../widgets/pressable.js";
import { chosenIn, tagFor } from "../widgets/tags.js";
import { operable } from "./aim.js";
import { beginChoosing, choosing, controlOf, currentControl } from "./choice.js";
import { linesAround } from "./choice_check.js";
import { announceChange, giveFocus } from "./focus.js";
import { noSuchOption, optionFor, shownOptions, signatureOf } from "./options.js";

/** Whether pressing it may open a list. A link or a button that sends a form would do something else. @param {Element} control */
function mayOpenList(control) {
  if (
    control.matches("select, [role=combobox], [role=listbox], [aria-haspopup], [aria-expanded]") ||
    disclosureOf(control)
  )
    return true;
  const sends = control instanceof HTMLButtonElement && control.form !== null && control.type !== "button";
  return (
    isTextField(control) ||
    (!sends &&
      /^(button|clickable|menu|listitem)$/.test(listedRole(control)) &&
      (roleOf(control) === "button" || isPressable(control) || isPressable(control.parentElement ?? control)))
  );
}

/** @param {{ref: string}} options */
export function beginSelect({ ref }) {
  const control = controlOf(operable(ref, true).element);
  const native = control instanceof HTMLSelectElement;
  if (!mayOpenList(control))
    throw new Refusal("not_selectable", `${inWords(control)} is not a select, combobox or drop-down`);
  const isOpen =
    roleOf(control) === "listbox" || control.ariaExpanded === "true" || disclosureOf(control) === "expanded";
  beginChoosing(control);
  // Of a control that is shut, an option is only what appears from now on.
  choosing.shownBefore = new Set(native || isOpen ? [] : shownOptions());
  const others =
    native || isOpen
      ? []
      : popupsAt(control).filter(
          (popup) =>
            !control.parentElement?.contains(popup) ||
            rectOf(popup).top < rectOf(control).bottom - 8 ||
            itemsIn(popup).length < 2,
        );
  choosing.popupsBefore = new Set(others.map(signatureOf));
  choosing.chosenBefore = chosenIn(control);
  choosing.linesBefore = native ? [] : linesAround(control);
  const multiple = control.matches("select[multiple], [aria-multiselectable=true]");
  return { native, multiple };
}

/** @param {{ref: string, values: string[], remove: boolean}} options @returns {string[]} The labels that are then chosen. */
export function selectNative({ ref, values, remove }) {
  const select = /** @type {HTMLSelectElement} */ (controlOf(elementOf(ref)));
  const options = [...select.options];
  if ((values.length !== 1 || remove) && !select.multiple)
    throw new Refusal("invalid_value", `${inWords(select)} takes exactly one option`);
  const named = values.map((value) => {
    const option = optionFor(options, value);
    if (!option) throw noSuchOption(value, options.map(optionLabel));
    if (option.matches(":disabled")) throw new Refusal("disabled", `the option ${JSON.stringify(value)} is disabled`);
    return option;
  });
  const chosen = remove ? [...select.selectedOptions].filter((option) => !named.includes(option)) : named;
  giveFocus(select);
  if (select.multiple) for (const option of options) option.selected = chosen.includes(option);
  else select.selectedIndex = chosen[0].index;
  bridge.edited.add(select);
  announceChange(select);
  return options.filter((option) => chosen.includes(option)).map(optionLabel);
}

/** The label of `value`, if the control already holds it. A tag picker would drop it, or not offer it. @param {{value: string}} options */
export function alreadyChosen({ value }) {
  const select = backingSelect(choosing.control);
  const option = select && optionFor([...select.options], value);
  return select
    ? option?.selected
      ? optionLabel(option)
      : null
    : (chosenIn(choosing.control).find((label) => label === squeeze(value)) ?? null);
}

/** What to press to take a choice out: its tag's cross, or else the tag itself. @param {{value: string}} options */
export function tagToRemove({ value }) {
  const control = currentControl();
  const found = control && tagFor(control, alreadyChosen({ value }) ?? value);
  return found ? { ref: describe(found.cross ?? found.tag).ref, isCross: found.cross !== undefined } : null;
}

/** A tag that is chosen is marked for its style sheet. @param {{ref: string}} options */
export const looksOfTag = ({ ref }) => elementOf(ref).getAttribute("class") ?? "";
