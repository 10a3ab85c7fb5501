// Which plain elements are controls of their own, though no role says so.

import { memoized, perNode } from "../dom/cache.js";
import { isFrame } from "../dom/frames.js";
import { rectOf } from "../dom/geometry.js";
import { attributeOf, cursorOf, isPainted, isRoot, tagOf } from "../dom/properties.js";
import { declaresPointer, pointsOnHover } from "../dom/stylesheets.js";
import { childrenOf, nearestAncestors, parentOf } from "../dom/tree.js";
import { isWorded } from "../pure/text.js";
import { showsOnHover } from "../semantics/hover.js";
import { isCard, isRecord } from "../semantics/records.js";
import { hasHandler, looksClickable, OPERABLE_ROLES, roleOf } from "../semantics/roles.js";
import { isDrawn, isVisible, NEVER_DRAWN, showsText } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";
import { boxAround } from "./combobox.js";
import { askedBelow, delegates, hasOwnKey, isPlot } from "./delegation.js";
import { surfaceOf } from "./surface.js";
import { toggleFace, toggleOf } from "./toggle.js";

const CONTROLS = "a, button, input, select, textarea, summary, iframe, [role], [onclick], [contenteditable]";

/** Asks nothing about what is inside the element, so that what is inside can ask this. @param {Element} element */
function mayBePressed(element) {
  const parent = parentOf(element);
  if (looksClickable(element)) return !delegates(element);
  if (!parent) return false;
  const isItem =
    delegates(parent) || (askedBelow(parent) !== "" && element.matches(askedBelow(parent))) || pointsOnHover(element);
  return isItem && (cursorOf(element) === "pointer" || !element.querySelector(CONTROLS));
}

/** Whether something inside a pressable area is for another purpose than the area. @param {Element} element @param {Element} parent */
function standsOut(element, parent) {
  if (/^(td|th|label)$/.test(tagOf(element)) || (element instanceof SVGElement && tagOf(element) !== "svg"))
    return false;
  const around = [parent, ...nearestAncestors(parent, 7)];
  const area = around.find(
    (outer) => OPERABLE_ROLES.has(roleOf(outer)) || tagOf(outer) === "label" || mayBePressed(outer),
  );
  if (!area || tagOf(area) === "label" || /^(button|link|option|tab|checkbox|radio|switch|menuitem)/.test(roleOf(area)))
    return false;
  const isOwn =
    tagOf(element) === "a" ||
    hasOwnKey(element, area) ||
    (toggleFace(element) ? !toggleOf(area) : declaresPointer(element));
  return (
    isOwn &&
    (visibleText(element, 200) !== visibleText(area, 200) ||
      (rectOf(element).width < rectOf(area).width / 2 && !visibleText(element, 1)))
  );
}

/** Whether a plain element does something of its own when it is pressed. @type {(element: Element) => boolean} */
export const isPressable = perNode((element) => {
  const parent = parentOf(element);
  // A grid listens on every cell, for its own selection.
  if (/^(gridcell|columnheader|rowheader)$/.test(attributeOf(element, "role") ?? "") && cursorOf(element) !== "pointer")
    return false;
  // One handle for resizing a column is enough, and its header has it.
  if (!element.firstChild && parent && roleOf(parent) === "row" && !roleOf(element) && rectOf(element).width <= 8)
    return false;
  if (looksClickable(element))
    return (
      !delegates(element) &&
      !(element instanceof HTMLTableElement && element.tBodies[0] && delegates(element.tBodies[0]))
    );
  if (!parent || isRoot(element) || (element instanceof HTMLLabelElement && element.control)) return false;
  if (isPlot(parent)) return element instanceof SVGGeometryElement;
  if (delegates(parent)) return cursorOf(element) === "pointer" || !holdsControls(element);
  if (
    tagOf(element) === "a" &&
    element.firstChild &&
    cursorOf(element) !== "pointer" &&
    nearestAncestors(element, 6).some((outer) => !isRoot(outer) && hasHandler(outer))
  )
    return !element.id && !attributeOf(element, "name") && !isInPressable(element, parent);
  if (cursorOf(element) === "pointer" && standsOut(element, parent)) return true;
  if (cursorOf(element) !== "pointer" && pointsOnHover(element)) return !isInPressable(element, parent);
  // A listener also asks about containers, to tell a press outside them.
  const asked = askedBelow(parent);
  return asked !== "" && element.matches(asked) && !holdsControls(element) && !isInPressable(element, parent);
});

/** Whether a control around the element shows nothing else. @param {Element} element @param {Element} parent */
const isInPressable = (element, parent) =>
  [parent, ...nearestAncestors(parent, 3)].some(
    (outer) =>
      (OPERABLE_ROLES.has(roleOf(outer)) || mayBePressed(outer) || tagOf(outer) === "label") &&
      (OPERABLE_ROLES.has(roleOf(outer)) || visibleText(outer, 200) === visibleText(element, 200)),
  );

/** @param {Element} element */
export const isOperable = (element) => OPERABLE_ROLES.has(roleOf(element)) || isPressable(element);

const MOST_ON_HOVER = 16;

/** The controls of a hidden element that hovering shows. A whole menu is left for an explicit hover. @type {(hidden: Element) => Element[]} */
export const hoverControlsIn = memoized((hidden) => {
  if (NEVER_DRAWN.has(tagOf(hidden)) || hidden.getElementsByTagName("*")[MOST_ON_HOVER * 8]) return [];
  const mayHold =
    cursorOf(hidden) === "pointer" || hasHandler(hidden) || hidden.matches(CONTROLS) || hidden.firstElementChild;
  if (!mayHold || hidden.matches("[role=tooltip]")) return [];
  /** @param {Element} element @returns {Element[]} */
  const within = (element) => {
    if (NEVER_DRAWN.has(tagOf(element)) || (element !== hidden && getComputedStyle(element).display === "none"))
      return [];
    // A hidden field is shown for editing, not by hovering.
    if (element.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=button], [type=submit])"))
      return [];
    const isOwn = OPERABLE_ROLES.has(roleOf(element)) || looksClickable(element) || tagOf(element) === "a";
    const inner = isOwn && OPERABLE_ROLES.has(roleOf(element)) ? [] : [...element.children].flatMap(within);
    if (inner.length) return inner;
    return isOwn ||
      (cursorOf(element) === "pointer" &&
        !(element instanceof SVGElement && tagOf(element) !== "svg") &&
        declaresPointer(element))
      ? [element]
      : [];
  };
  const controls = showsOnHover(hidden) ? within(hidden) : [];
  return controls.length <= MOST_ON_HOVER ? controls : [];
});

/** Whether something inside can be operated, now or on hover. A large element is assumed to hold some. @type {(element: Element) => boolean} */
export const holdsControls = memoized((element) => {
  let room = 150;
  /** @param {Element} parent @returns {boolean} */
  const holds = (parent) => {
    for (const node of childrenOf(parent)) {
      if (--room < 0) return true;
      if (!(node instanceof Element)) continue;
      if (!isDrawn(node) || (!isPainted(node) && !node.firstElementChild)) {
        if ((node.matches("input") && surfaceOf(node)) || hoverControlsIn(node).length) return true;
      } else if (isFrame(node) || isOperable(node) || holds(node)) return true;
    }
    return false;
  };
  return holds(element);
});

/** The first text in the element that belongs to no control inside it, or else to a heading. @type {(element: Element) => Text | null} */
export const titleOf = memoized((element) => {
  /** @type {{node: Text, isHeading: boolean}[]} */
  const texts = [];
  let room = 200;
  /** @param {Element} parent @param {boolean} isHeading */
  const visit = (parent, isHeading) => {
    for (const node of childrenOf(parent)) {
      if (--room < 0 || texts.length > 5) return;
      if (node instanceof Text && isWorded(node.data) && showsText(parent)) texts.push({ node, isHeading });
      else if (
        node instanceof Element &&
        isDrawn(node) &&
        !isOperable(node) &&
        !node.matches("label, [aria-hidden=true]")
      )
        visit(node, isHeading || roleOf(node) === "heading");
    }
  };
  visit(element, false);
  // Initials in an avatar come first, and name nothing.
  const isName = (/** @type {{node: Text}} */ { node }) => /[\p{L}\p{N}].{1,}[\p{L}\p{N}]|\p{Lo}/u.test(node.data);
  return (texts.find((text) => text.isHeading) ?? texts.find(isName) ?? texts[0])?.node ?? null;
});

/** Whether a listener on this container offers nothing beyond the controls in it. @param {Element} element @param {string} role */
export function onlyListens(element, role) {
  if (/dialog$|^(grid|treegrid|table|rowgroup|list|tabpanel|tablist|toolbar|main|application)$/.test(role)) return true;
  if (!holdsControls(element) || element.matches("[draggable=true]")) return false;
  const { width, height } = rectOf(element);
  if (width * height > (innerWidth * innerHeight) / 3 || tagOf(element) === "form") return true;
  const inner = [...element.querySelectorAll(CONTROLS)].filter(
    (control) => OPERABLE_ROLES.has(roleOf(control)) && isVisible(control),
  );
  if (inner.some((control) => boxAround(control)?.contains(element))) return true;
  if (cursorOf(element) !== "pointer" && role !== "row")
    return inner.length > 3 || (inner.length > 0 && !titleOf(element));
  if (role !== "row" && height < 50 && !titleOf(element) && !isCard(element) && !isRecord(element)) return true;
  return inner.length === 1 && visibleText(element, 200) === visibleText(inner[0].closest("label") ?? inner[0], 200);
}
