// Giving a date to a field that writes dates in its own way, and making sure of the day that it then holds.

import { bridge } from "../dom/bridge.js";
import { focusedElement, isWithin } from "../dom/tree.js";
import { formatOfExample, holdsDay, ISO, written } from "../pure/dates.js";
import { isDate } from "../pure/field_value.js";
import { Refusal } from "../pure/refusal.js";
import { describe } from "../refs/description.js";
import { elementOf } from "../refs/refs.js";
import { noteTyped } from "../refs/segments.js";
import { inWords } from "../semantics/names.js";
import { isDisabled, isReadOnly } from "../semantics/states.js";
import { isVisible } from "../semantics/visibility.js";
import { arrowsOf, calendarAt, isCalendarComing, languagesAt } from "../widgets/calendar.js";
import { dateInParts, datePartsOf, declaredFormat } from "../widgets/date_field.js";
import { forgetAlteration } from "./blur_check.js";
import { beginChoosing, currentControl } from "./choice.js";
import { announceChange } from "./focus.js";

/** @import {Day, Format} from "../pure/dates.js" */

const dating = {
  format: /** @type {Format | undefined} */ (undefined),
  parts: /** @type {ReturnType<typeof datePartsOf>} */ (undefined),
  /** How many months from the wanted one the calendar was at each step. */
  distances: /** @type {number[]} */ ([]),
};

const dateField = () => /** @type {HTMLInputElement | undefined} */ (currentControl());

/** The parts to type in, if the field is in parts. @param {{ref: string, day: Day}} options */
export function beginDate({ ref, day }) {
  const field = elementOf(ref);
  beginChoosing(field);
  const parts = datePartsOf(field);
  Object.assign(dating, { format: undefined, parts, distances: [] });
  for (const edited of [field, ...Object.values(parts ?? {})]) bridge.edited.add(edited);
  const names = /** @type {const} */ (["year", "month", "day"]);
  return parts && names.map((name) => ({ ref: describe(parts[name]).ref, text: String(day[name]).padStart(2, "0") }));
}

/** How the field is to be given the date, now that it has been clicked. @param {{day: Day, attempt: number}} options */
export function dateWay({ day, attempt }) {
  const field = dateField();
  if (!field) throw new Refusal("stale_ref", "the field left the page when it was clicked");
  dating.format = isReadOnly(field) ? undefined : declaredFormat(field);
  if (dating.format) return { typed: written(day, dating.format) };
  if (calendarAt(field)) return "calendar";
  if (attempt < 10 && isCalendarComing())
    throw new Refusal("not_stable", "the field's calendar is still opening", true);
  if (!isReadOnly(field)) return "unknown";
  throw new Refusal("read_only", `${inWords(field)} is read-only, and clicking it opened no calendar`, true);
}

/** The next thing to press on the way to the day. @param {{day: Day}} options */
export function stepToDay({ day }) {
  const field = dateField();
  const calendar = field && calendarAt(field);
  if (!calendar) throw new Refusal("value_not_set", "the field's calendar closed before the day was chosen", true);
  const distance = (day.year - calendar.year) * 12 + day.month - calendar.month;
  const refuse = (/** @type {string} */ why) => new Refusal("invalid_value", `the field's calendar ${why}`);
  if (!distance) {
    const cell = calendar.days[day.day - 1];
    // A calendar may leave a year in its field that it did not go to.
    const label = cell?.closest("[aria-label]")?.ariaLabel ?? "";
    const isOtherYear = /\d{4}/.test(label) && label.includes(String(day.day)) && !label.includes(String(day.year));
    if (!cell || isDisabled(cell) || isOtherYear) throw refuse("does not offer that day");
    return { choose: describe(cell).ref };
  }
  const repeats = dating.distances.filter((earlier) => earlier === distance).length;
  dating.distances.push(distance);
  const strays = dating.distances.filter(
    (later, index, all) => Math.abs(later) > Math.abs(all[index - 1] ?? Infinity),
  ).length;
  if (repeats > 2 || strays > 2)
    throw refuse(`goes no nearer to that day than month ${calendar.month} of ${calendar.year}`);
  const fields = repeats ? [] : [...calendar.root.querySelectorAll("input, select")].filter(isVisible);
  for (const own of /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ (fields)) {
    const options = own instanceof HTMLSelectElement ? [...own.options] : undefined;
    const [isYear, year] = [own.value === String(calendar.year), String(day.year)];
    if (isYear && day.year !== calendar.year && !options) return { type: { ref: describe(own).ref, text: year } };
    const wanted = isYear
      ? options?.find(({ value }) => value === year)
      : options?.length === 12
        ? options[day.month - 1]
        : undefined;
    if (!wanted || wanted.selected) continue;
    wanted.selected = true;
    announceChange(own);
    return "look";
  }
  const arrows = arrowsOf(calendar);
  // With four, the outer two go by years.
  const inward = arrows.length === 4 && Math.abs(distance) < 12 ? 1 : 0;
  const arrow = arrows.length === 1 ? arrows[0] : arrows.at(distance < 0 ? inward : -1 - inward);
  if (!arrow || isDisabled(arrow))
    throw refuse(`goes no nearer to that day than month ${calendar.month} of ${calendar.year}`);
  return { turn: describe(arrow).ref };
}

/** What the field holds, and whether that is the day; null if it has left the page. @param {{day: Day, learns: boolean}} options With `learns`, the day is one that shows the field's order. */
export function dateHeld({ day, learns }) {
  const [field, { parts }] = [dateField(), dating];
  if (parts && parts.day.isConnected) {
    const value = dateInParts(parts.day) ?? "";
    return { value, verdict: value === written(day, ISO) ? "yes" : "no" };
  }
  if (!field || parts) return null;
  forgetAlteration(field);
  bridge.edited.add(field);
  noteTyped(field, field.value);
  if (learns) dating.format = formatOfExample(field.value);
  return { value: field.value, verdict: holdsDay(field.value, day, dating.format, languagesAt(field)) };
}

export const isCalendarOpen = () => Boolean(currentControl() && calendarAt(/** @type {Element} */ (currentControl())));

/** @param {{ref: string}} options */
export function blurOthers({ ref }) {
  const focused = /** @type {HTMLElement | null} */ (focusedElement());
  if (focused && !isWithin(focused, elementOf(ref))) focused.blur();
}

/** Whether another field holds a date, which may follow this one's. */
export const hasOtherDates = () =>
  [...(dateField()?.form ?? document).querySelectorAll("input")].some(
    (other) => other !== dateField() && isVisible(other) && isDate(other.value),
  );
