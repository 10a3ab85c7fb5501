// A list's pager, known by its structure: numbers that count up, a link that counts up, or `rel=next`.

import { squeeze } from "../pure/text.js";
import { isDisabled } from "../semantics/states.js";
import { isShown, shownIn } from "../semantics/visibility.js";
import { blocksBeside, CONTROLS, controlsIn } from "./beside.js";

/** @typedef {{root: Element, hasMore: boolean, next?: Element}} Pager `next` is left out where a click is not known to be safe. */

const numberIn = (/** @type {Element} */ element) => Number(/^\d{1,5}$/.exec(squeeze(element.textContent))?.[0]);

/** An address's path segments and its parameters that hold something. @param {{pathname: string, search: string}} url @returns {Map<string, string>} */
const partsOf = ({ pathname, search }) =>
  new Map(
    [
      ...pathname.split("/").map((segment, index) => /** @type {const} */ ([`/${index}`, segment])),
      ...new URLSearchParams(search),
    ].filter(([, value]) => value !== ""),
  );

/** @param {Element} control */
const isHere = (control) =>
  control instanceof HTMLAnchorElement &&
  !control.getAttribute("href")?.startsWith("#") &&
  control.search.length > 0 === location.search.length > 0 &&
  control.pathname === location.pathname &&
  [...partsOf(control)].every(([name, value]) => partsOf(location).get(name) === value);

/** The one of a pager's numbers that is the present page. @param {Element[]} marks */
function currentOf(marks) {
  const controls = marks.map((mark) => mark.closest(CONTROLS));
  const classes = marks.map((mark, index) => {
    const own = controls[index] ?? mark;
    return own.classList.length + (own.parentElement?.classList.length ?? 0);
  });
  /** @type {((control: Element | null, index: number) => unknown)[]} */
  const signs = [
    (_, index) => marks[index].closest("[aria-current]:not([aria-current=false]), [aria-selected=true]"),
    (control) => !control || isDisabled(control),
    (control) => control && isHere(control),
    (_, index) => classes[index] > Math.min(...classes),
  ];
  const only = signs
    .map((sign) => marks.filter((_, index) => sign(controls[index], index)))
    .find((some) => some.length === 1);
  return only?.[0] ?? (controls.every((control) => control instanceof HTMLAnchorElement) ? marks[0] : undefined);
}

/** @param {Element} root @returns {Pager | undefined} */
function numbered(root) {
  const isMark = (/** @type {Element} */ element) =>
    numberIn(element) > 0 && ![...element.children].some((child) => numberIn(child) > 0) && !element.matches("option");
  const marks = [...root.querySelectorAll("*")].slice(0, 300).filter(isMark).filter(isShown);
  const numbers = marks.map(numberIn);
  const tops = marks.map((mark) => mark.getBoundingClientRect().top);
  const countsUp = numbers.every((number, index) => !index || number > numbers[index - 1]);
  const isRun = numbers.some((number, index) => number === numbers[index - 1] + 1);
  if (!countsUp || !isRun || Math.max(...tops) - Math.min(...tops) > 20) return undefined;
  const current = currentOf(marks);
  if (!current) return { root, hasMore: true };
  const next = marks.find((mark) => numberIn(mark) === numberIn(current) + 1);
  return { root, hasMore: current !== marks.at(-1), next: next && (next.closest(CONTROLS) ?? next) };
}

/** Whether a link is this address with one number a page further. @param {Element} link @param {number} count The rows of a page. */
function countsUp(link, count) {
  if (!(link instanceof HTMLAnchorElement) || link.origin !== location.origin) return false;
  const [here, there] = [partsOf(location), partsOf(link)];
  const changed = [...new Set([...here.keys(), ...there.keys()])].filter((name) => here.get(name) !== there.get(name));
  // A path such as /page/2 gains a word with its number. One that only has another number is another record.
  const [name, other] = changed.filter(
    (name) => here.has(name) || !name.startsWith("/") || /^\d+$/.test(there.get(name) ?? ""),
  );
  if (!name || other) return false;
  if (name.startsWith("/") && !here.has(name) && changed.length < 2) return false;
  const step = Number(there.get(name)) - Number(here.get(name) ?? 0);
  return step === 1 || step === count || (step === 2 && !here.has(name));
}

/** @param {Element[]} rows @returns {Pager | undefined} */
export function pagerOf(rows) {
  const after = blocksBeside(rows, "nextSibling");
  const blocks = [...after, ...blocksBeside(rows, "previousSibling").slice(0, 1)];
  const footers = [...(rows[0]?.closest("table")?.querySelectorAll("tfoot") ?? [])].map((node) => ({
    node,
    lines: [],
  }));
  const [below, near] = [[...footers, ...after].flatMap(controlsIn), [...footers, ...blocks].flatMap(controlsIn)];
  for (const control of near.filter((control) => numberIn(control) > 0)) {
    for (
      let [root, depth] = [control.parentElement, 0];
      root && depth < 3;
      [root, depth] = [root.parentElement, depth + 1]
    ) {
      const pager = root.contains(rows[0]) ? undefined : numbered(root);
      if (pager) return pager;
    }
  }
  const usable = below.filter((control) => !isDisabled(control));
  const isNext = (/** @type {Element} */ link) =>
    link instanceof HTMLAnchorElement &&
    link.relList.contains("next") &&
    (link.pathname === location.pathname || /\d\/?$/.test(link.pathname));
  const counting = usable.filter((link) => numberIn(link) !== 1 && countsUp(link, rows.length));
  const next = usable.find(isNext) ?? (new Set(counting.map(String)).size === 1 ? counting[0] : undefined);
  if (next) return { root: next, hasMore: true, next };
  // Two buttons of which only the second can be pressed lead back and on.
  const [back, on, third] = after
    .slice(0, 1)
    .flatMap(controlsIn)
    .filter((control) => !control.closest("form[method=post]"));
  return on && !third && isDisabled(back) && !isDisabled(on)
    ? { root: after[0].node.parentElement ?? on, hasMore: true }
    : undefined;
}

/** Whether the page has anything that could be a pager, which is quicker to tell than where its list is. */
export const mayHavePager = () =>
  shownIn(document, "a[rel~=next], button:disabled, [aria-disabled=true]").length > 0 ||
  [...document.querySelectorAll(CONTROLS)].some(
    (control) =>
      numberIn(control) > 0 ||
      (control instanceof HTMLAnchorElement && /(=\d+(&|$))|\/\d+\/?$/.test(control.pathname + control.search)),
  );
