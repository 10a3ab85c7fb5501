// What an exported Playwright script runs in the page.

import { statement, wordsIn } from "./pure/statement.js";
import { holdsWords, squeeze } from "./pure/text.js";
import { applyRules } from "./rules/apply.js";
import { scrollForRows } from "./rules/load_rows.js";
import { offersMoreRows } from "./rules/paging.js";
import { hiddenUntilHover } from "./semantics/hover.js";
import { shownIn } from "./semantics/visibility.js";
import { shownLines, shownText } from "./semantics/visible_text.js";
import { checkedOf, listedName, listedRole } from "./widgets/control.js";
import { isOperable } from "./widgets/pressable.js";
import { surfaceOf } from "./widgets/surface.js";

/** @import {Rule} from "./pure/rule_value.js" */

/** The same, among the elements that the service lists with this role and name though their markup gives none. @param {Element[]} elements @param {{role: string, name: string, row?: string, section?: string, hint?: string}} wanted */
function narrowAsListed(elements, wanted) {
  const isReachable = (/** @type {Element} */ element) => surfaceOf(element) ?? hiddenUntilHover(element);
  const listed = elements.filter(
    (element) =>
      isOperable(element) &&
      isReachable(element) &&
      listedRole(element) === wanted.role &&
      listedName(element, wanted.role) === wanted.name,
  );
  return narrow(listed, wanted).map((index) => elements.indexOf(listed[index]));
}

/** What to hover so that the element shows; null if it shows already. @param {Element} element */
const hoverHost = (element) => (surfaceOf(element) ? null : (hiddenUntilHover(element)?.parentElement ?? null));

/** The indexes of the candidates that are in this row and section. @param {Element[]} candidates @param {{row?: string, section?: string, hint?: string}} wanted */
function narrow(candidates, { row, section, hint }) {
  const headings = shownIn(document, "h1, h2, h3, h4, h5, h6, legend, [role=heading]");
  const fits = (/** @type {Element} */ element) => {
    let record = element;
    while (
      !record.matches("tr, li, article") &&
      record.parentElement &&
      !candidates.some((other) => other !== element && record.parentElement?.contains(other))
    ) {
      record = record.parentElement;
    }
    const texts = [record, ...record.querySelectorAll("*")]
      .flatMap((inner) => [...inner.childNodes])
      .map((node) => squeeze(node.textContent ?? ""));
    const above = headings.findLast(
      (heading) => heading.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING,
    );
    const hinted =
      !hint ||
      hint
        .replace(/ ?\S*…$/, "")
        .split(" ")
        .every((clue) => element.outerHTML.includes(clue));
    return hinted && (!row || texts.includes(row)) && (!section || (above && shownText(above) === section));
  };
  const address = (/** @type {Element} */ element) =>
    element instanceof HTMLAnchorElement && /^[^#]/.test(element.getAttribute("href") ?? "") ? element.href : element;
  const fitting = candidates.filter(fits);
  return fitting
    .filter((element, index) => fitting.findIndex((other) => address(other) === address(element)) === index)
    .map((element) => candidates.indexOf(element));
}

/** @param {{path?: string, heading?: string, text?: string}} checkpoint */
function holds({ path, heading, text }) {
  const segments = (/** @type {string} */ whole) => whole.split("/").filter(Boolean);
  const lines = () => [
    ...shownLines(document.body),
    ...shownIn(document, "tr, [role=row], [role=alert]").map(shownText),
  ];
  const [real, pattern] = [segments(location.pathname), segments(path ?? location.pathname)];
  return (
    real.length === pattern.length &&
    pattern.every((segment, index) => segment === "*" || segment === real[index]) &&
    (!heading ||
      shownIn(document, "h1, h2, h3, h4, h5, h6, [role=heading]").some(
        (found) => wordsIn(shownText(found)) === wordsIn(heading),
      )) &&
    (!text || lines().some((line) => statement(line) === statement(text.replace(/^alert: /, ""))))
  );
}

function refuseErrorPage() {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (load?.responseStatus >= 400) throw new Error(`${location.href} answered with status ${load.responseStatus}`);
}

/** What the rules read now, for telling later whether it has changed. @param {Rule[]} rules */
function reading(rules) {
  try {
    return JSON.stringify([location.href, applyRules(rules).values]);
  } catch {
    return null;
  }
}

/** @param {{said: string[], alert: string}} options */
const wasAlerted = ({ said, alert }) => said.some((message) => statement(message) === statement(alert));

/** @param {{url_contains?: string, url_matches?: string, text?: string, no_text?: string}} expect */
function meets({ url_contains: part, url_matches: pattern, text, no_text: noText }) {
  const shows = (/** @type {string} */ words, whole = false) => holdsWords(shownText(document.body), words, whole);
  return (
    location.href.includes(part ?? "") &&
    new RegExp(pattern ?? "").test(location.href) &&
    (!text || shows(text, true)) &&
    !(noText && shows(noText))
  );
}

export default {
  applyRules,
  holds,
  meets,
  narrow,
  offersMoreRows,
  checkedOf,
  hoverHost,
  narrowAsListed,
  reading,
  refuseErrorPage,
  scrollForRows,
  wasAlerted,
};
