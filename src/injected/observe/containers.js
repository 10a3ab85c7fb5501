// The containers that lines stand in: dialogs, alerts, forms, tables, lists and their records.

import { memoized } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { isRoot, tagOf } from "../dom/properties.js";
import { parentOf } from "../dom/tree.js";
import { SET_APART } from "../refs/outline.js";
import { nameOf } from "../semantics/names.js";
import { headerRowOf, isCard, isRecord } from "../semantics/records.js";
import { roleOf } from "../semantics/roles.js";
import { isShown } from "../semantics/visibility.js";
import { shownLines, visibleText } from "../semantics/visible_text.js";
import { contentsOf } from "../widgets/grid.js";
import { listingOf } from "./listing.js";

/** @import {Box} from "../dom/geometry.js" */
/** @import {Emphasis} from "../semantics/emphasis.js" */
/** @import {Control, Line} from "./line.js" */

/**
 * @typedef {object} Container
 * @property {string} role
 * @property {Element} element
 * @property {Container} [parent]
 * @property {Container} [cards] The list that its last cards made.
 * @property {Control | null} [head] What gives a list or a table its ref.
 * @property {Line} [headLine]
 * @property {Emphasis} [emphasis] How a record stands out from the others.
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

/** The rows of a function's lists are records even where one stands alone. */
export const knownRecords = { selector: "" };

/** The header cells of a table, with where each lies. */
export const columnsOf = memoized((table) => {
  const row = headerRowOf(table);
  const cells = [...(row ? contentsOf(row) : [])]
    .filter((cell) => cell instanceof Element)
    .slice(0, 200)
    .filter(isShown);
  return cells.map((cell) => ({ row, label: visibleText(cell, 80), rect: rectOf(cell) }));
});

/** The container that a block's lines go in, which is `outer` unless the block is one itself. @param {Element} element @param {string} role @param {Container} outer @param {Control} [control] @returns {Container} */
export function containerFor(element, role, outer, control) {
  const isUnit = () =>
    (knownRecords.selector !== "" && element.matches(knownRecords.selector)) ||
    (control?.title !== undefined && control.role !== "dropzone") ||
    ((!role || role === "link") && (!control || control.isOpen) && isCard(element));
  const own = (role ? BY_ROLE.get(role) : BY_TAG.get(tagOf(element))) ?? (isUnit() ? "record" : undefined);
  if (own !== "record") return own ? { role: own, element, parent: outer } : outer;
  const isHeader = () =>
    element.firstElementChild?.role === "columnheader" && !element.querySelector("[role$=cell], td");
  if (outer.role === "table" && (columnsOf(outer.element)[0]?.row === element || isHeader())) return outer;
  if (outer.role === "table" || outer.role === "list") return { role: own, element, parent: outer };
  // Records with no list in their markup make one with their siblings.
  const holder = parentOf(element) ?? element;
  if (outer.cards?.element !== holder) outer.cards = { role: "list", element: holder, parent: outer };
  return { role: own, element, parent: outer.cards };
}

/** Whether a list holds data, as against being a menu, the fields of a form or the sections of a page. @param {Element} list */
function holdsData(list) {
  const items = [];
  for (
    let item = list.firstElementChild, steps = 0;
    item && items.length < 3 && steps < 12;
    item = item.nextElementSibling, steps++
  ) {
    if ((isRecord(item) || isCard(item)) && isShown(item)) items.push(item);
  }
  if (items.length < 2) return false;
  const [first, second] = items.map(rectOf);
  if (list.matches("ul, ol, [role=list]"))
    return first.height > 80 || (first.top !== second.top && !list.closest(`${SET_APART}, li`));
  const isRow = (/** @type {Element} */ item) =>
    rectOf(item).height < innerHeight && !item.querySelector("label, h1, h2");
  return items.length > 2 && !list.closest(SET_APART) && items.every(isRow) && shownLines(items[0]).length > 1;
}

/** The control by which a list or a table can be named. One that scrolls is named as that. @param {Container} container @returns {Control | null} */
export function headOf({ role, element }) {
  if ((role !== "table" && role !== "list") || isRoot(element) || listingOf(element, roleOf(element))) return null;
  const isData =
    role === "table"
      ? !element.querySelector("table") && !element.matches("[role=presentation], [role=none]")
      : holdsData(element);
  return isData ? { element, role, readable: nameOf(element, role), plain: "", isOpen: false } : null;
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

/** @param {Map<Container, number>} numbered @param {(element: Element) => boolean} isResumed */
export const exportContainers = (numbered, isResumed) =>
  [...numbered.keys()].map(({ role, element, parent, emphasis }) => ({
    role,
    emphasis,
    is_footer: (role === "record" && element.parentElement?.localName === "tfoot") || undefined,
    is_resumed: isResumed(element) || undefined,
    parent: numberOf(parent, numbered),
    columns: role === "table" ? columnsOf(element).map(({ label }) => label) : undefined,
  }));
