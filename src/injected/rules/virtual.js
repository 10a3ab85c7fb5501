// Lists that draw only the rows in sight, and leave empty room where the others would be.

import { rectOf } from "../dom/geometry.js";
import { styleOf } from "../dom/properties.js";
import { ancestorsOf } from "../dom/tree.js";

/** @param {Element} area @param {(box: DOMRect) => boolean} isThere */
function showsAnything(area, isThere) {
  const leaves = [...area.querySelectorAll("*")].filter(
    (part) => part.matches("img, svg, canvas, iframe, video") || (!part.firstElementChild && part.textContent.trim()),
  );
  return leaves.map((part) => part.getBoundingClientRect()).some((box) => box.height > 0 && isThere(box));
}

/**
 * The area that may have to be scrolled for the rest of these rows, and by how many pixels. A little empty room can be
 * a margin, so it `is_sure` only of more.
 * @param {Element[]} rows @returns {{area: Element, up: number, down: number, is_sure: boolean} | undefined}
 */
export function undrawnRows(rows) {
  const scrolls = (/** @type {Element} */ outer) =>
    outer.scrollHeight > outer.clientHeight + 2 && /auto|scroll/.test(styleOf(outer).overflowY);
  const area = rows.length > 1 && ancestorsOf(rows[0]).find(scrolls);
  if (!area || area === document.scrollingElement || styleOf(area).flexDirection.endsWith("reverse")) return undefined;
  const [boxes, height] = [rows.map(rectOf), area.clientHeight];
  const top = boxes.reduce((least, box) => Math.min(least, box.top), Infinity);
  const bottom = boxes.reduce((most, box) => Math.max(most, box.bottom), -Infinity);
  const [row, edge] = [(bottom - top) / rows.length, rectOf(area).top + area.clientTop];
  // Such a list fills its area, and does not reach far beyond it.
  if (bottom - top < height / 2 || bottom > edge + height * 4) return undefined;
  const room = (/** @type {number} */ from, /** @type {number} */ to) =>
    to - from > row / 2 && !showsAnything(area, (box) => box.top >= from - 1 && box.bottom <= to + 1) ? to - from : 0;
  // A sticky header may lie in the area, so only what is out of sight counts.
  const start = edge - area.scrollTop;
  const end = start + area.scrollHeight - parseFloat(styleOf(area).paddingBottom);
  const [above, below] = [room(start, Math.min(top, edge)), room(Math.max(bottom, edge + height), end)];
  const down = below && Math.ceil(Math.max(row, Math.min(height, bottom - top) - row * 2));
  const is_sure = below > Math.max(row * 3, 150);
  return above || below ? { area, up: above && Math.ceil(area.scrollTop), down, is_sure } : undefined;
}
