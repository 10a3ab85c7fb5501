// What a page's style sheets say that computed styles do not: how things would look in another state.

import { apart } from "../pure/selectors.js";
import { memoized } from "./cache.js";
import { tagOf } from "./properties.js";

/**
 * Kinds of rule. The first three are of what a `:hover` rule shows, by the property that it sets. `pointing` is of what
 * has a hand cursor of its own, `pointingOnHover` of what has one only under the pointer, and `generating` of what has
 * text written before or after it.
 */
const KINDS = /** @type {const} */ (["display", "visibility", "opacity", "pointing", "pointingOnHover", "generating"]);
const HIDING = /** @type {const} */ ([
  ["display", "none"],
  ["visibility", "hidden"],
  ["opacity", "0"],
]);
const HOVER = /(?<!\\):hover\b/g;

/**
 * @typedef {object} Declared
 * @property {Record<string, string[]>} selectors By kind of rule.
 * @property {Set<string>} compounds The runs of classes, such as `.tab.active`, that rules have for their subject.
 * @property {boolean} isPartial Whether a sheet of another site kept its rules from us.
 */

/** @param {string} selector @param {CSSStyleDeclaration} style @param {Declared} found */
function readRule(selector, style, { selectors, compounds }) {
  for (const [, run] of selector.matchAll(/(?:^|[ ,])((?:\.[\w-]+){1,2})(?=,|$)/g)) compounds.add(run);
  // An icon font's private characters say nothing.
  const generates =
    /::(before|after)/.test(selector) && /[^\s"\ue000-\uf8ff]/.test(style.content) && style.content !== "none";
  const points = style.cursor === "pointer";
  for (const one of generates || points || selector.includes(":hover") ? apart(selector) : []) {
    if (generates)
      selectors.generating.push(
        ...apart(one.replace(/(^|[ >+~])::(before|after).*/, "$1*").replace(/::(before|after).*/, "")),
      );
    if (one.includes("::")) continue;
    const [unhovered, isNegated] = [one.replace(HOVER, ":is(*)"), one.includes(":not(:hover")];
    if (points) selectors[unhovered === one ? "pointing" : "pointingOnHover"].push(unhovered);
    for (const [property, hiding] of unhovered === one ? [] : HIDING) {
      // Only what is faded can itself be hovered. What is hidden unless it is hovered matches its rule as it is.
      const canApply = style[property] && (property === "opacity" || !/:hover[^ >+~]*$/.test(one));
      if (canApply && (style[property] === hiding) === isNegated) selectors[property].push(isNegated ? one : unhovered);
    }
  }
}

/** @param {CSSRuleList} rules @param {string} outer The selector that they are nested in. @param {Declared} found */
function readRules(rules, outer, found) {
  for (const rule of rules) {
    if (rule instanceof CSSStyleRule) {
      const selector = outer ? rule.selectorText.replaceAll("&", () => `:is(${outer})`) : rule.selectorText;
      readRule(selector, rule.style, found);
      if (rule.cssRules.length) readRules(rule.cssRules, selector, found);
    } else if (rule instanceof CSSNestedDeclarations) readRule(outer, rule.style, found);
    else if (rule instanceof CSSImportRule) readSheet(rule.styleSheet, found);
    else if (rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches) continue;
    else if (rule instanceof CSSGroupingRule) readRules(rule.cssRules, outer, found);
  }
}

/** @param {CSSStyleSheet | null} sheet */
function rulesOf(sheet) {
  try {
    return sheet?.cssRules;
  } catch {
    return undefined;
  }
}

/** @param {CSSStyleSheet | null} sheet @param {Declared} found */
function readSheet(sheet, found) {
  const rules = rulesOf(sheet);
  if (rules) readRules(rules, "", found);
  else found.isPartial = true;
}

/** Each sheet is read again only when its number of rules has changed. @type {WeakMap<CSSStyleSheet, Declared & {length?: number}>} */
const readSheets = new WeakMap();

/** @param {CSSStyleSheet} sheet */
function declaredBy(sheet) {
  const length = rulesOf(sheet)?.length;
  let found = readSheets.get(sheet);
  if (!found || found.length !== length) {
    found = {
      selectors: Object.fromEntries(KINDS.map((kind) => [kind, []])),
      compounds: new Set(),
      isPartial: false,
      length,
    };
    readSheet(sheet, found);
    readSheets.set(sheet, found);
  }
  return found;
}

const declaredIn = memoized((/** @type {Node} */ node) => {
  const root = /** @type {Document} */ (node);
  const sheets = [...(root.styleSheets ?? []), ...(root.adoptedStyleSheets ?? [])];
  const all = sheets.filter((sheet) => !sheet.disabled).map(declaredBy);
  // Inside `:is`, a selector that cannot be parsed does not spoil the others.
  const any = Object.fromEntries(
    KINDS.map((kind) => [kind, `:is(${all.flatMap((found) => found.selectors[kind]).join()})`]),
  );
  return { all, any, isPartial: all.some((found) => found.isPartial) };
});

/** Whether hovering something would undo what this property does to hide the element. @param {Element} element @param {"display" | "visibility" | "opacity"} property */
export const hasHoverRule = (element, property) => element.matches(declaredIn(element.getRootNode()).any[property]);

/** Whether the element's hand cursor is its own, and not only inherited. @param {Element} element */
export const declaresPointer = (element) =>
  /** @type {HTMLElement} */ (element).style?.cursor === "pointer" ||
  element.matches(declaredIn(element.getRootNode()).any.pointing);

/** @param {Element} element */
export function pointsOnHover(element) {
  const { pointingOnHover } = declaredIn(document).any;
  return pointingOnHover !== ":is()" && element.matches(pointingOnHover);
}

/** @param {Element} element @param {string[]} classes */
export const hasRuleFor = (element, ...classes) =>
  declaredIn(element.getRootNode()).all.some((found) => found.compounds.has(`.${classes.join(".")}`));

/** @param {Element} element */
export const hasUnreadRules = (element) => declaredIn(element.getRootNode()).isPartial;

/** Asking for a generated box's style is slow, and few elements have a rule that could give one text. @param {Element} element */
export function mayHaveGeneratedText(element) {
  const { any, isPartial } = declaredIn(document);
  return (
    isPartial ||
    element.matches(any.generating) ||
    element.getRootNode() !== document ||
    tagOf(element).includes("-") ||
    element.slot !== ""
  );
}
