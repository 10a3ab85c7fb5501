// What a person's own mouse and keys are aimed at.

import { ancestorsOf, elementAt, focusedElement } from "../dom/tree.js";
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
