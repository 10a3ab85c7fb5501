// What a person's own mouse and keys are aimed at.

import { ancestorsOf, elementAt, focusedElement, shadowOf } from "../dom/tree.js";
import { describe } from "../refs/description.js";
import { isConcealed } from "../semantics/states.js";
import { valueOf } from "../widgets/control.js";
import { controlsOf } from "./line.js";
import { everyLine } from "./walk.js";

/** @param {Element | null | undefined} inner */
function controlAround(inner) {
  if (!inner) return undefined;
  const listed = new Map(
    everyLine()
      .flatMap(controlsOf)
      .map((control) => [control.element, control.role]),
  );
  const places = [inner, ...ancestorsOf(inner)].map(
    (place) => (place instanceof HTMLLabelElement && place.control) || place,
  );
  const element = places.find((place) => listed.has(place));
  return element && { element, described: describe(element, listed.get(element)) };
}

/** @param {{x: number, y: number}} point */
export const controlAt = ({ x, y }) => controlAround(elementAt(x, y))?.described.ref;

/** The control that has the focus, with what it holds, also if that is a password. */
export function focusedControl() {
  const { element, described } = controlAround(focusedElement()) ?? {};
  return element && described && { ref: described.ref, value: valueOf(element), is_secret: isConcealed(element) };
}

const PICKED = new Set(["date", "time", "datetime-local", "month", "week", "color"]);

/** The select or field under the pointer whose choices the browser would show in a window of its own. */
export function hoveredPicker() {
  let element = [...document.querySelectorAll(":hover")].at(-1);
  for (let inner; element && (inner = [...(shadowOf(element)?.querySelectorAll(":hover") ?? [])].at(-1));)
    element = inner;
  const isDropDown = element instanceof HTMLSelectElement && !element.multiple && element.size <= 1;
  const isPicked = element instanceof HTMLInputElement && PICKED.has(element.type) && !element.readOnly;
  if (!(element instanceof HTMLSelectElement || element instanceof HTMLInputElement)) return null;
  if (!(isDropDown || isPicked) || element.matches(":disabled")) return null;
  const options = element instanceof HTMLSelectElement ? [...element.options].filter(({ hidden }) => !hidden) : null;
  return {
    ref: describe(element).ref,
    type: element.type,
    value: element.value,
    options: options?.map((option) => ({
      label: option.label,
      value: option.value,
      selected: option.selected,
      disabled: option.matches(":disabled"),
    })),
  };
}

/** What a copy would take. A browser copies no password. */
export function selectedText() {
  const field = focusedElement();
  if (!document.hasFocus()) return null;
  if (field && (isConcealed(field) || field instanceof HTMLIFrameElement)) return null;
  const isField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  const inField = isField && field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0);
  return (inField || String(getSelection())).slice(0, 1_000_000) || null;
}
