// Selectors. Whatever they match is given a ref, and is then acted on like any other ref.

import { ancestorsOf, isWithin, nearestAncestors, queryDeep } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { bestMatches, containsText, fold, setOf } from "../pure/text.js";
import { describe } from "../refs/description.js";
import { frontDialog } from "../semantics/dialog.js";
import { hiddenUntilHover } from "../semantics/hover.js";
import { NAMED_BY_CONTENT, nameOf } from "../semantics/names.js";
import { OPERABLE_ROLES, OTHER_ROLES, roleOf } from "../semantics/roles.js";
import { isVisible } from "../semantics/visibility.js";
import { shownLines, shownText, visibleText } from "../semantics/visible_text.js";
import { AREAS, listedName, listedRole } from "../widgets/control.js";
import { isOperable } from "../widgets/pressable.js";
import { surfaceOf } from "../widgets/surface.js";
import { controlsOf } from "./line.js";
import { linesByRecord } from "./record_list.js";
import { everyLine } from "./walk.js";

const TYPED = setOf("textbox searchbox spinbutton");

/** @param {Element} element */
export const awaitsHover = (element) =>
  !surfaceOf(element) && isOperable(element) && hiddenUntilHover(element) !== undefined;

/** Where the pointer happens to rest must not decide which row's button is meant. @param {Element[]} found */
export function reachable(found) {
  const [shown, waiting] = [found.filter(surfaceOf), found.filter(awaitsHover)];
  const kindOf = (/** @type {Element} */ element) =>
    [element, ...nearestAncestors(element, 2)].map((part) => `${part.localName} ${part.classList[0]}`).join();
  const kinds = new Set(waiting.map(kindOf));
  const lasting = waiting.length ? shown.filter((element) => !kinds.has(kindOf(element))) : shown;
  return lasting.length ? lasting : found.filter((element) => shown.includes(element) || waiting.includes(element));
}

/** By the name that the markup gives, or else by the one that is listed. @param {Element[]} elements @param {string} wanted */
function named(elements, wanted) {
  const declared = bestMatches(elements, (element) => nameOf(element, roleOf(element)), wanted);
  return declared.length
    ? declared
    : bestMatches(elements, (element) => listedName(element, listedRole(element)), wanted);
}

/** @param {string} wanted */
function withText(wanted) {
  const bare = fold(wanted)
    .replace(/^(["'])(.*)\1$/s, "$2")
    .replace(/\s/g, "");
  const textOf = (/** @type {Element} */ element) =>
    element instanceof HTMLInputElement ? element.value : visibleText(element, wanted.length + 2000);
  const candidates = queryDeep("body *, :host *").filter((element) => {
    const raw =
      element instanceof HTMLInputElement ? (roleOf(element) === "button" ? element.value : "") : element.textContent;
    return raw && raw.length < 20_000 && raw.toLowerCase().replace(/\s/g, "").includes(bare) && isVisible(element);
  });
  const matches = bestMatches(candidates, textOf, wanted);
  const parents = new Set(matches.flatMap(ancestorsOf));
  // The words on a button stand for the button.
  const owner = (/** @type {Element} */ element) =>
    [element, ...ancestorsOf(element)].find(
      (outer) => NAMED_BY_CONTENT.has(roleOf(outer)) && OPERABLE_ROLES.has(roleOf(outer)),
    ) ?? element;
  return [...new Set(matches.filter((element) => !parents.has(element)).map(owner))];
}

/** @param {string} path */
function atXPath(path) {
  const result = document.evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
  return nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? [])));
}

/** The parts of `a >> b` each look inside what the last one found, and `nth=0` picks among the visible. @param {string} selector */
export function matching(selector) {
  const parts =
    selector.match(/(?:"(?:[^"\\]|\\.)*"|(?! >> )[^])+/g)?.map((part) => part.replace(/^>> /, "").trim()) ?? [];
  try {
    return parts.reduce((found, part, index) => {
      const nth = /^nth=(-?\d+)$/.exec(part)?.[1];
      if (nth) return [reachable(found).at(Number(nth)) ?? []].flat();
      const outer = new Set(found);
      return matchingPart(part).filter(
        (element) =>
          !index ||
          ancestorsOf(element).some((parent) => outer.has(parent)) ||
          (outer.has(element) && part.startsWith("text=")),
      );
    }, /** @type {Element[]} */ ([]));
  } catch (error) {
    throw error instanceof DOMException
      ? new Refusal("invalid_selector", `${JSON.stringify(selector)} is not a valid selector`)
      : error;
  }
}

/** CSS, with `:has-text("…")` at its end or before a descendant. @param {string} css @returns {Element[]} */
function matchingCss(css) {
  const [, head, , words, tail] = /^(.*?):has-text\((["'])(.*?)\2\)(.*)$/s.exec(css) ?? [];
  if (head === undefined) return queryDeep(css);
  const holders = queryDeep(/(^|\s)$/.test(head) ? `${head}*` : head).filter((element) =>
    containsText(element.textContent, words),
  );
  return [
    ...new Set(
      holders.flatMap((holder) =>
        /^[\s>]/.test(tail) ? [...holder.querySelectorAll(`:scope${tail}`)] : holder.matches(`*${tail}`) ? holder : [],
      ),
    ),
  ];
}

/** The controls that an observation lists. @param {(role: string) => boolean} isWanted */
export const listedControls = (isWanted) =>
  everyLine()
    .flatMap(controlsOf)
    .flatMap(({ element, role }) => (isWanted(role) ? element : []));

/** By its markup or as it is listed. Any record counts as a row and as a list item. @param {string} written */
export function withRole(written) {
  const role = written === "img" ? "image" : written;
  const records = /^(row|listitem)$/.test(role) ? [...linesByRecord().keys()].map(({ element }) => element) : undefined;
  const declared = queryDeep("*").filter((element) => roleOf(element) === role);
  if (role === "dialog") return [...declared, frontDialog()?.element ?? []].flat();
  if (!records) return [...declared, ...listedControls((listed) => listed === role)];
  return role === "row" && declared.some(isVisible) ? declared : records;
}

/** Where no element declares the role and name, what is listed so, or else any control of that name. @param {string} role @param {string} name */
function listedAs(role, name) {
  if (role === "dialog")
    return withRole(role).filter((dialog) => isVisible(dialog) && containsText(shownText(dialog), name));
  if (!/^(row|listitem)$/.test(role)) {
    const own = named(
      listedControls((listed) => listed === role),
      name,
    );
    const mayStandIn = role === "clickable" || OPERABLE_ROLES.has(role);
    const isAlike = (/** @type {string} */ listed) => !AREAS.has(listed) && TYPED.has(listed) === TYPED.has(role);
    return own.length || !mayStandIn ? own : named(listedControls(isAlike), `"${name.replace(/^"(.*)"$/s, "$1")}"`);
  }
  const records = [...linesByRecord().keys()].map(({ element }) => element);
  const holding = records.filter((record) => containsText(shownText(record), name.replace(/^"(.*)"$/s, "$1")));
  const exact = holding.filter((record) => shownLines(record).some((line) => fold(line) === fold(name)));
  const found = exact.length ? exact : holding;
  return found.filter((record) => !found.some((inner) => inner !== record && isWithin(inner, record)));
}

/** @param {string} word */
const isRole = (word) => OPERABLE_ROLES.has(word) || OTHER_ROLES.has(word) || word === "clickable";

/** @param {string} selector @returns {Element[]} */
function matchingPart(selector) {
  const [, form = "", rest = ""] = /^\s*([a-z]+)\s*=(.*)$/is.exec(selector) ?? [];
  const kind = form.toLowerCase();
  const shown = (/** @type {Element[]} */ elements) =>
    elements.filter((element) => surfaceOf(element) || element.matches("[type=file]") || awaitsHover(element));
  if (kind === "css") return matchingCss(rest);
  if (kind === "xpath") return atXPath(rest);
  if (kind === "text") return withText(rest);
  if (kind === "role") {
    const [, role = "", name] = /^\s*(\w+)\s*(?:\[name=(.*?)i?\])?\s*$/s.exec(rest) ?? [];
    if (isRole(role)) return name ? matchingPart(`${role}=${name}`) : [...new Set(withRole(role))];
  }
  if (kind === "placeholder")
    return bestMatches(shown(queryDeep("[placeholder]")), (field) => field.getAttribute("placeholder") ?? "", rest);
  if (kind === "label") {
    const declared = named(shown(queryDeep("input, select, textarea, [aria-label], [aria-labelledby]")), rest);
    return declared.length
      ? declared
      : named(
          listedControls((role) => !AREAS.has(role) && role !== "link"),
          rest,
        );
  }
  if (isRole(kind)) {
    const [role, all] = [kind === "img" ? "image" : kind, queryDeep("*")];
    const declared = named(shown(all.filter((element) => roleOf(element) === role)), rest);
    return declared.length && role !== "row" ? declared : [...new Set(listedAs(role, rest))];
  }
  if (kind === "role") throw new Refusal("invalid_selector", `${JSON.stringify(rest)} is not a role`);
  if (kind)
    throw new Refusal(
      "invalid_selector",
      `"${form}" is not a role, nor one of css, xpath, text, label and placeholder`,
    );
  return /^\s*\(*\/\//.test(selector) ? atXPath(selector) : matchingCss(selector);
}

/** @param {{selector: string}} options */
export function locate({ selector }) {
  const found = matching(selector);
  const reached = reachable(found);
  // Of several, those that a dialog covers cannot be meant.
  const dialog = reached.length > 1 ? frontDialog() : null;
  const inFront = dialog ? reached.filter((element) => isWithin(element, dialog.element)) : [];
  const visible = inFront.length ? inFront : reached;
  const listed = visible.length ? visible : found;
  return {
    visible: visible.length,
    hidden: found.length - visible.length,
    elements: listed.slice(0, 8).map((element) => describe(element)),
  };
}
