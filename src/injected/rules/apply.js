// Reading values by learned rules. Whatever is not exactly as a rule expects is an error, never a guess.

import { parseValue } from "../pure/rule_value.js";
import { squeeze } from "../pure/text.js";
import { headerRowOf } from "../semantics/records.js";
import { isShown, shownIn } from "../semantics/visibility.js";
import { shownText } from "../semantics/visible_text.js";
import { changeBeside, emptiness } from "./beside.js";
import { pagerOf } from "./paging.js";

/** @import {Finding} from "./beside.js" */
/** @import {Pager} from "./paging.js" */
/** @import {FieldRule, ListRule, Rule} from "../pure/rule_value.js" */

/** @param {Element} element */
export const kindOf = (element) => [element.localName, ...[...element.classList].sort()].join(".");

/** @param {Element} element @param {FieldRule["from"]} from */
export function rawFrom(element, from) {
  if (from === "text") return shownText(element);
  const written = element.getAttribute(from) ?? "";
  return from === "alt" || !written ? squeeze(written) : (URL.parse(written, element.baseURI)?.href ?? "");
}

/** Without the marks of a sort: an arrow, and its rank, which is a digit in an element of its own. @param {Element} cell */
function headerText(cell) {
  const text = shownText(cell).replace(/\s*[↑↓▲▼]$/, "");
  const isRank = (/** @type {Element} */ part) => part.textContent.trim() === text[0];
  return /^\d /.test(text) && [...cell.querySelectorAll("*")].some(isRank) ? text.slice(2) : text;
}

/** @param {Element} table */
export function tableParts(table) {
  const rows = [.../** @type {HTMLTableElement} */ (table).rows].filter(isShown);
  const head = headerRowOf(table);
  const headers = [...(head?.children ?? [])].filter((cell) => cell.matches("td, th")).map(headerText);
  return {
    headers,
    rows: rows.filter((row) => row !== head && !/^(thead|tfoot)$/.test(row.parentElement?.localName ?? "")),
  };
}

/** @param {string[]} columns */
function tableWith(columns) {
  const once = (/** @type {string[]} */ headers) =>
    columns.every((column) => headers.filter((header) => header === column).length === 1);
  const tables = shownIn(document, "table")
    .map((table) => ({ table, ...tableParts(table) }))
    .filter(({ headers }) => once(headers));
  if (tables.length > 1) throw new Error(`${tables.length} tables have the columns ${columns.join(", ")}`);
  return tables.at(0);
}

/** The one value that `rule` finds in `scope`. @param {Element} scope @param {FieldRule} rule @param {string[]} shown */
export function readField(scope, rule, shown) {
  let places = rule.selector ? shownIn(scope, rule.selector) : [scope];
  if (rule.label !== undefined) {
    const labels = shownIn(scope, "*").filter(
      (element) => element.textContent.includes(rule.label?.split(" ")[0] ?? "") && element.textContent.length < 400,
    );
    places = labels
      .filter((label) => shownText(label) === rule.label)
      .flatMap((label) => label.nextElementSibling ?? []);
  }
  const isStruck = (/** @type {Element} */ place) =>
    place.closest("s, del, strike") || getComputedStyle(place).textDecorationLine === "line-through";
  if (places.length && places.every(isStruck)) throw new Error("the value is now struck out");
  // What stands beside the content is about something else.
  if (places.some((place) => !place.closest("aside"))) places = places.filter((place) => !place.closest("aside"));
  const found = places.map((place) => ({ place, raw: rawFrom(place, rule.from) })).filter(({ raw }) => raw);
  const fitting = found.filter(({ raw }) => parseValue(raw, rule) !== undefined);
  // Words around a value can tell it from its neighbours. Nothing else can.
  const relevant = /\p{L}|\p{Sc}/u.test(`${rule.before ?? ""}${rule.after ?? ""}`) ? fitting : found;
  const innermost = relevant.filter(
    ({ place }) => !relevant.some((other) => other.place !== place && place.contains(other.place)),
  );
  if (innermost.length === 1 && fitting.includes(innermost[0])) {
    shown.push(innermost[0].raw);
    return parseValue(innermost[0].raw, rule);
  }
  if (!found.length && rule.missing) return rule.missing === "null" ? null : undefined;
  if (!found.length && rule.column && !rule.selector && rule.type === "string") return "";
  const name = rule.column ?? rule.label ?? rule.selector ?? "the row";
  throw new Error(
    `${JSON.stringify(name)} ${innermost.length > 1 ? "is there several times" : found.length ? "does not hold what it did" : "was not found"}`,
  );
}

/** @param {FieldRule} rule @param {string[]} shown */
export function readSingle(rule, shown) {
  if (!rule.column) return readField(document.body, rule, shown);
  const table = tableWith([rule.column]);
  const rows = table?.rows.filter(
    (row) => row.cells.length === table.headers.length && [...row.cells].some((cell) => shownText(cell) === rule.row),
  );
  if (!table || rows?.length !== 1)
    throw new Error(`${rows?.length ?? 0} rows under ${JSON.stringify(rule.column)} hold ${JSON.stringify(rule.row)}`);
  return readField(rows[0].cells[table.headers.indexOf(rule.column)], rule, shown);
}

/** The rows, and how to find a field's place in one. @param {ListRule} rule */
export function rowsOf(rule) {
  if (rule.items) {
    const rows = shownIn(document, rule.items);
    const parents = new Set(rows.flatMap((row) => row.parentElement ?? []));
    const listed = new Set(rows);
    const others = [...parents]
      .flatMap((parent) => [...parent.children])
      .filter((child) => !listed.has(child) && shownText(child));
    const container = rule.container ? shownIn(document, rule.container).at(0) : undefined;
    return { rows, others, container, place: (/** @type {Element} */ row) => row };
  }
  const found = tableWith(Object.values(rule.fields).map((field) => field.column ?? ""));
  const isWhole = (/** @type {HTMLTableRowElement} */ row) =>
    row.cells.length === found?.headers.length && ![...row.cells].some((cell) => cell.rowSpan > 1);
  const place = (/** @type {Element} */ row, /** @type {FieldRule} */ field) =>
    row.children[found?.headers.indexOf(field.column ?? "") ?? 0];
  return {
    rows: found?.rows.filter(isWhole) ?? [],
    others: found?.rows.filter((row) => !isWhole(row)) ?? [],
    container: found?.table,
    place,
  };
}

/** Whether a list is as it was recorded, and its pager. @param {ListRule} rule @returns {Finding & {pager?: Pager, rows?: Element[]}} */
export function surveyRule(rule) {
  const { rows, container } = rowsOf(rule);
  const pager = pagerOf(rows);
  if (rows.length) return { pager, rows, ...changeBeside(rows, rule.surroundings, pager?.root) };
  const hasNumbers = Object.values(rule.fields).some(({ type }) => type === "number" || type === "date");
  return emptiness(rule, Boolean(container), (line) => hasNumbers && /[1-9]/.test(line));
}

/** @param {ListRule} rule @param {string[]} shown */
export function readList(rule, shown) {
  const { rows, others, place } = rowsOf(rule);
  const gone = rows.length ? undefined : surveyRule(rule).stop;
  if (gone) throw new Error(gone);
  if (rows.length && others.some((other) => !rule.between?.includes(kindOf(other))))
    throw new Error("the list has a row of a new kind");
  const read = rows.map((row) =>
    Object.entries(rule.fields).map(([key, field]) => [key, readField(place(row, field), field, shown)]),
  );
  const lost =
    rule.items &&
    Object.keys(rule.fields).find((_, index) => read.length && read.every((row) => (row[index][1] ?? null) === null));
  if (lost) throw new Error(`no row has ${JSON.stringify(lost)} any more`);
  return read.map((row) =>
    "" in rule.fields ? row[0][1] : Object.fromEntries(row.filter(([, value]) => value !== undefined)),
  );
}

/** The value of each rule, and the texts that they were read from. @param {Rule[]} rules */
export function applyRules(rules) {
  /** @type {string[]} */
  const shown = [];
  const values = rules.map(({ at, list, value, input }) => {
    try {
      return list ? readList(list, shown) : value ? readSingle(value, shown) : input;
    } catch (error) {
      throw new Error(`${at || "the output"}: ${error instanceof Error ? error.message : error}`, { cause: error });
    }
  });
  return { values, shown };
}
