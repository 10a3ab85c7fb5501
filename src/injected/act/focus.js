// Moving the focus, and the events that go with setting a field.

import { bridge } from "../dom/bridge.js";
import { forget } from "../dom/cache.js";
import { focusedElement, isWithin } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { inWords } from "../semantics/names.js";
import { operable } from "./aim.js";
import { refuseIfAltered } from "./blur_check.js";

/** @param {HTMLElement | SVGElement} element */
export function giveFocus(element) {
  element.focus();
  forget();
  refuseIfAltered();
}

/** @param {{ref: string}} options */
export function takeFocus({ ref }) {
  const { element } = operable(ref, true);
  if (element instanceof HTMLElement || element instanceof SVGElement) giveFocus(element);
  if (!isWithin(focusedElement() ?? document.body, element))
    throw new Refusal("not_focusable", `${inWords(element)} does not take the focus`);
}

/** Tells the page of a value that was set and not typed. @param {Element} field */
export function announceChange(field) {
  bridge.tellHook("input");
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
  forget();
}
