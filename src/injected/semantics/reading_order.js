// Where what a person reads differs from the markup: rows that are placed by position, and numbers drawn digit by digit.

import { rectOf } from "../dom/geometry.js";
import { attributeOf, displayOf, positionOf, styleOf, tagOf } from "../dom/properties.js";
import { childrenOf } from "../dom/tree.js";
import { roleOf } from "./roles.js";
import { visibleText } from "./visible_text.js";

/** A virtual list keeps its rows in any order, and places each. @param {Element} parent */
export function inReadingOrder(parent) {
  const [nodes, first] = [childrenOf(parent), parent.firstElementChild];
  if (nodes.length < 2 || nodes.length > 2000 || !first || positionOf(first) !== "absolute") return nodes;
  const rows = [...nodes].filter((node) => node instanceof Element);
  const isRow = (/** @type {Element} */ row) =>
    positionOf(row) === "absolute" && tagOf(row) === tagOf(first) && rectOf(row).left === rectOf(first).left;
  const hasText = [...nodes].some((node) => node instanceof Text && node.data.trim());
  return !hasText && rows.every(isRow) ? rows.sort((one, other) => rectOf(one).top - rectOf(other).top) : nodes;
}

/** The digit that the element shows, if it is one wheel of a counter. @param {Element} element */
export function digitOfCounter(element) {
  const isWheel = (/** @type {Element | null} */ wheel) =>
    wheel &&
    displayOf(wheel) === "inline-block" &&
    rectOf(wheel).width < 60 &&
    /^\d+$/.test(wheel.textContent) &&
    !roleOf(wheel) &&
    tagOf(wheel) !== "sup" &&
    !wheel.querySelector("a, button") &&
    rectOf(wheel).width < parseFloat(styleOf(wheel).fontSize) * 0.8;
  const touches = (/** @type {Element | null} */ other) =>
    other &&
    isWheel(other) &&
    Math.abs(rectOf(other).left - rectOf(element).left) < Math.max(rectOf(other).width, rectOf(element).width) + 1.5;
  return isWheel(element) && [element.previousElementSibling, element.nextElementSibling].some(touches)
    ? visibleText(element, 4).match(/^\d$/)?.[0]
    : undefined;
}

/** A tick that only ARIA states, as in a grid's column of booleans. @param {Element} element */
export function tickOf(element) {
  const checked = attributeOf(element, "aria-checked");
  if (!checked || element.querySelector("input")) return "";
  return checked === "true" ? " ☑ " : checked === "false" ? " ☐ " : " ▣ ";
}
