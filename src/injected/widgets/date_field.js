// Fields for a date that a script draws: one text with a pattern, or a part each for the day, the month and the year.

import { attributesOf } from "../dom/properties.js";
import { nearestAncestors, referencedBy } from "../dom/tree.js";
import { formatOfExample, formatOfPattern, ISO, written } from "../pure/dates.js";
import { givenName } from "../semantics/names.js";
import { isDisplayed } from "../semantics/visibility.js";

/** The day, month and year of a field that is in parts. Their ranges say which is which. @param {Element} element */
export function datePartsOf(element) {
  const groups = element.matches("[role=spinbutton]")
    ? nearestAncestors(element, 4)
    : element.matches("input:not([aria-hidden=true]), textarea, [contenteditable]")
      ? []
      : [element, ...nearestAncestors(element, 1)];
  const parts =
    groups
      .map((group) => [...group.querySelectorAll("[role=spinbutton]")].filter(isDisplayed))
      .find((found) => found.length >= 3) ?? [];
  // A range of dates has two of each, and the one that was named is meant.
  const half =
    parts.length === 6 ? (parts.indexOf(element) >= 3 ? parts.slice(3) : parts.slice(0, 3)) : parts.slice(0, 3);
  const upTo = (/** @type {(most: number) => boolean} */ fits) => half.find((part) => fits(Number(part.ariaValueMax)));
  const [day, month, year] = [
    upTo((most) => most >= 28 && most <= 31),
    upTo((most) => most === 12),
    upTo((most) => most > 999),
  ];
  return day && month && year ? { year, month, day } : undefined;
}

/** Whether the group is one date field, and holds nothing else. @param {Element} group */
export const isDateGroup = (group) =>
  group.querySelectorAll("[role=spinbutton]").length === 3 && datePartsOf(group) !== undefined;

/** As an ISO date, once all its parts are set. @param {Element} field */
export function dateInParts(field) {
  const parts = datePartsOf(field);
  const [year, month, day] = [parts?.year, parts?.month, parts?.day].map((part) => Number(part?.ariaValueNow));
  return year && month && day ? written({ year, month, day }, ISO) : undefined;
}

/** How the field says that its dates are written: in its own hints, in a setting of its picker, or by the date it holds. @param {HTMLInputElement} field */
export function declaredFormat(field) {
  const hints = [
    field.placeholder,
    field.value,
    field.title,
    givenName(field),
    ...referencedBy(field, "aria-describedby").map((hint) => hint.textContent),
  ];
  const settings = attributesOf(field)
    .filter((name) => name.startsWith("data-"))
    .map((name) => field.getAttribute(name) ?? "");
  // In a setting, `yy` often stands for all four digits.
  const set = settings.map(formatOfPattern).find(Boolean);
  return (
    hints.map(formatOfPattern).find(Boolean) ??
    (set && { ...set, shortYear: false }) ??
    [field.value, field.placeholder].map(formatOfExample).find(Boolean)
  );
}
