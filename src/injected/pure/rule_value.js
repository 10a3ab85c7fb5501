// Rules, and the value that one finds in a text.

import { dayIn } from "./dates.js";
import { NUMBER_PATTERN, parseNumber } from "./numbers.js";

/**
 * @typedef {object} FieldRule
 * @property {"string" | "number" | "boolean" | "date"} type
 * @property {"text" | "href" | "src" | "alt"} from
 * @property {string} [column] The header of its column.
 * @property {string} [row] The text of a cell in its row.
 * @property {string} [label] The text just before it.
 * @property {string} [selector]
 * @property {string} [before] Words around the value. Any number in them may change.
 * @property {string} [after]
 * @property {string} [decimal] The decimal mark, if the example showed it.
 * @property {boolean} [day_first] The order of a date in numbers, if the example showed it.
 * @property {"null" | "absent"} [missing] What an empty or missing value gives.
 *
 * @typedef {object} ListRule
 * @property {Record<string, FieldRule>} fields By key. The key "" means that each row is one value.
 * @property {string} [items] The selector of the rows. Without it, they are those of the table with these columns.
 * @property {string} [container]
 * @property {string[]} [between] The kinds of element that stood among the rows.
 * @property {string[]} surroundings The page's other text, which tells no rows from rows in new markup.
 * @property {string[]} [empty] Lines by which the page says that there are no rows.
 * @property {boolean} [paged] Whether the page offered more rows.
 *
 * @typedef {{at: string, value?: FieldRule, list?: ListRule, input?: string}} Rule `at` is a JSON pointer.
 */

/** @param {string} raw @param {FieldRule} rule @returns {string | number | boolean | undefined} */
export function parseValue(raw, { type, before = "", after = "", decimal, day_first }) {
  if (type === "date") return dayIn(raw, day_first);
  const [start, end] = [before, after].map((words) =>
    words
      .split(new RegExp(NUMBER_PATTERN))
      .map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"))
      .join(NUMBER_PATTERN),
  );
  // A word changes its ending with the number before it. A short one is a unit, such as "ms" or "m".
  const plural = type === "number" ? end.replace(/(\p{L}{3})\p{L}?$/u, "$1[^\\s\\d/-]{0,2}") : end;
  const inner = new RegExp(`^${start}(${type === "number" ? NUMBER_PATTERN : ".*"})${plural}$`).exec(raw)?.[1];
  if (inner === undefined || type === "string") return inner;
  if (type === "number") return parseNumber(inner, decimal);
  return /^(true|yes)$/i.test(inner) || (/^(false|no)$/i.test(inner) ? false : undefined);
}
