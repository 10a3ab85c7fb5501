// The headings that an element stands under.

import { memoized } from "../dom/cache.js";
import { ancestorsOf, parentOf } from "../dom/tree.js";
import { shapeOf } from "../pure/ticks.js";
import { isRecord, twinsOf } from "../semantics/records.js";
import { isTransient } from "../semantics/transient.js";
import { isDisplayed } from "../semantics/visibility.js";
import { segmentsOf } from "./segments.js";
import { ticksOf } from "./ticking.js";

const HEADINGS = "h1, h2, h3, h4, h5, h6, legend, [role=heading]";
export const SET_APART =
  "nav, aside, [role=navigation], [role=complementary], [role=contentinfo], [role=banner], body > footer, body > header";

/** @param {Element} heading */
export const levelOf = (heading) =>
  Number(heading.ariaLevel ?? heading.localName.match(/^h(\d)$/)?.[1] ?? (heading.localName === "legend" ? 7 : 2));

/** The last headings in an element that could head what follows it. @type {(element: Element) => Element[]} */
const headingsIn = memoized((element) => {
  if (!element.matches(HEADINGS) && !element.firstElementChild) return [];
  if (element.matches(`${SET_APART}, dialog, [role=dialog]`)) return [];
  const all = element.matches(HEADINGS) ? [element] : [...element.querySelectorAll(HEADINGS)].slice(-8);
  return all.filter((heading) => {
    const path = ancestorsOf(heading);
    const inside = heading === element ? [] : path.slice(0, path.indexOf(element) + 1);
    const inCard = inside.some(
      (card) => isRecord(card) || twinsOf(card).some((twin) => twin.getElementsByTagName(heading.localName)[0]),
    );
    return isDisplayed(heading) && ![heading, ...inside].some(isTransient) && !inCard;
  });
});

/** A clock in a heading is left out. @param {Element} heading */
const headingText = (heading) =>
  segmentsOf(heading)
    .segments.map(({ node, text }) => (ticksOf(node, text)?.keepsTime ? shapeOf(text) : text))
    .join(" ");

/** The headings in force at an element, by level. @type {(element: Element) => Record<number, string>} */
export const outlineOf = memoized((element) => {
  const parent = parentOf(element);
  if (!parent || element.matches(`${SET_APART}, dialog, [role=dialog], [role=alertdialog]`)) return {};
  /** @type {Record<number, string>} */
  const outline = {};
  let deepest = Infinity;
  let sibling = element.previousElementSibling;
  // Rows are told apart by their own text, and are too many to search.
  for (
    let steps = isRecord(element) ? Infinity : 0;
    sibling && steps < 40 && deepest > 1;
    sibling = sibling.previousElementSibling, steps++
  ) {
    for (const heading of headingsIn(sibling).toReversed()) {
      if (levelOf(heading) < deepest) outline[(deepest = levelOf(heading))] = headingText(heading);
    }
  }
  const inherited = Object.entries(outlineOf(parent)).filter(([level]) => Number(level) < deepest);
  return { ...Object.fromEntries(inherited), ...outline };
});
