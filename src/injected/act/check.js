// Setting a checkbox, a radio button or a switch.

import { Refusal } from "../pure/refusal.js";
import { elementOf } from "../refs/refs.js";
import { inWords } from "../semantics/names.js";
import { checkedOf, listedRole } from "../widgets/control.js";
import { beginChoosing, choosing, controlOf, currentControl } from "./choice.js";

/** @param {{ref: string, checked: boolean}} options @returns {boolean} Whether it is already as wanted. */
export function beginCheck({ ref, checked }) {
  const element = controlOf(elementOf(ref));
  const inside = [...element.querySelectorAll("[type=checkbox], [type=radio], [role=checkbox], [role=switch]")];
  beginChoosing(checkedOf(element) === undefined && inside.length === 1 ? inside[0] : element);
  const state = isChecked();
  if (state === undefined)
    throw new Refusal("not_checkable", `${inWords(element)} is not a checkbox, radio button or switch; use click`);
  if (state === true && !checked && listedRole(choosing.control) === "radio") {
    throw new Refusal("not_checkable", "a radio button cannot be unchecked; check another one of its group");
  }
  return state === checked;
}

/** Null if the control has left the page. */
export function isChecked() {
  const control = currentControl();
  if (!control) return null;
  return checkedOf(control) ?? (control.ariaPressed ? control.ariaPressed === "true" : undefined);
}
