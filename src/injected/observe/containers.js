// The containers that lines stand in: dialogs, alerts, forms, tables, lists and their records.

import { memoized } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { tagOf } from "../dom/properties.js";
import { parentOf } from "../dom/tree.js";
import { headerRowOf, isCard } from "../semantics/records.js";
import { isShown } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";

/** @import {Box} from "../dom/geometry.js" */

/**
 * @typedef {object} Container
 * @property {string} role
 * @property {Element} element
 * @property {Container} [parent]
 * @property {Container} [cards] The list that its last cards made.
 */

const BY_ROLE = new Map(
  Object.entries({
    dialog: "dialog",
    alertdialog: "dialog",
    alert: "alert",
    form: "form",
    table: "table",
    grid: "table",
    treegrid: "table",
    list: "list",
    feed: "list",
    row: "record",
    listitem: "record",
    article: "record",
  }),
);
const BY_TAG = new Map(Object.entries({ form: "form", table: "table", ul: "list", ol: "list", menu: "list" }));

/** The header cells of a table, with where each lies. */
const columnsOf = memoized((table) => {
  const cells = [...(headerRowOf(table)?.children ?? [])].slice(0, 200).filter(isShown);
  return cells.map((cell) => ({ row: cell.parentElement, label: visibleText(cell, 80), rect: rectOf(cell) }));
});

/** The container that a block's lines go in, which is `outer` unless the block is one itself. @param {Element} element @param {string} role @param {Container} outer @returns {Container} */
export function containerFor(element, role, outer) {
  const own = role ? BY_ROLE.get(role) : (BY_TAG.get(tagOf(element)) ?? (isCard(element) ? "record" : undefined));
  if (own !== "record") return own ? { role: own, element, parent: outer } : outer;
  if (outer.role === "table" && columnsOf(outer.element)[0]?.row === element) return outer;
  if (outer.role === "table" || outer.role === "list") return { role: own, element, parent: outer };
  // Records with no list in their markup make one with their siblings.
  const holder = parentOf(element) ?? element;
  if (outer.cards?.element !== holder) outer.cards = { role: "list", element: holder, parent: outer };
  return { role: own, element, parent: outer.cards };
}

/** A cell's column is the one header above it. Counting cells would go wrong after any span. @param {Box} rect @param {Container} record */
export function columnAt(rect, { parent: table }) {
  if (table?.role !== "table") return undefined;
  const [columns, middle] = [columnsOf(table.element), rect.x + rect.width / 2];
  const isAbove = (/** @type {{rect: Box}} */ header) =>
    header.rect.left <= middle && middle < header.rect.right && rect.width < header.rect.width + 2;
  const index = columns.findIndex(isAbove);
  return index >= 0 && index === columns.findLastIndex(isAbove) ? index : undefined;
}

/** Numbers a container, after those around it. The page itself has no number. @param {Container | undefined} container @param {Map<Container, number>} numbered @returns {number | undefined} */
export function numberOf(container, numbered) {
  if (!container?.parent) return undefined;
  if (!numbered.has(container)) {
    numberOf(container.parent, numbered);
    numbered.set(container, numbered.size);
  }
  return numbered.get(container);
}

/** @param {Map<Container, number>} numbered */
export const exportContainers = (numbered) =>
  [...numbered.keys()].map(({ role, element, parent }) => ({
    role,
    parent: numberOf(parent, numbered),
    columns: role === "table" ? columnsOf(element).map(({ label }) => label) : undefined,
  }));
