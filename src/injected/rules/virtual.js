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

/** The area that must be scrolled for the rest of these rows, and by how many pixels. @param {Element[]} rows @returns {{area: Element, up: number, down: number} | undefined} */
export function undrawnRows(rows) {
  const scrolls = (/** @type {Element} */ outer) =>
    outer.scrollHeight > outer.clientHeight + 2 && /auto|scroll/.test(styleOf(outer).overflowY);
  const area = rows.length > 1 && ancestorsOf(rows[0]).find(scrolls);
  if (!area || area === document.scrollingElement) return undefined;
  const [boxes, frame] = [rows.map(rectOf), rectOf(area)];
  const top = boxes.reduce((least, box) => Math.min(least, box.top), Infinity);
  const bottom = boxes.reduce((most, box) => Math.max(most, box.bottom), -Infinity);
  const [row, start] = [(bottom - top) / rows.length, frame.top + area.clientTop - area.scrollTop];
  // Such a list fills its area. A sticky header may lie in that, so only what is out of sight counts.
  if (bottom - top < area.clientHeight / 2) return undefined;
  const isEmpty = (/** @type {number} */ from, /** @type {number} */ to) =>
    to - from > row / 2 && !showsAnything(area, (box) => box.top >= from - 1 && box.bottom <= to + 1);
  const up = isEmpty(start, Math.min(top, frame.top)) ? area.scrollTop : 0;
  const isCut = isEmpty(Math.max(bottom, frame.top + area.clientTop + area.clientHeight), start + area.scrollHeight);
  const down = isCut ? Math.max(row, Math.min(area.clientHeight, bottom - top) - row * 2) : 0;
  return up || down ? { area, up: Math.ceil(up), down: Math.ceil(down) } : undefined;
}
