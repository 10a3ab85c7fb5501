// Learning where on the page an output's values are. A rule is kept only if it gives those very values back.

import { ancestorsOf } from "../dom/tree.js";
import { NUMBER_PATTERN, parseNumber } from "../pure/numbers.js";
import { parseValue } from "../pure/rule_value.js";
import { twinsOf } from "../semantics/records.js";
import { isShown, shownIn } from "../semantics/visibility.js";
import { shownLines, shownText } from "../semantics/visible_text.js";
import { kindOf, rawFrom, readField, readList, readSingle, rowsOf, tableParts } from "./apply.js";
import { surroundingsOf } from "./beside.js";
import { containerOf, placedSelectorsOf, selectorsOf } from "./selectors.js";

/** @import {FieldRule, ListRule, Rule} from "../pure/rule_value.js" */

const LEARNING_MS = 1500;
const ISO_DAY = /^\d{4}-\d\d-\d\d$/;
const LARGEST_LEARNED_PAGE = 30_000;
let learningDeadline = 0;

/** So that "Due date" and `due_date` are the same. @param {string} name */
const bareName = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** @param {() => unknown} read @param {unknown} wanted */
function reproduces(read, wanted) {
  if (performance.now() > learningDeadline) return false;
  const sorted = (/** @type {string} */ _, /** @type {any} */ value) =>
    value?.constructor === Object ? Object.entries(value).sort() : value;
  try {
    return JSON.stringify(read(), sorted) === JSON.stringify(wanted, sorted);
  } catch {
    return false;
  }
}

/** The ways in which an element gives `value`. @param {Element} element @param {unknown} value @returns {FieldRule[]} */
function readingsOf(element, value) {
  return /** @type {const} */ (["text", "href", "src", "alt"]).flatMap((from) => {
    const raw =
      from === "text"
        ? element.textContent.length < 2000 + String(value).length
          ? shownText(element)
          : ""
        : rawFrom(element, from);
    const around = (/** @type {number} */ at, /** @type {number} */ length) => ({
      before: raw.slice(0, at) || undefined,
      after: raw.slice(at + length) || undefined,
    });
    /** @type {FieldRule[]} */
    let rules = [{ type: "boolean", from }];
    if (typeof value === "string")
      rules =
        raw.includes(value) && (raw === value || from === "text")
          ? [{ type: "string", from, ...around(raw.indexOf(value), value.length) }]
          : [];
    if (typeof value === "string" && !rules.length && from === "text" && ISO_DAY.test(value) && raw.length < 80) {
      const orders = [true, false].filter((day_first) => parseValue(raw, { type: "date", from, day_first }) === value);
      rules = (orders.length > 1 ? [undefined, ...orders] : orders).map((day_first) => ({
        type: "date",
        from,
        day_first,
      }));
    }
    if (typeof value === "number") {
      rules = [...(from === "text" ? raw.matchAll(new RegExp(NUMBER_PATTERN, "g")) : [])]
        .slice(0, 6)
        .flatMap((found) => {
          const marks = [".", ","].filter((mark) => parseNumber(found[0], mark) === value);
          return marks.length
            ? [
                {
                  type: "number",
                  from,
                  ...around(found.index, found[0].length),
                  decimal: marks.length === 1 ? marks[0] : undefined,
                },
              ]
            : [];
        });
    }
    // The words around a value are those of its own line. Other lines are other data.
    return raw
      ? rules.filter(
          (rule) =>
            parseValue(raw, rule) === value && (!(rule.before ?? rule.after) || shownLines(element).length === 1),
        )
      : [];
  });
}

/** The innermost elements that give `value`, those with the least around it first. @param {Element} scope @param {unknown} value */
function placesOf(scope, value) {
  const clue =
    typeof value === "number"
      ? /\d/
      : typeof value === "string"
        ? value.split(ISO_DAY.test(value) ? "-" : " ")[0]
        : /true|false|yes|no/i;
  const mayHold = (/** @type {Element} */ element) =>
    element.matches("a, img") ||
    (typeof clue === "string" ? element.textContent.includes(clue) : clue.test(element.textContent));
  const found = [scope, ...scope.querySelectorAll("*")]
    .filter((element) => performance.now() < learningDeadline && mayHold(element) && isShown(element))
    .flatMap((element) => readingsOf(element, value).map((rule) => ({ element, rule })));
  const padding = (/** @type {{rule: FieldRule}} */ { rule }) => (rule.before?.length ?? 0) + (rule.after?.length ?? 0);
  const wraps = (/** @type {(typeof found)[0]} */ outer) =>
    found.some(
      (inner) =>
        inner.element !== outer.element && outer.element.contains(inner.element) && padding(inner) < padding(outer),
    );
  const bare = found.slice(0, 200).filter((place) => padding(place) <= 80);
  return bare
    .sort((one, other) => Number(wraps(one)) - Number(wraps(other)) || padding(one) - padding(other))
    .slice(0, 12);
}

/** @param {Element} element */
function columnOf(element) {
  const cell = /** @type {HTMLTableCellElement | null} */ (element.closest("td, th"));
  const table = cell?.closest("table");
  return { cell, column: (cell && table && tableParts(table).headers[cell.cellIndex]) || undefined };
}

/** @param {unknown} value @param {string} key @returns {FieldRule[]} Rules with a `row` hold only if that text is an input. */
function learnSingle(value, key) {
  const candidates = placesOf(document.body, value).flatMap(
    /** @returns {FieldRule[]} */ ({ element, rule }) => {
      const { cell, column } = columnOf(element);
      if (cell && column) {
        const selector = element === cell ? undefined : selectorsOf(element)[0];
        return [...(cell.parentElement?.children ?? [])].map((other) => ({
          ...rule,
          column,
          selector,
          row: shownText(other),
        }));
      }
      const label = element.previousElementSibling;
      const words = label ? shownText(label) : "";
      const isLabel =
        words &&
        words.length < 60 &&
        (words.endsWith(":") ||
          label?.matches("dt, th, label") ||
          bareName(words) === bareName(key.slice(key.lastIndexOf("/"))));
      // One of many like things was chosen for a reason that the page does not show.
      const isChosen = [element, ...ancestorsOf(element)]
        .slice(0, 5)
        .some(
          (item) => item.matches("li, article, [class]") && twinsOf(item).some((twin) => kindOf(twin) === kindOf(item)),
        );
      const named = /\p{L}{3}/u.test(`${rule.before ?? ""}${rule.after ?? ""}`);
      const telling = placedSelectorsOf(element).filter((selector) => named || /[#.]|^h1$/.test(selector));
      return [
        ...(isLabel ? [{ ...rule, label: words }] : []),
        ...(isChosen ? [] : telling.map((selector) => ({ ...rule, selector }))),
      ];
    },
  );
  const holding = candidates.filter((rule) => reproduces(() => readSingle(rule, []), value));
  const anchored = holding.find((rule) => !("row" in rule));
  return anchored ? [anchored] : holding.slice(0, 12);
}

/** The rule that gives each row's value from that row's place. @param {Element[]} places @param {unknown[]} values */
function learnField(places, values) {
  const example = values.findIndex((value) => (value ?? "") !== "");
  const missing = values.includes(null) ? "null" : values.includes(undefined) ? "absent" : undefined;
  if (example < 0 || places.length !== values.length) return undefined;
  const candidates = placesOf(places[example], values[example]).flatMap(({ element, rule }) => {
    const selectors = element === places[example] ? [undefined] : placedSelectorsOf(element);
    return selectors.flatMap((selector) =>
      (rule.type === "number" && !rule.decimal ? [undefined, ".", ","] : [rule.decimal]).map((decimal) => ({
        ...rule,
        selector,
        decimal,
        missing,
      })),
    );
  });
  return /** @type {FieldRule[]} */ (candidates).find((rule) =>
    reproduces(() => places.map((place) => readField(place, rule, [])), values),
  );
}

/** @param {any[]} rows @returns {ListRule | undefined} */
function learnList(rows) {
  const areRecords = rows.every((row) => row?.constructor === Object);
  const keys = areRecords ? [...new Set(rows.flatMap(Object.keys))] : [""];
  const columns = keys.map((key) => rows.map((row) => (areRecords ? row[key] : row)));
  if (!keys.length || columns.flat().some((value) => value && typeof value === "object")) return undefined;
  /** @param {Partial<ListRule>} where @param {(values: unknown[], key: string) => FieldRule | undefined} fieldFor */
  const complete = (where, fieldFor) => {
    const fields = keys.map((key, index) => [key, fieldFor(columns[index], key)]);
    if (fields.some(([, field]) => !field)) return undefined;
    /** @type {ListRule} */
    const rule = { ...where, fields: Object.fromEntries(fields), surroundings: [] };
    const found = reproduces(() => rowsOf(rule).rows.length, rows.length) && rowsOf(rule);
    if (!found) return undefined;
    rule.between = [...new Set(found.others.map(kindOf))];
    rule.surroundings = surroundingsOf(found.rows);
    return reproduces(() => readList(rule, []), rows) ? rule : undefined;
  };
  for (const { headers, rows: all } of shownIn(document, "table").map(tableParts)) {
    const whole = all.filter((row) => row.cells.length === headers.length);
    const rule =
      whole.length === rows.length &&
      complete({}, (values, key) => {
        const fitting = headers.flatMap((column, index) => {
          const field =
            column &&
            learnField(
              whole.map((row) => row.cells[index]),
              values,
            );
          return field ? [{ ...field, column }] : [];
        });
        // Where several columns give these values, the one that holds just the value, or is named for it, is meant.
        const exact = fitting.filter((field) => !field.before && !field.after);
        const named = fitting.filter(({ column }) => bareName(column) === bareName(key));
        return [fitting, exact, named].find((choice) => choice.length === 1)?.[0];
      });
    if (rule) return rule;
  }
  const clue = columns
    .map((values) => values[0])
    .find((value) => typeof value === "number" || (value && value !== true));
  const around = placesOf(document.body, clue).flatMap(({ element }) => [element, ...ancestorsOf(element)].slice(0, 7));
  for (const item of new Set(around.filter((item) => !item.matches("html, body, main, tr, td, th")))) {
    // With one example, only markup that says "row" tells the row from the list around it.
    if (rows.length === 1 && !item.matches("li, article, [role=listitem], [role=row]")) continue;
    for (const items of placedSelectorsOf(item).filter(
      (selector) => !/#[^ ]*$/.test(selector) && /[#.]|^(li|article)$/.test(selector),
    )) {
      const places = performance.now() < learningDeadline ? shownIn(document, items) : [];
      const container = containerOf(item);
      const rule =
        places.length === rows.length && complete({ items, container }, (values) => learnField(places, values));
      if (rule) return rule;
    }
  }
  return undefined;
}

/** Rules for the parts of `output`, which lies at the pointer `at`, that this page shows. @param {{output: unknown, at: string}} options @returns {Rule[]} */
export function learnRules({ output, at }) {
  learningDeadline = performance.now() + LEARNING_MS;
  /** @param {any} value @param {string} at @returns {Rule[]} */
  const learn = (value, at) => {
    if (Array.isArray(value)) return [learnList(value)].flatMap((list) => (list ? [{ at, list }] : []));
    if (value === null || value === "") return [];
    if (typeof value !== "object") return learnSingle(value, at).map((rule) => ({ at, value: rule }));
    return Object.entries(value).flatMap(([key, field]) =>
      learn(field, `${at}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`),
    );
  };
  return document.body && document.getElementsByTagName("*").length < LARGEST_LEARNED_PAGE ? learn(output, at) : [];
}
