// Records: the rows, items and cards of a list.

import { memoized } from "../dom/cache.js";
import { attributeOf, classesOf, tagOf } from "../dom/properties.js";
import { shadowOf } from "../dom/tree.js";
import { isDisplayed, isShown } from "./visibility.js";

export const RECORDS =
  "tr, li, article, dialog, [role=row], [role=listitem], [role=article], [role=dialog], [role=alertdialog]";
export const isRecord = memoized((element) => element.matches(RECORDS));

/** A few siblings on each side that are built like the element. @type {(element: Element) => Element[]} */
export const twinsOf = memoized((element) => {
  const twins = [];
  for (const direction of /** @type {const} */ (["previousElementSibling", "nextElementSibling"])) {
    let sibling = element[direction];
    for (let steps = 0; sibling && steps < 3; sibling = sibling[direction], steps++) {
      const alike = element.classList.length
        ? [...element.classList].some((name) => sibling?.classList.contains(name))
        : true;
      if (sibling.localName === element.localName && alike && isDisplayed(sibling)) twins.push(sibling);
    }
  }
  return twins;
});

/** Whether `container` is one of several that each offer a control like `element`. @param {Element} container @param {Element} element */
export function isRepeated(container, element) {
  const own = looksOf(element);
  return twinsOffer(tagOf(element))(container).some(
    (other) => other.type === own.type && (other.text === own.text || (other.classes && other.classes === own.classes)),
  );
}

const MOST_ALIKE = 12;
const looksOf = memoized((element) => ({
  type: attributeOf(element, "type"),
  text: element.textContent,
  classes: attributeOf(element, "class")?.trim(),
}));

/** For a tag, the looks of the few such elements in each of a container's twins. */
const twinsOffer = memoized((/** @type {string} */ tag) => {
  const offeredBy = memoized((twin) => {
    const found = shadowOf(twin)?.querySelectorAll(CSS.escape(tag)) ?? twin.getElementsByTagName(tag);
    // Skip twins with more than MOST_ALIKE matches. Indexing avoids the full scan that `.length` needs.
    return found[MOST_ALIKE] ? [] : Array.from(found, looksOf);
  });
  return memoized((container) =>
    container.matches("td, th, [role=cell], [role=gridcell]") ? [] : twinsOf(container).flatMap(offeredBy),
  );
});

/** In a list with no wrappers, the nodes between the element and the like ones around it. @param {Element} element */
export function flatRun(element) {
  const label = element.textContent;
  const isLike = (/** @type {Node} */ node) => node.nodeName === element.nodeName && node.textContent === label;
  const [before, after] = /** @type {const} */ (["previousSibling", "nextSibling"]).map((direction) => {
    const nodes = [];
    let node = element[direction];
    for (; node && !isLike(node) && nodes.length < 12; node = node[direction]) nodes.push(node);
    return { nodes, bounded: node !== null && isLike(node) };
  });
  if (!before.bounded && !after.bounded) return null;
  // A checkbox comes before its text, and a button after.
  return element.matches("[type=checkbox], [type=radio]") ? after.nodes : before.nodes.reverse();
}

/** The row that names the columns of a table or a grid. @param {Element} table @returns {Element | undefined} */
export function headerRowOf(table) {
  if (!(table instanceof HTMLTableElement)) {
    // Groups of columns stand above the names, and filters below them. A row may be drawn in several parts.
    const cells = [...table.querySelectorAll("[role=columnheader]")];
    const rows = [...new Set(cells.flatMap((cell) => cell.closest("[role=row], tr") ?? []))];
    const named = rows.findLast(
      (row) => row.textContent.trim() && isShown(row) && !row.querySelector("input[type=text]"),
    );
    const topOf = (/** @type {Element} */ row) => Math.round(row.getBoundingClientRect().top);
    const isStacked = named && rows.length < 20 && topOf(named) - topOf(rows[0]) < 150;
    return (isStacked && rows.find((row) => row.firstElementChild && topOf(row) === topOf(named))) || rows[0];
  }
  const first = Array.prototype.find.call(table.rows, isShown);
  return [...(table.tHead?.rows ?? [])].findLast(isShown) ?? (first?.querySelector("td") ? undefined : first);
}

/** How an element is put together; empty unless it has several children. One with no class must match more closely. */
const buildOf = memoized((element) => {
  const first = element.firstElementChild;
  if (!first?.nextElementSibling) return "";
  if (classesOf(element).length)
    return [tagOf(element), classesOf(element)[0], tagOf(first), classesOf(first)[0]].join();
  return tagOf(element) === "div" && element.childElementCount < 12 ? [...element.children].map(tagOf).join() : "";
});

/** Whether a plain element is built like its neighbour, as the cards of a list are. @param {Element} element */
export function isCard(element) {
  const build = buildOf(element);
  return (
    build !== "" &&
    [element.nextElementSibling, element.previousElementSibling].some((other) => other && buildOf(other) === build)
  );
}
