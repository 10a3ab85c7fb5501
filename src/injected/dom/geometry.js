// Boxes and scrolling.

import { forget, perNode } from "./cache.js";
import { styleOf } from "./properties.js";

/** @typedef {{x: number, y: number, width: number, height: number, top: number, right: number, bottom: number, left: number}} Box */

/** @param {DOMRect} rect @returns {Box} */
export function plainBox({ x, y, width, height }) {
  return { x, y, width, height, top: y, right: x + width, bottom: y + height, left: x };
}

export const rectOf = perNode((element) => plainBox(element.getBoundingClientRect()));

/** @param {Element} element @param {ScrollLogicalPosition} block @param {ScrollLogicalPosition} [inline] */
export function bringTo(element, block, inline = "nearest") {
  element.scrollIntoView({ block, inline, behavior: "instant" });
  forget();
}

/** @param {Box} rect */
export const boxOf = (rect) => [rect.x, rect.y, rect.width, rect.height].map(Math.round);

/** One range serves every measurement, since each live range slows every later change to the page. */
export const ruler = document.createRange();

/** @param {Node} text */
export function textRect(text) {
  ruler.selectNodeContents(text);
  return ruler.getBoundingClientRect();
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
export function scrolls(element, style) {
  if (element === document.documentElement || element === document.scrollingElement) return false;
  const lets = (/** @type {string} */ overflow) => overflow === "auto" || overflow === "scroll";
  const { overflow } = style;
  if (!/auto|scroll/.test(overflow)) return false;
  const [across, down = across] = overflow.split(" ");
  const overflows =
    (lets(down) && element.scrollHeight > element.clientHeight + 2) ||
    (lets(across) && element.scrollWidth > element.clientWidth + 2);
  // The body's overflow usually belongs to the viewport.
  return overflows && (element !== document.body || styleOf(document.documentElement).overflowY !== "visible");
}

/** @param {Box | undefined} one @param {Box} other */
export const sameRect = (one, other) =>
  one?.x === other.x && one.y === other.y && one.width === other.width && one.height === other.height;

/** @param {Element} area @param {boolean} sideways */
export const overflows = (area, sideways) =>
  sideways ? area.scrollWidth > area.clientWidth + 2 : area.scrollHeight > area.clientHeight + 2;

/** Whether `inner` lies within `outer`, give or take `slack` pixels. @param {Box} outer @param {Box} inner */
export const encloses = (outer, inner, slack = 1) =>
  inner.left >= outer.left - slack &&
  inner.right <= outer.right + slack &&
  inner.top >= outer.top - slack &&
  inner.bottom <= outer.bottom + slack;

/** How far apart two boxes are; 0 if they touch or overlap. @param {Box} one @param {Box} other */
export const gapBetween = (one, other) =>
  Math.max(0, one.left - other.right, other.left - one.right, one.top - other.bottom, other.top - one.bottom);

/** @param {Box} rect */
export const middleOf = (rect) => ({ x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 });
