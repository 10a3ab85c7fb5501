// Grids that a script lays out. One with pinned columns draws each row in parts, and any may keep its cells in any order.

import { memoized } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { attributeOf, positionOf } from "../dom/properties.js";
import { childrenOf } from "../dom/tree.js";
import { inReadingOrder } from "../semantics/reading_order.js";
import { isDisplayed } from "../semantics/visibility.js";

const GRIDS = "[role=grid], [role=treegrid], [role=table]";

/** @param {Element} one @param {Element} other */
const leftToRight = (one, other) => rectOf(one).left - rectOf(other).left;

/** Each row of a grid with all the parts of that row, in the order of the markup. @type {(grid: Element) => Map<Element, Element[]>} */
const partsByRow = memoized((grid) => {
  const rows = [...grid.querySelectorAll("[role=row]")].filter(
    (row) => row.closest(GRIDS) === grid && row.firstElementChild && isDisplayed(row),
  );
  const level = (/** @type {Element} */ row) =>
    attributeOf(row, "aria-rowindex") ?? `${Math.round(rectOf(row).top)} ${rectOf(row).height}`;
  // Parts lie side by side. A row that has scrolled under a header lies on it.
  const isSplit = (/** @type {Element[]} */ parts) =>
    new Set(parts.map((part) => part.parentElement)).size === parts.length &&
    new Set(parts.map((part) => Math.round(rectOf(part).left))).size === parts.length &&
    parts.every((part) => Math.abs(rectOf(part).top - rectOf(parts[0]).top) < 3);
  const split = [...Map.groupBy(rows, level).values()].filter((parts) => parts.length > 1 && isSplit(parts));
  return new Map(split.flatMap((parts) => parts.map((part) => [part, parts])));
});

/** @param {Element} element */
export function partsOfRow(element) {
  const grid = attributeOf(element, "role") === "row" && element.closest(GRIDS);
  return (grid && partsByRow(grid).get(element)) || undefined;
}

/** Whether the element is a later part of a row, and so was read with the first. @param {Element} element */
export const continuesRow = (element) => (partsOfRow(element)?.indexOf(element) ?? 0) > 0;

/** The cells of a whole row from left to right, and any other element's children as they are read. @param {Element} parent @returns {ArrayLike<Node> & Iterable<Node>} */
export function contentsOf(parent) {
  if (attributeOf(parent, "role") !== "row") return inReadingOrder(parent);
  const cellsOf = (/** @type {Element} */ part) => {
    const nodes = [...childrenOf(part)];
    const cells = nodes.filter((node) => node instanceof Element);
    return cells.length && cells.every((cell) => positionOf(cell) === "absolute") ? cells.sort(leftToRight) : nodes;
  };
  const column = (/** @type {Element} */ part) => Number(part.querySelector("[aria-colindex]")?.ariaColIndex);
  const parts = partsOfRow(parent)?.toSorted((one, other) => column(one) - column(other) || leftToRight(one, other));
  return (parts ?? [parent]).flatMap(cellsOf);
}
