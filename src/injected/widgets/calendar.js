// The calendar that a date field opens. It is known by its run of days, under the name of a month and a year.

import { gapBetween, rectOf } from "../dom/geometry.js";
import { displayOf, floats, isRoot } from "../dom/properties.js";
import { ancestorsOf, descendants, isWithin, parentOf } from "../dom/tree.js";
import { monthNamedIn } from "../pure/dates.js";
import { isWorded } from "../pure/text.js";
import { looksClickable, roleOf } from "../semantics/roles.js";
import { rawValue } from "../semantics/states.js";
import { isDisplayed, isVisible } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";

/** @typedef {{root: Element, days: Element[], year: number, month: number}} Calendar */

/** @param {Element} element */
export const languagesAt = (element) => [element.closest("[lang]")?.getAttribute("lang") ?? "", navigator.language];

/** @param {Element} element */
const mayShow = (element) => displayOf(element) !== "none";

/** The runs of numbers from 1 to a month's last day. */
function runsOfDays() {
  /** @type {Element[][]} */
  const runs = [];
  for (const node of descendants(document.body, (element) => mayShow(element) && element.localName !== "select")) {
    const [number, cell, run] = [
      node instanceof Text && /^\s*\d\d?\s*$/.test(node.data) && Number(node.data),
      parentOf(node),
      runs.at(-1),
    ];
    if (!number || !cell || !isDisplayed(cell)) continue;
    if (run && number === run.length + 1) run.push(cell);
    else if (number === 1) runs.push([cell]);
  }
  return runs.filter((run) => run.length >= 28 && run.length <= 31);
}

/** What is written above the days, with what its fields hold. @param {Element} root @param {Element} firstDay */
function titleIn(root, firstDay) {
  const texts = [];
  for (const node of descendants(root, (element) => isVisible(element) && !element.matches("option"))) {
    if (node === firstDay) break;
    if (node instanceof Text || (node instanceof Element && node.matches("select, input")))
      texts.push(node instanceof Text ? node.data : rawValue(node));
  }
  return texts.join(" ").replace(/(\d) (?=\p{Lo})/gu, "$1");
}

/** A picker may put its calendar into the page some frames before it shows it. */
export const isCalendarComing = () => runsOfDays().some(([first]) => !isVisible(first) || rectOf(first).bottom < 0);

/** The calendar that floats at the field, or in a dialog over it. @param {Element} field @returns {Calendar | undefined} */
export function calendarAt(field) {
  for (const days of runsOfDays()) {
    const around = ancestorsOf(days[0]).filter((outer) => !isRoot(outer) && !isWithin(field, outer));
    const layer = around.find(floats);
    if (
      !layer ||
      !isVisible(days[14]) ||
      (gapBetween(rectOf(layer), rectOf(field)) > 80 && !around.some((outer) => roleOf(outer) === "dialog"))
    )
      continue;
    for (const root of around.filter((outer) => outer.contains(days[27]))) {
      const title = titleIn(root, days[0]);
      const [year, month] = [
        Number(/(?<!\d)\d{4}(?!\d)/.exec(title)?.[0]),
        /\d{4}/.test(title) && monthNamedIn(title, languagesAt(field)),
      ];
      if (year && month) return { root: around.findLast((outer) => isWithin(outer, layer)) ?? root, days, year, month };
    }
  }
  return undefined;
}

/** The small wordless controls above the days, from left to right: those that go back, then those that go on. @param {Calendar} calendar */
export function arrowsOf({ root, days }) {
  const isArrow = (/** @type {Element} */ part) => {
    const { width, height, bottom } = rectOf(part);
    const isSmall = width >= 12 && width <= 70 && height >= 12 && bottom <= rectOf(days[0]).top;
    const shown = /** @type {HTMLElement} */ (part).innerText ?? "";
    const saysLittle = !/\d/.test(shown) && !monthNamedIn(shown, []);
    return (
      isSmall &&
      (roleOf(part) === "button" || looksClickable(part)) &&
      isVisible(part) &&
      saysLittle &&
      !part.matches("select, input")
    );
  };
  const all = [...root.querySelectorAll("*")].filter(isArrow);
  const arrows = all.filter((part) => !all.some((outer) => outer !== part && outer.contains(part)));
  const textOf = (/** @type {Element} */ part) => visibleText(part, 20);
  const wordless = arrows.filter((part) => !isWorded(textOf(part)) && !/[×✕✖]/.test(textOf(part)));
  const inOrder = (wordless.length > 1 ? wordless : arrows).sort((one, other) => rectOf(one).left - rectOf(other).left);
  // Of three, the one that stands between two others goes to today, and a first one opens the list of years.
  const isBetween = inOrder.length === 3 && rectOf(inOrder[0]).left < rectOf(root).left + 40;
  const paired = inOrder.length === 3 ? inOrder.toSpliced(isBetween ? 1 : 0, 1) : inOrder;
  return getComputedStyle(root).direction === "rtl" ? paired.reverse() : paired;
}
