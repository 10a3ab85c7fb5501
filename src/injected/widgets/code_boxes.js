// A code that is typed into a row of boxes, one character in each.

import { rectOf } from "../dom/geometry.js";
import { nearestAncestors } from "../dom/tree.js";
import { isTextField } from "../semantics/roles.js";

/** Narrow fields side by side from this one on, if there is one for each character. @param {HTMLElement} field @param {number} length */
export function boxesInRow(field, length) {
  const isBox = (/** @type {HTMLElement} */ box) =>
    Math.abs(rectOf(box).top - rectOf(field).top) < 2 && rectOf(box).width < 100;
  const groups =
    length >= 3 && isBox(field)
      ? nearestAncestors(field, 3).map((group) => [...group.querySelectorAll("input")].filter(isTextField))
      : [];
  return groups.find((group) => group.length === length && group[0] === field && group.every(isBox));
}

/** The boxes that declare their size, from this one on. Others show what they are by passing the focus along. @param {HTMLElement} field @param {number} length @returns {HTMLElement[]} */
export function codeBoxes(field, length) {
  const row = length >= 4 ? boxesInRow(field, length) : undefined;
  if (row?.every((box) => box.matches("[size='1']:not([maxlength])"))) return row;
  const isBox = (/** @type {HTMLElement} */ box) => box.getAttribute("maxlength") === "1";
  if (!isBox(field)) return [field];
  const groups = nearestAncestors(field, 4).map((group) => [...group.querySelectorAll("input")].filter(isTextField));
  const isCode = (/** @type {HTMLElement[]} */ group) => group.length >= 3 && group.length <= 12 && group.every(isBox);
  const boxes = /** @type {HTMLElement[]} */ (
    groups.findLast(isCode) ?? groups.map((group) => group.filter(isBox)).findLast(isCode) ?? [field]
  );
  return boxes.slice(boxes.indexOf(field));
}
