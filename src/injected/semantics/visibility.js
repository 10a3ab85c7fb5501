// The one definition of what a person could see.

import { bridge, hasBridge } from "../dom/bridge.js";
import { memoized, perNode } from "../dom/cache.js";
import { rectOf, sameRect, textRect } from "../dom/geometry.js";
import {
  classesOf,
  dataNamesOf,
  displayOf,
  floats,
  isPainted,
  isRoot,
  positionOf,
  styleOf,
  tagOf,
} from "../dom/properties.js";
import { ancestorsOf, childrenOf, nearestAncestors, parentOf } from "../dom/tree.js";
import { setOf } from "../pure/text.js";
import { isTransient } from "./transient.js";

/** @import {Box} from "../dom/geometry.js" */

export const NEVER_DRAWN = setOf("script style template noscript head title meta link datalist desc defs metadata");
export const TRANSPARENT = /^rgba\(.*, 0(\.0[0-4]\d*)?\)$/;

/** Whether another element has one of its classes or data attributes, as the sections that slide in do. @param {Element} element */
const hasNamesake = (element) =>
  classesOf(element).some((name) => document.getElementsByClassName(name)[1]) ||
  dataNamesOf(element).some((name) => document.querySelectorAll(`[${CSS.escape(name)}]`).length > 1);

/** @param {Element} element @param {CSSStyleDeclaration} style @param {Box} rect */
function isAboutToFadeIn(element, style, rect) {
  // Content that appears as it is scrolled to is part of the page. The page watches it, or has set it off to slide in.
  const isAwaited = () =>
    !hasBridge ||
    [element, ...nearestAncestors(element, 2)].some((outer) => bridge.sightings.has(outer)) ||
    (style.transform !== "none" &&
      (bridge.scrolls.has(window) || bridge.scrolls.has(document)) &&
      hasNamesake(element));
  const awaitsScroll =
    rect.top >= innerHeight &&
    parseFloat(style.transitionDuration) > 0 &&
    !floats(element) &&
    !isTransient(element) &&
    // What waits in or after a form is its answer.
    !element.matches("form *, form ~ *") &&
    isAwaited();
  return awaitsScroll || element.getAnimations().some((animation) => animation.playState === "running");
}

/**
 * Whether nothing inside the element can be seen, for a reason other than `display`.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {Box} rect
 */
function hidesContent(element, style, rect) {
  // Shops hide the point of a price whose cents are raised. Without it, 49.99 would read as 4999.
  if (Number(style.opacity) < 0.05)
    return (
      !isAboutToFadeIn(element, style, rect) && !(element.childElementCount === 0 && /^[.,]$/.test(element.textContent))
    );
  if (displayOf(element) === "contents" || isRoot(element)) return false;
  if (rect.width <= 1 || rect.height <= 1) {
    if ((rect.width <= 1 && style.overflowX !== "visible") || (rect.height <= 1 && style.overflowY !== "visible")) {
      const escapes = element.childElementCount === 1 && styleOf(element.children[0]).position === "fixed";
      return !escapes && !element.querySelector("dialog[open], [role=dialog], [aria-modal=true]");
    }
    if (/^matrix\((0,|[^,]+, [^,]+, [^,]+, 0,)/.test(style.transform) || style.scale === "0") return true;
  }
  if (positionOf(element) !== "static") {
    if (/^rect\((0|1)px, (0|1)px, (0|1)px/.test(style.clip) || /^inset\((50|100)%|^circle\(0/.test(style.clipPath))
      return true;
    if (style.position === "fixed" && rect.width && (rect.left >= innerWidth || rect.top >= innerHeight)) return true;
    const slidAway =
      style.position === "fixed" && rect.width > 1 && rect.height > 1 && (rect.right <= 0 || rect.bottom <= 0);
    if (slidAway && !(element instanceof HTMLElement && element.offsetParent)) return true;
  }
  return (
    isPanelAside(element, rect) ||
    isPanelBeneath(element, style, rect) ||
    ((rect.right < 0 || rect.bottom < 0) && isBeyondReach(element, rect))
  );
}

/** Whether this is a slide or a wizard's step, waiting beside a window that cannot be scrolled to it. @param {Element} element @param {Box} rect */
function isPanelAside(element, rect) {
  if (rect.width < 100 || displayOf(element) === "inline") return false;
  for (
    let inner = element, outer = parentOf(inner), steps = 0;
    outer && steps < 3;
    inner = outer, outer = parentOf(outer), steps++
  ) {
    const around = rectOf(outer);
    // What is fixed, or placed against something farther out, is not clipped here.
    if (
      positionOf(inner) === "fixed" ||
      (positionOf(inner) === "absolute" && !outer.contains(/** @type {HTMLElement} */ (inner).offsetParent))
    )
      return false;
    if ((rect.left < around.right - 1 && rect.right > around.left + 1) || styleOf(outer).overflowX === "visible")
      continue;
    const isAlike = (/** @type {Element | null} */ other) =>
      other &&
      Math.abs(rectOf(other).width - rect.width) < 2 &&
      Math.abs(rectOf(other).left - rect.left) > rect.width - 2;
    // Narrower things are a row of cards or of columns, which are content however they are reached.
    const isPanel =
      rect.width > around.width * 0.6 && [element.previousElementSibling, element.nextElementSibling].some(isAlike);
    return (
      isPanel && /hidden|clip/.test(styleOf(outer).overflowX) && !isRoot(outer) && element.scrollWidth <= rect.width + 2
    );
  }
  return false;
}

/** Whether this is a slide that the current one was faded in over. @param {Element} element @param {CSSStyleDeclaration} style @param {Box} rect */
function isPanelBeneath(element, style, rect) {
  if (rect.width < 100 || displayOf(element) === "inline" || style.pointerEvents !== "none") return false;
  const isFilled = (/** @type {Element} */ layer) =>
    sameRect(rectOf(layer), rect) &&
    (tagOf(layer) === "img" ||
      styleOf(layer).backgroundImage !== "none" ||
      /^rgb\(/.test(styleOf(layer).backgroundColor));
  const isOver = (/** @type {Element} */ other) =>
    element.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING &&
    tagOf(other) === tagOf(element) &&
    (Number(styleOf(other).zIndex) || 0) >= (Number(style.zIndex) || 0) &&
    other.classList[0] === element.classList[0] &&
    sameRect(rectOf(other), rect) &&
    [other, ...other.children].some(isFilled) &&
    styleOf(other).pointerEvents !== "none" &&
    styleOf(other).opacity === "1" &&
    isPainted(other);
  return Array.prototype.slice.call(element.parentElement?.children ?? [], 0, 50).some(isOver);
}

/** Whether the element lies above or left of where any scrolling could go. @param {Element} element @param {Box} rect */
function isBeyondReach(element, rect) {
  let [right, bottom] = [rect.right, rect.bottom];
  const style = styleOf(element);
  if (style.position === "static" && !/^-/.test(style.marginLeft)) return false;
  for (const parent of ancestorsOf(element)) {
    right += parent.scrollLeft;
    bottom += parent.scrollTop;
  }
  return (
    (right < 0 && style.direction === "ltr") ||
    (bottom < 0 && rect.bottom + scrollY < -innerHeight * 2 && !isInScroller(element))
  );
}

/** @param {Element} element */
const isInScroller = (element) =>
  ancestorsOf(element).some((parent) => parent.scrollTop !== 0 && parent !== document.scrollingElement);

/** The colour that is surely behind the element's text, if one is. @type {(element: Element) => string | null} */
const backdropOf = memoized((element) => {
  const style = styleOf(element);
  if (style.backgroundImage !== "none") return null;
  if (
    positionOf(element) !== "static" &&
    ["::before", "::after"].some((layer) => getComputedStyle(element, layer).position === "absolute")
  )
    return null;
  const { backgroundColor } = style;
  if (backgroundColor !== "rgba(0, 0, 0, 0)") return backgroundColor;
  // Anything that is laid out over something else may be over a picture.
  const display = displayOf(element);
  if (
    positionOf(element) !== "static" ||
    display.includes("grid") ||
    (display !== "inline" && style.marginTop.startsWith("-"))
  )
    return null;
  const parent = parentOf(element);
  return parent ? backdropOf(parent) : style.colorScheme.includes("dark") ? null : "rgb(255, 255, 255)";
});

/** The nearest colour behind the element, which is quicker to find than whether it is surely there. @type {(element: Element) => string} */
const nearestColor = perNode((element) => {
  const [{ backgroundColor }, parent] = [styleOf(element), parentOf(element)];
  return backgroundColor !== "rgba(0, 0, 0, 0)"
    ? backgroundColor
    : parent
      ? nearestColor(parent)
      : "rgb(255, 255, 255)";
});

/** An indent moves the lines of a block, and so all that is inline in it. @type {(element: Element) => boolean} */
const isIndentedAway = perNode((element) => {
  const parent = displayOf(element) === "inline" && parentOf(element);
  return parent ? isIndentedAway(parent) : parseFloat(styleOf(element).textIndent) < -900;
});

/** Whether the element's own text is drawn legibly. */
export const showsText = perNode((element) => {
  const style = styleOf(element);
  if (!isPainted(element) || parseFloat(style.fontSize) < 3 || isIndentedAway(element)) return false;
  if (element instanceof SVGElement) return true;
  const color = style.webkitTextFillColor;
  if (!TRANSPARENT.test(color) && (color !== nearestColor(element) || color !== backdropOf(element))) return true;
  const painted = (/** @type {Element} */ inner) => styleOf(inner).backgroundClip === "text";
  return (
    style.textShadow !== "none" ||
    parseFloat(style.webkitTextStrokeWidth) > 0 ||
    [element, ...ancestorsOf(element)].some(painted)
  );
});

/** Whether a walk should go into the element. */
export const isDrawn = perNode((element) => {
  if (NEVER_DRAWN.has(tagOf(element))) return false;
  const [style, display] = [styleOf(element), displayOf(element)];
  if (display === "none" || (display !== "inline" && style.contentVisibility === "hidden")) return false;
  return tagOf(element) === "option" || !hidesContent(element, style, rectOf(element));
});

/** @type {(element: Element) => boolean} */
const isDrawnWithAncestors = perNode((element) => {
  const parent = parentOf(element);
  return isDrawn(element) && (!parent || isDrawnWithAncestors(parent));
});

/** The boxes that the element is drawn in; those of its contents if it has none. @param {Element} element @returns {Box[]} */
export function boxesOf(element) {
  const own = [...element.getClientRects()].filter((rect) => rect.width >= 1 && rect.height >= 1);
  if (own.length) return own;
  return [...childrenOf(element)].slice(0, 20).flatMap((child) => {
    return child instanceof Element ? boxesOf(child) : [textRect(child)].filter((rect) => rect.width >= 1);
  });
}

/** The first and cheapest of the three tests: neither `display` nor `visibility` hides the element. @param {Element} element */
export const isDisplayed = (element) =>
  element.checkVisibility({ visibilityProperty: true }) || (displayOf(element) === "contents" && isPainted(element));

/** The second: nor is it clipped, faded or moved away. It may be empty, as a list with no rows is. @param {Element} element */
export const isShown = (element) => isDisplayed(element) && isDrawnWithAncestors(element);

/** The third: it also takes up room. @param {Element} element */
export const isVisible = (element) => isShown(element) && boxesOf(element).length > 0;

/** @param {ParentNode} root @param {string} selector */
export const shownIn = (root, selector) => [...root.querySelectorAll(selector)].filter(isShown);
