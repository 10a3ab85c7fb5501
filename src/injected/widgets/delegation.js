// Listeners that act for the elements inside their own.

import { bridge } from "../dom/bridge.js";
import { memoized, perNode } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { attributeOf, classesOf, cursorOf, dataNamesOf, tagOf } from "../dom/properties.js";
import { childrenOf, parentOf } from "../dom/tree.js";
import { apart } from "../pure/selectors.js";
import { isWorded } from "../pure/text.js";
import { givenName } from "../semantics/names.js";
import { isCard, isRecord } from "../semantics/records.js";
import { hasHandler, looksClickable, OPERABLE_ROLES, roleOf } from "../semantics/roles.js";
import { NEVER_DRAWN } from "../semantics/visibility.js";

const LISTS = "ul, ol, menu, table, tbody, [role=list], [role=tablist], [role=toolbar], [role=menu]";

/** The source of a node's click listeners, if they ask what was hit. @param {EventTarget} node */
const delegatingSource = (node) =>
  bridge.sources.get(node) ??
  (node instanceof Element ? attributeOf(node, "onclick")?.match(/.*target.*/s)?.[0] : undefined);

/** The selectors that a listener's source tests the pressed element against. @param {EventTarget} node */
const selectorsAskedBy = (node) =>
  [
    ...(delegatingSource(node)?.matchAll(
      /\.(?:closest|matches)\((["'`])((?:(?!\1)[^$\\\n])+)\1\)|\.classList\.contains\((["'])([\w-]+)\3\)/g,
    ) ?? []),
  ]
    .map((found) => found[2] ?? `.${found[4]}`)
    .flatMap(apart)
    .filter((selector) => CSS.supports(`selector(${selector})`));

/** @param {string[]} own @param {string} outer */
const anyOf = (own, outer) => (own.length ? `:is(${[...own, outer].join()})` : outer);
const askedOfAll = memoized((/** @type {Document} */ root) => anyOf([window, root].flatMap(selectorsAskedBy), ""));

/** One selector for all that the listeners above an element's children ask about. @type {(parent: Element) => string} */
export const askedBelow = perNode((parent) => {
  const outer = parentOf(parent);
  return anyOf(
    delegatingSource(parent) ? selectorsAskedBy(parent) : [],
    outer ? askedBelow(outer) : askedOfAll(document),
  );
});

/** @param {Element[]} items */
function areAlike(items) {
  const [first, second] = items;
  const shares = (/** @type {Element} */ item) =>
    classesOf(first).length && classesOf(item).length
      ? classesOf(first).some((name) => classesOf(item).includes(name))
      : classesOf(first).length + classesOf(item).length < 2;
  return second !== undefined && items.every((item) => tagOf(item) === tagOf(first) && shares(item));
}

/** Whether each child is a control of its own, and the container only listens for them. */
export const delegates = perNode((container) => {
  const listener = tagOf(container) === "tbody" && !looksClickable(container) ? container.parentElement : container;
  if (container.childElementCount < 2 || !listener || !looksClickable(listener) || container.childElementCount > 2000)
    return false;
  if (isRecord(container) || attributeOf(container, "draggable") === "true" || OPERABLE_ROLES.has(roleOf(container)))
    return false;
  const items = [...container.children].filter((child) => !NEVER_DRAWN.has(tagOf(child)));
  const hasOwnText = [...childrenOf(container)].some((node) => node instanceof Text && isWorded(node.data));
  if (hasOwnText || !areAlike(items) || /^(thead|tbody)$/.test(tagOf(items[0]))) return false;
  // The bars of a menu's icon are alike too.
  const isIcon = rectOf(container).width < 60 && rectOf(container).height < 60 && !container.textContent.trim();
  if (isIcon || (givenName(container) && !container.matches(LISTS))) return false;
  const isKeyed = dataNamesOf(items[0]).some(
    (name) =>
      attributeOf(container, name) === null &&
      new Set(items.map((item) => attributeOf(item, name))).size === items.length,
  );
  if (container.matches(LISTS) || isKeyed) return true;
  // The lines of a card are alike too, but cards come in rows of their own.
  const isClassed = items.every((item) => classesOf(item).length > 0);
  if (cursorOf(container) !== "pointer") return isClassed || delegatingSource(container) !== undefined;
  return !isCard(container) && (delegatingSource(container) !== undefined || (isClassed && items.length > 2));
});

/** A drawing that listens for its few shapes, which need not be alike. @param {Element} element */
export const isPlot = (element) =>
  tagOf(element) === "svg" && hasHandler(element) && element.childElementCount <= 50 && rectOf(element).height > 80;

/** Whether an attribute is on nothing but what can be pressed, and has values that come again. A name for tests or for styling is on other things too. */
const namesActions = memoized((/** @type {string} */ name) => {
  const holders = [...document.querySelectorAll(`[${CSS.escape(name)}]`)].slice(0, 200);
  const pressed = holders.filter((holder) => cursorOf(holder) === "pointer" || OPERABLE_ROLES.has(roleOf(holder)));
  return (
    pressed.length > holders.length * 0.9 &&
    new Set(holders.map((holder) => holder.getAttribute(name))).size < holders.length
  );
});

/** Whether a listener would tell the element from the area around it by an attribute. @param {Element} element @param {Element} area */
export const hasOwnKey = (element, area) =>
  dataNamesOf(element).some((name) => {
    const [own, outer] = [attributeOf(element, name) ?? "", attributeOf(area, name)];
    if (outer === null || outer === own || !/^(?!true$|false$)\D+$/.test(own)) return false;
    // Where most parts of a card have it, it only names the parts.
    const isRare = () => area.querySelectorAll(`[${CSS.escape(name)}]`).length * 3 <= area.querySelectorAll("*").length;
    return askedBelow(area).includes(`[${name}`) || (namesActions(name) && isRare());
  });
