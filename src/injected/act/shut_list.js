// Shutting a list that stays open after a choice.

import { rectOf } from "../dom/geometry.js";
import { cursorOf, floats } from "../dom/properties.js";
import { ancestorsOf, elementAt, isWithin } from "../dom/tree.js";
import { optionLabel } from "../semantics/names.js";
import { roleOf } from "../semantics/roles.js";
import { popupsAt } from "../widgets/popup.js";
import { isOperable, onlyListens } from "../widgets/pressable.js";
import { choosing, currentControl } from "./choice.js";
import { offeredOptions } from "./options.js";

/** Whether the same list still floats over the page. A list that is always there, or a question that the choice raised, is left be. */
export function isListInTheWay() {
  const [control, options] = [currentControl(), offeredOptions()];
  const isFloating =
    options[0] && control && ancestorsOf(options[0]).some((outer) => floats(outer) && !isWithin(control, outer));
  return (
    Boolean(isFloating) &&
    (!choosing.labels.length || options.some((option) => choosing.labels.includes(optionLabel(option))))
  );
}

/** Puts the focus in the open list, so that a key goes to it. */
export function focusList() {
  const [option] = offeredOptions();
  /** @type {HTMLElement | null} */ (option?.closest("[tabindex], a, button"))?.focus();
}

/** A point near the control where a press does nothing but fall outside its list. */
export function blankSpot() {
  const control = currentControl();
  const { left, right, top } = rectOf(control ?? document.body);
  const popups = control ? [control, ...popupsAt(control)] : [];
  const isBlank = (/** @type {{x: number, y: number}} */ { x, y }) => {
    const hit = elementAt(x, y);
    // A dialog's backdrop is around the control too, and a press there would shut the dialog.
    const isAround = hit && control && isWithin(control, hit) && !(floats(hit) && rectOf(hit).width >= innerWidth);
    return (
      isAround &&
      cursorOf(hit) !== "pointer" &&
      !popups.some((popup) => isWithin(hit, popup)) &&
      ![hit, ...ancestorsOf(hit)].some((outer) => isOperable(outer) && !onlyListens(outer, roleOf(outer)))
    );
  };
  const spots = [4, 12, 40].flatMap((away) => [
    { x: left - away, y: top + 4 },
    { x: right + away, y: top + 4 },
    { x: left + 4, y: top - away },
  ]);
  return spots.find(isBlank) ?? null;
}
