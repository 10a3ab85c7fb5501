// Whether a drag did anything.

import { bringTo, middleOf, rectOf } from "../dom/geometry.js";
import { nextFrame } from "../dom/timing.js";
import { isWithin, shadowOf } from "../dom/tree.js";
import { elementOf } from "../refs/refs.js";
import { isEditor, isTextField } from "../semantics/roles.js";
import { rawValue } from "../semantics/states.js";
import { pointsIn } from "./aim.js";
import { watchAcceptance } from "./drop_target.js";

/** @typedef {"taken" | "swallowed" | "refused"} Landing */
const dragging = {
  stop: new AbortController(),
  source: /** @type {Element | null} */ (null),
  destination: /** @type {Element | null} */ (null),
  beforeRelease: () => {},
  landing: /** @type {(native: boolean) => Landing} */ (() => "refused"),
};

/** @param {{ref?: string, to?: string}} options The element to be dragged and its destination, if they are in this document. */
export function watchDrag({ ref, to }) {
  dragging.stop.abort();
  const { signal } = (dragging.stop = new AbortController());
  const [source, destination] = [ref, to].map((one) => (one ? elementOf(one) : null));
  const offset = () =>
    source instanceof HTMLElement ? [source.offsetLeft, source.offsetTop, source.style.transform].join() : "";
  const values = () => [...document.querySelectorAll("input, textarea, select")].map(rawValue).join("\n");
  const looks = () => ["class", "style", "src"].map((name) => destination?.getAttribute(name) ?? "").join();
  const state = () => [
    offset(),
    source?.parentNode,
    source?.previousElementSibling,
    document.documentElement.textContent,
    document.querySelectorAll("*").length,
    values(),
    looks(),
  ];
  const start = state();
  Object.assign(dragging, { source, destination });
  // One item of a list is dragged onto another to move it, so there a drop that is merely accepted is not enough.
  const reorders = source && destination && [source, destination].every((item) => item.closest("ul, ol, [role=list]"));
  let [dropped, targeted, travelled] = [false, false, false];
  addEventListener(
    "dragover",
    (event) => {
      const path = watchAcceptance(event, signal, () => (targeted = true));
      targeted = !path.length || path.some((node) => isEditor(node) || isTextField(node));
    },
    { capture: true, signal },
  );
  // A drag that is cut short is let go where it began, which must not count as a click.
  let [pressedAt, hasMoved] = ["", false];
  const placeOf = (/** @type {MouseEvent} */ event) => `${event.clientX} ${event.clientY}`;
  addEventListener("mousedown", (event) => (pressedAt ? dragging.stop.abort() : (pressedAt = placeOf(event))), {
    capture: true,
    signal,
  });
  addEventListener("mousemove", (event) => (hasMoved ||= event.buttons > 0), { capture: true, signal });
  addEventListener(
    "click",
    (event) => {
      if (!hasMoved || placeOf(event) !== pressedAt) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    },
    { capture: true, signal },
  );
  addEventListener("drop", () => (dropped = true), { capture: true, signal });
  dragging.beforeRelease = () => void (travelled = offset() !== start[0]);
  dragging.landing = (native) => {
    const changes = state().map((part, index) => part !== start[index]);
    // Some lists reorder as the drag passes over them, and take no drop.
    if (changes.slice(0, 3).includes(true)) return "taken";
    if (native && !dropped) return "refused";
    // What the mouse draws on a canvas, or moves to a bare point, leaves nothing to be judged by.
    const isUnjudged =
      !travelled && (!destination || [source, destination].some((one) => one?.matches("canvas, svg, svg *")));
    return changes.includes(true) || (native ? targeted && !reorders : isUnjudged) ? "taken" : "swallowed";
  };
}

/** What is being dragged may lie over the destination, so any layer at the point counts. @param {Element} destination */
function pointOn(destination) {
  const isThere = (/** @type {Element} */ hit) =>
    isWithin(hit, destination) || (shadowOf(hit) && isWithin(destination, hit));
  return pointsIn([rectOf(destination)])
    .slice(0, 5)
    .find(({ x, y }) => document.elementsFromPoint(x, y).some(isThere));
}

/** 0 if the destination is in sight, -1 if it lies above, and otherwise 1. */
export function wayToDestination() {
  const { destination, source } = dragging;
  if (!destination || pointOn(destination)) return 0;
  return rectOf(destination).top < (source ? rectOf(source).top : 0) ? -1 : 1;
}

/** Scrolls the destination into view if need be. */
export async function dropPoint() {
  const { destination } = dragging;
  if (!destination?.isConnected) return null;
  if (!pointOn(destination) || window !== top) {
    bringTo(destination, pointOn(destination) ? "nearest" : "center", "nearest");
    await nextFrame().then(nextFrame);
  }
  return pointOn(destination) ?? middleOf(rectOf(destination));
}

export const beforeRelease = () => dragging.beforeRelease();

/** @param {{native: boolean}} options */
export function endDrag({ native }) {
  dragging.stop.abort();
  return dragging.landing(native);
}
