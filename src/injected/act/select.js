// Changing a select or a list box, and reading it back.

import { bridge } from "../dom/bridge.js";
import { rectOf, textRect } from "../dom/geometry.js";
import { ancestorsOf, descendants, parentOf } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { holdsWords, squeeze } from "../pure/text.js";
import { elementOf } from "../refs/refs.js";
import { backingSelect, boxAround } from "../semantics/combobox.js";
import { inWords, optionLabel } from "../semantics/names.js";
import { hasHandler, isTextField, roleOf } from "../semantics/roles.js";
import { isReadOnly, rawValue } from "../semantics/states.js";
import { isDrawn, isVisible, showsText } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";
import { operable } from "./aim.js";
import { beginChoosing, choosing, controlOf, currentControl } from "./choice.js";
import { announceChange, giveFocus } from "./focus.js";
import { DECLARED_OPTIONS, isListOpen, noSuchOption, optionFor, shownOptions } from "./options.js";

/** The labels that a drawn combobox shows as chosen, if that can be told. @param {Element} control */
function chosenIn(control) {
  const [select, box] = [backingSelect(control), boxAround(control)];
  if (select) return [...select.selectedOptions].map(optionLabel);
  const mayBeChoice = (/** @type {Element} */ part) =>
    isDrawn(part) && !part.matches("[class*=placeholder i], [role=listbox], button");
  const [caret, texts] = [
    rectOf(control),
    box ? [...descendants(box, mayBeChoice)].filter((node) => node instanceof Text) : [],
  ];
  // Tags come before the caret, and a single choice may be drawn over it. What follows is a list or a hint.
  const isChoice = (/** @type {Text} */ node) => {
    const [rect, parent] = [textRect(node), parentOf(node)];
    const isOver =
      rect.left < caret.right && rect.right > caret.left && rect.top < caret.bottom - 4 && rect.bottom > caret.top + 4;
    return (
      parent &&
      showsText(parent) &&
      (isOver || control.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING)
    );
  };
  return texts
    .filter(isChoice)
    .map((node) => squeeze(node.data))
    .filter((text) => /[\p{L}\p{N}]/u.test(text) && !text.endsWith(":"));
}

/** @param {{ref: string}} options */
export function beginSelect({ ref }) {
  const control = controlOf(operable(ref, true).element);
  const native = control instanceof HTMLSelectElement;
  if (
    !native &&
    !control.matches("[role=combobox], [role=listbox], [aria-haspopup], [aria-expanded], input") &&
    !hasHandler(control)
  ) {
    throw new Refusal("not_selectable", `${inWords(control)} is not a select, combobox or list box`);
  }
  const isOpen = roleOf(control) === "listbox" || control.ariaExpanded === "true";
  beginChoosing(control);
  // A plain list item is taken for an option only if it appears from now on.
  const isMarked = (/** @type {Element} */ option) => option.matches(`${DECLARED_OPTIONS}, [aria-selected]`);
  choosing.shownBefore = new Set(native ? [] : shownOptions().filter((option) => !isOpen || !isMarked(option)));
  choosing.chosenBefore = chosenIn(control);
  const multiple = control.matches("select[multiple], [aria-multiselectable=true]");
  return { native, multiple, typable: isTextField(control) && !isReadOnly(control) };
}

/** @param {{ref: string, values: string[]}} options @returns {string[]} The labels chosen. */
export function selectNative({ ref, values }) {
  const select = /** @type {HTMLSelectElement} */ (controlOf(elementOf(ref)));
  const options = [...select.options];
  if (values.length !== 1 && !select.multiple)
    throw new Refusal("invalid_value", `${inWords(select)} takes exactly one option`);
  const chosen = values.map((value) => {
    const option = optionFor(options, value);
    if (!option) throw noSuchOption(value, options.map(optionLabel));
    if (option.matches(":disabled")) throw new Refusal("disabled", `the option ${JSON.stringify(value)} is disabled`);
    return option;
  });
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

/** Whether the control now shows the choice; null if it has left the page. @param {{labels: string[]}} options */
export function showsChoice({ labels }) {
  const [control, option] = [currentControl(), choosing.option];
  if (!control || (control !== choosing.control && roleOf(control) === "listbox")) return null;
  if (control instanceof HTMLSelectElement)
    return { holds: rawValue(control) === labels.join(", "), shown: rawValue(control) };
  const [chosen, select] = [chosenIn(control), backingSelect(control)];
  if (select?.length || labels.every((label) => chosen.includes(label))) {
    const kept = chosen.filter(
      (label) =>
        select?.multiple ||
        (choosing.chosenBefore.includes(label) && (!option || choosing.several || choosing.labels.includes(label))),
    );
    // A drawn option may say more than the native one that it stands for.
    const isHeld = (/** @type {string} */ label) =>
      chosen.includes(label) ||
      (!optionFor([...(select?.options ?? [])], label) && chosen.some((held) => holdsWords(label, held, true)));
    return {
      holds: labels.every(isHeld),
      shown: chosen.join(", "),
      kept: kept.filter((label) => !labels.includes(label)),
    };
  }
  const marked = option?.isConnected && (option.ariaSelected === "true" || option.ariaChecked === "true");
  if (roleOf(control) === "listbox")
    return { holds: Boolean(marked || option?.matches(".selected, .active")), shown: "" };
  // Many comboboxes show the choice beside their input, and some show only a part of its label.
  const own = squeeze(rawValue(control) ?? visibleText(control, 400));
  const around =
    own || isListOpen()
      ? []
      : ancestorsOf(control)
          .slice(0, 3)
          .map((parent) => visibleText(parent, 400));
  if (choosing.labels.includes(own) && !labels.includes(own)) return { holds: false, shown: own };
  const shows = (/** @type {string} */ label) =>
    [own, ...around].some((text) => holdsWords(text, label, true)) || (own.length > 1 && holdsWords(label, own, true));
  return { holds: labels.every(shows) || Boolean(marked && isVisible(/** @type {Element} */ (option))), shown: own };
}
