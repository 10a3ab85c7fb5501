// Finding a point where the pointer really reaches an element.

import { frameOrigin, handles } from "../dom/frames.js";
import { bringTo, encloses, rectOf, sameRect, textRect } from "../dom/geometry.js";
import { isRoot, styleOf } from "../dom/properties.js";
import { nextFrame } from "../dom/timing.js";
import { ancestorsOf, elementAt, isWithin, parentOf, shadowOf } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { entries } from "../refs/entries.js";
import { elementOf } from "../refs/refs.js";
import { boxAround, isIcon } from "../widgets/combobox.js";
import { areaBox } from "../semantics/image_maps.js";
import { inWords } from "../semantics/names.js";
import { hasHandler, isCombobox, isTextField, roleOf } from "../semantics/roles.js";
import { isDisabled } from "../semantics/states.js";
import { surfaceOf } from "../widgets/surface.js";
import { frontDialog } from "../semantics/dialog.js";
import { boxesOf, isVisible, TRANSPARENT } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";
import { codeEditorOf } from "../widgets/code_editor.js";
import { isPressable, titleOf } from "../widgets/pressable.js";

/** @import {Box} from "../dom/geometry.js" */
/** @import {Entry} from "../refs/entries.js" */

/** @typedef {{x: number, y: number}} Point */

/** Whether a press on `hit` operates `element`. @param {Element | null} hit @param {Element} element */
export function reaches(hit, element) {
  if (!hit) return false;
  const path = [hit, ...ancestorsOf(hit)];
  const end = path.findIndex(
    (node) => node === element || (node instanceof HTMLLabelElement && node.control === element),
  );
  if (end < 0) return isSlottedInto(hit, element) || decorates(hit, element) || leadsAlike(hit, element);
  // A press on a button inside a row is a press on the button.
  return (
    element instanceof HTMLLabelElement ||
    !path
      .slice(0, end)
      .some((inner) => inner.matches("a[href], button, input, select, [role=button]") && !isOnlyContent(inner, element))
  );
}

/** Whether `hit` is a placeholder, a shown choice or a slider's thumb, drawn over its own field. @param {Element} hit @param {Element} field */
function decorates(hit, field) {
  if (field.matches("[type=range]")) return hit === parentOf(field);
  const [box, editor] = [boxAround(field), codeEditorOf(field)];
  if (editor) return isWithin(hit, editor);
  if (box && isWithin(hit, box))
    return ![hit, ...ancestorsOf(hit)].some(
      (part) => isWithin(part, box) && part !== box && (isIcon(part) || roleOf(part) === "button"),
    );
  const wrapper =
    isTextField(field) &&
    ancestorsOf(field)
      .slice(0, 2)
      .find((outer) => isWithin(hit, outer));
  if (!wrapper || isWithin(field, hit) || isRoot(wrapper) || wrapper.querySelectorAll("input, textarea").length > 1)
    return false;
  const [over, under] = [rectOf(hit), rectOf(field)];
  const fits =
    over.left > under.left - 8 &&
    over.right < under.right + 8 &&
    over.top > under.top - 8 &&
    over.bottom < under.bottom + 8;
  const isInert = [hit, ...ancestorsOf(hit)].every(
    (layer) => isWithin(field, layer) || (!hasHandler(layer) && TRANSPARENT.test(styleOf(layer).backgroundColor)),
  );
  return fits && isInert && !hit.closest("a[href], button, [role=button], [aria-busy=true]");
}

/** A card's link is often stretched over its other links to the same place. @param {Element} hit @param {Element} link */
const leadsAlike = (hit, link) =>
  hit instanceof HTMLAnchorElement &&
  link instanceof HTMLAnchorElement &&
  /^https?:[^#]*$/.test(link.href) &&
  hit.href === link.href &&
  !hasHandler(link) &&
  !hasHandler(hit);

/** Text that is slotted into a component is hit-tested as its host. @param {Element} host @param {Element} element */
const isSlottedInto = (host, element) =>
  shadowOf(host) === element.getRootNode() &&
  [...element.querySelectorAll("slot")].some((slot) => slot.assignedNodes().some((node) => node instanceof Text));

/** @param {Element} inner @param {Element} outer */
const isOnlyContent = (inner, outer) =>
  visibleText(inner, 200) === visibleText(outer, 200) || roleOf(outer) === "combobox";

/** Points of the boxes that are in the viewport, the middle first. @param {Box[]} boxes @returns {Point[]} */
export function pointsIn(boxes) {
  return boxes.slice(0, 4).flatMap((rect) => {
    const [left, top] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
    const [width, height] = [Math.min(rect.right, innerWidth) - left, Math.min(rect.bottom, innerHeight) - top];
    if (width < 1 || height < 1) return [];
    const spots = [
      [0.5, 0.5],
      [0.2, 0.5],
      [0.8, 0.5],
      [0.5, 0.15],
      [0.5, 0.85],
      [0.05, 0.1],
      [0.95, 0.9],
      [0.08, 0.5],
      [0.92, 0.5],
    ];
    return spots.map(([across, down]) => ({ x: left + width * across, y: top + height * down }));
  });
}

/** @param {Element} element @param {Element} surface */
function reachablePoint(element, surface) {
  const points = pointsIn(element instanceof HTMLAreaElement ? [areaBox(element, surface)] : boxesOf(surface));
  // An item that holds its own sub-items is pressed on its title, and so is a row whose middle is taken.
  const title = surface.firstElementChild && titleOf(surface);
  const onTitle = title ? pointsIn([textRect(title)]).slice(0, 1) : [];
  points.splice(surface.querySelector("ul, [role=group], [role=menu]") ? 0 : 1, 0, ...onTitle);
  // The middle of a tag picker may be a chosen tag.
  const caret = isCombobox(element) && element.querySelector("input");
  if (caret && isVisible(caret) && encloses(rectOf(surface), rectOf(caret)))
    points.unshift(...pointsIn(boxesOf(caret)));
  // Something inside with a handler of its own, like a row's Delete, is kept clear of where that is possible.
  const isClear = (/** @type {Element} */ hit) => {
    const path = [hit, ...ancestorsOf(hit)];
    return !path
      .slice(0, Math.max(0, path.indexOf(element)))
      .some(
        (inner) => (isCombobox(element) && isIcon(inner)) || (isPressable(inner) && !isOnlyContent(inner, element)),
      );
  };
  /** @type {Point | undefined} */
  let crowded;
  for (const point of points) {
    const hit = elementAt(point.x, point.y);
    if (!hit || !reaches(hit, element)) continue;
    if (isClear(hit)) return point;
    crowded ??= point;
  }
  return crowded;
}

/** @param {Element} hit @param {Element} element */
export function covered(hit, element) {
  // The widest part of what is on top is the banner or dialog, which says more than one of its corners.
  const layer = [hit, ...ancestorsOf(hit)].filter((outer) => !isWithin(element, outer)).at(-1) ?? hit;
  const message = `${inWords(element)} is covered by ${inWords(layer === document.documentElement ? (frontDialog()?.element ?? layer) : layer)}; deal with that first`;
  return new Refusal("covered", message, true);
}

/** The element, once it is visible and, if `enabled`, not disabled. @param {string} ref @param {boolean} enabled */
export function operable(ref, enabled) {
  const element = elementOf(ref);
  const surface = surfaceOf(element);
  if (!surface) throw new Refusal("not_visible", `${inWords(element)} is not visible`, true);
  if (enabled && isDisabled(element)) throw new Refusal("disabled", `${inWords(element)} is disabled`, true);
  return { element, surface };
}

/** @param {{ref: string, enabled: boolean, attempt: number}} options @returns {Promise<Point & {scrolled: boolean}>} */
export async function aim({ ref, enabled, attempt }) {
  let { element, surface } = operable(ref, enabled);
  const entry = /** @type {Entry} */ (entries.get(ref));
  // The frame around this document may be what is out of sight, so later attempts always scroll.
  let scrolled = window !== top && attempt > 0;
  const places = /** @type {const} */ (["center", "end", "start"]);
  if (scrolled) bringTo(surface, places[(attempt - 1) % 3]);
  for (const block of places) {
    if (reachablePoint(element, surface)) break;
    bringTo(surface, block, "center");
    scrolled = true;
  }
  const rect = element.getBoundingClientRect();
  // An animation that has only just begun has moved nothing yet.
  if (scrolled || !sameRect(entry.rect, rect) || element.getAnimations().length) {
    await nextFrame();
    await nextFrame();
    entry.rect = undefined;
    // A page that redraws all the time has put a new node there.
    ({ element, surface } = operable(ref, enabled));
    if (!sameRect(rect, element.getBoundingClientRect()))
      throw new Refusal("not_stable", `${inWords(element)} keeps moving`, true);
    entry.rect = rect;
  }
  const labels = element instanceof HTMLInputElement ? [...(element.labels ?? [])].filter(isVisible) : [];
  const point = [surface, ...labels].map((place) => reachablePoint(element, place)).find(Boolean);
  if (point) return { ...point, scrolled };
  const [middle] = pointsIn(boxesOf(surface));
  const hit = middle && elementAt(middle.x, middle.y);
  if (!hit) throw new Refusal("not_visible", `${inWords(element)} cannot be scrolled into view`, true);
  if (isWithin(element, hit) && !frontDialog())
    throw new Refusal("covered", `${inWords(element)} does not take the pointer`, true);
  throw covered(hit, element);
}

/** Maps a point of a frame into this document, where the frame must be what is there. @param {Point & {handle: number}} options */
export function throughFrame({ handle, x, y }) {
  const frame = handles[handle]?.deref();
  if (!frame?.isConnected) throw new Refusal("stale_ref", "the element's frame is no longer on the page");
  const origin = frameOrigin(frame);
  const point = { x: origin.x + x * origin.scale, y: origin.y + y * origin.scale };
  const hit = elementAt(point.x, point.y);
  if (!hit) throw new Refusal("not_visible", "the element's frame cannot be scrolled into view", true);
  if (hit !== frame) throw covered(hit, frame);
  return point;
}
