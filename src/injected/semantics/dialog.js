// The dialog that is in front, whether or not it declares itself, and what it covers.

import { memoized } from "../dom/cache.js";
import { FRAMES } from "../dom/frames.js";
import { encloses, middleOf, plainBox, rectOf } from "../dom/geometry.js";
import { floats, isRoot, positionOf, styleOf } from "../dom/properties.js";
import { ancestorsOf, elementAt, isWithin, parentOf } from "../dom/tree.js";
import { isVisible } from "./visibility.js";
import { visibleText } from "./visible_text.js";

/** @typedef {{element: Element, isModal: boolean}} Dialog A modal one keeps a person from all the rest of the page. */

const MODAL = "dialog:modal, [aria-modal=true]";
const DECLARED = `${MODAL}, [role=dialog], [role=alertdialog]`;

/** What is at a share of the viewport's width and height, with its ancestors. A hit test is slow on a large page. */
export const layersAt = memoized((/** @type {string} */ shares) => {
  const [across, down] = shares.split(" ").map(Number);
  const hit = elementAt(across * innerWidth, down * innerHeight);
  return hit ? [hit, ...ancestorsOf(hit)] : [];
});

/** Whether a press on the part of the element that is on screen would reach it. @param {Element} element */
export function isOnTop(element) {
  const { left, top, right, bottom } = rectOf(element);
  const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
  const [width, height] = [Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y];
  if (width < 2 || height < 2) return undefined;
  const middle = middleOf(plainBox(new DOMRect(x, y, width, height)));
  const hit = elementAt(middle.x, middle.y);
  return hit !== null && isWithin(hit, element);
}

/** @param {Element} element */
const hasContent = (element) =>
  isVisible(element) &&
  (visibleText(element, 1) !== "" || element.matches(`${FRAMES}, :has(${FRAMES}, input, button)`));

/** What stands beside the layer, or beside an element around it. @param {Element} layer */
const neighboursOf = (layer) =>
  [layer, ...ancestorsOf(layer)]
    .flatMap((inner) => Array.prototype.slice.call(parentOf(inner)?.children ?? [], -40))
    .filter((other) => !isWithin(layer, other));

/** A layer over the whole viewport with the page under it. An app's own frame has nothing under it. */
function backdrop() {
  const screen = plainBox(new DOMRect(0, 0, innerWidth, innerHeight));
  const staysOnScreen = (/** @type {Element} */ layer) =>
    positionOf(layer) === "fixed" ||
    (positionOf(layer) === "absolute" && (document.scrollingElement?.scrollHeight ?? 0) <= innerHeight + 1);
  return layersAt("0.04 0.94").findLast(
    (outer) =>
      !isRoot(outer) &&
      staysOnScreen(outer) &&
      encloses(rectOf(outer), screen, 20) &&
      neighboursOf(outer).some((other) => hasContent(other) && isOnTop(other) === false && isUnder(other, outer)),
  );
}

/** @param {Element} element @param {Element} layer */
function isUnder(element, layer) {
  const { left, top } = rectOf(element);
  const hit = elementAt(Math.max(left, 0) + 1, Math.max(top, 0) + 1);
  // A fixed picture that the page is drawn over is a background.
  return (
    hit !== null &&
    isWithin(hit, layer) &&
    !(Number(styleOf(element).zIndex) < 0) &&
    !(floats(element) && styleOf(element).pointerEvents === "none")
  );
}

/** @returns {Dialog | null} */
export function frontDialog() {
  const layer = backdrop();
  const declared = layersAt("0.5 0.5").find((outer) => outer.matches(DECLARED));
  if (declared) return { element: declared, isModal: Boolean(layer) || declared.matches(":modal") };
  const panels = layer ? [layer, ...neighboursOf(layer).filter((other) => floats(other) && isOnTop(other))] : [];
  const area = (/** @type {Element} */ panel) => rectOf(panel).width * rectOf(panel).height;
  const [panel] = panels.filter(hasContent).sort((one, other) => area(other) - area(one));
  const modal =
    panel ??
    [...document.querySelectorAll(MODAL)].findLast((one) => hasContent(one) && styleOf(one).pointerEvents !== "none");
  if (!modal) return null;
  const inner = [...modal.querySelectorAll(DECLARED)].filter(isVisible);
  // `aria-modal` on a bar that leaves the page within reach is only a claim.
  const isModal = Boolean(layer) || modal.matches(":modal");
  return { element: inner.length === 1 && panel ? inner[0] : modal, isModal };
}
