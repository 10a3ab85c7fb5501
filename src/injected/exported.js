// What an exported Playwright script runs in the page.

import { forget } from "./dom/cache.js";
import { surveyList, surveyRead } from "./lists/survey.js";
import { controlsByLocator } from "./observe/locators.js";
import { elementsOf } from "./observe/query.js";
import { statement, wordsIn } from "./pure/statement.js";
import { holdsWords } from "./pure/text.js";
import { applyRules } from "./rules/apply.js";
import { scrollForRows } from "./rules/load_rows.js";
import { pagerOf } from "./rules/paging.js";
import { hiddenUntilHover } from "./semantics/hover.js";
import { isDisabled } from "./semantics/states.js";
import { shownIn } from "./semantics/visibility.js";
import { shownLines, shownText } from "./semantics/visible_text.js";
import { checkedOf } from "./widgets/control.js";
import { surfaceOf } from "./widgets/surface.js";

/** @import {KnownList} from "./lists/survey.js" */
/** @import {Rule} from "./pure/rule_value.js" */

/** @typedef {Parameters<typeof controlsByLocator>[0]} Locator */

/** The selector engine is another copy of this code, so the way to the next page is kept on the page's window. */
const shared = /** @type {{errandNext?: Element}} */ (/** @type {unknown} */ (window));

/** @param {Locator} wanted */
function located(wanted) {
  forget();
  const elements = controlsByLocator(wanted).map(({ element }) => element);
  const address = (/** @type {Element} */ link) => (link instanceof HTMLAnchorElement && link.href) || link;
  return elements.filter((one, index) => !index || address(one) !== address(elements[index - 1]));
}

/** Playwright does not hover a row to reach its button. @param {Element} element */
function revealed(element) {
  const hidden = surfaceOf(element) ? undefined : hiddenUntilHover(element);
  if (hidden instanceof HTMLElement) hidden.style.cssText += "visibility: visible; opacity: 1; display: revert";
  return element;
}

const headings = () => shownIn(document, "h1, h2, h3, h4, h5, h6, [role=heading]").map(shownText);

/** Its numbers may differ, unless it was there before the action. @param {string} wanted */
const hasHeading = (wanted) =>
  headings().some(
    (found) =>
      found === wanted ||
      (wordsIn(found) === wordsIn(wanted) &&
        !(/\d/.test(found) && sessionStorage.errandHeadings?.includes(`\n${found}\n`))),
  );

const selectorEngine = {
  /** @param {unknown} _ @param {string} selector */
  queryAll(_, selector) {
    if (origin !== "null" && window === top) sessionStorage.errandHeadings = `\n${headings().join("\n")}\n`;
    return selector === "next" ? [shared.errandNext ?? []].flat() : located(JSON.parse(selector)).map(revealed);
  },
  /** @param {unknown} root @param {string} selector */
  query: (root, selector) => selectorEngine.queryAll(root, selector)[0],
};

/** @param {{path?: string, heading?: string, text?: string, only_page_of?: string}} checkpoint */
function holds({ path, heading, text, only_page_of: items }) {
  if (items && pagerOf(shownIn(document, items))?.hasMore) throw new Error("the list goes on over more pages");
  const segments = (/** @type {string} */ whole) => whole.split("/").filter(Boolean);
  const lines = () => [
    ...shownLines(document.body),
    ...shownIn(document, "tr, [role=row], [role=alert]").map(shownText),
  ];
  const [real, pattern] = [segments(location.pathname), segments(path ?? location.pathname)];
  return (
    real.length === pattern.length &&
    pattern.every((segment, index) => segment === "*" || segment === real[index]) &&
    (!heading || hasHeading(heading)) &&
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

/** What the rules read before the last action. @type {string | null} */
let earlier = null;

/** @param {unknown} output @param {string} at @param {unknown} value */
function merged(output, at, value) {
  const keys = `output${at}`.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const [root, last] = [{ output }, keys.pop() ?? ""];
  const place = keys.reduce((/** @type {any} */ parent, key) => (parent[key] ??= {}), root);
  place[last] = Array.isArray(value) ? [...(place[last] ?? []), ...value] : value;
  return root.output;
}

/** Reads one page into the output, and says whether there is a next. @param {{read: Rule[], scroll?: boolean, single_page?: boolean, next_page?: Locator, lists?: KnownList[]}} step @param {{output: unknown, text?: string}} state */
async function read({ read: rules, scroll, single_page, next_page, lists }, state) {
  // A page may go on showing its earlier values for a while after it is asked for others.
  for (let waited = 0; earlier && reading(rules) === earlier && waited < 10_000; waited += 100)
    await new Promise((resolve) => setTimeout(resolve, 100));
  earlier = null;
  refuseErrorPage();
  let last = null;
  while (scroll && (last = await scrollForRows({ rules, last, patience: 3000 })));
  const text = document.body.innerText;
  const values = rules.length ? applyRules(rules).values : [[text]];
  const output = values.reduce((all, value, index) => merged(all, rules[index]?.at ?? "", value), state.output);
  if (!single_page && !next_page && !rules.some(({ list }) => list && !list.paged)) return { output, next: false };
  const { next, has_more, has_pager, stop } = surveyRead({ rules, surroundings: lists?.[0]?.surroundings });
  const ways = next ? elementsOf(next) : next_page && (has_more || !has_pager) ? located(next_page) : [];
  shared.errandNext = ways.find((way) => !isDisabled(way));
  if (!shared.errandNext && (has_more || (stop && !state.text)))
    throw new Error(stop ?? "the list goes on over pages that this script cannot reach");
  return { output, text, next: Boolean(shared.errandNext) };
}

/** The records of a code step's list. @param {KnownList[]} lists */
function list(lists) {
  const known = lists.filter(({ path }) => holds({ path }));
  const [{ records, list, next, has_more, stop }] = surveyList({ known });
  if (stop && !records.length && !sessionStorage.errandHasListed) throw new Error(stop);
  [shared.errandNext, sessionStorage.errandHasListed] = [next ? elementsOf(next)[0] : undefined, "yes"];
  const rows = records.map(({ cells, texts, urls, mark }) => ({
    ...{ text: texts.join(" · "), texts, url: urls[0] ?? null, urls, mark },
    ...Object.fromEntries(cells),
  }));
  return { records: rows, items: list?.items, next, has_more, text: document.body.innerText };
}

/** @param {{said: string[], alert: string}} options */
function checkAlert({ said, alert }) {
  if (statement(said.at(-1) ?? "") !== statement(alert)) throw new Error(`no alert said ${JSON.stringify(alert)}`);
}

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

const note = (/** @type {Rule[]} */ rules) => void (earlier = reading(rules));

export default { checkAlert, checkedOf, holds, list, meets, note, read, refuseErrorPage, selectorEngine };
