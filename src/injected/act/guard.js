// Checking real input again as it arrives, and holding it back from the page if it would land elsewhere.

import { bridge } from "../dom/bridge.js";
import { changes, takeChanges } from "../dom/changes.js";
import { elementAt, focusedElement, isWithin, shadowOf } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { elementOf } from "../refs/refs.js";
import { inWords } from "../semantics/names.js";
import { isTextField } from "../semantics/roles.js";
import { covered, operable, reaches } from "./aim.js";
import { refuseIfAltered } from "./blur_check.js";

/** What became of the input that was guarded. @type {{arrived: boolean, refusal?: Refusal, isLost?: boolean, stop?: AbortController}} */
let verdict = { arrived: false };
let guardExpiry = 0;

/**
 * Lets input through only if `check` passes for its first event.
 * @param {(event: Event) => void} check
 * @param {() => boolean} [isAstray] Whether later keys would go to the page itself, which may take them for shortcuts.
 */
export function guardWith(check, isAstray) {
  const mine = /** @type {typeof verdict} */ (verdict = { arrived: false });
  bridge.listen();
  bridge.guard = (event) => {
    try {
      const isFirst = !mine.arrived;
      mine.arrived = true;
      if (isFirst) check(event);
      refuseIfAltered();
    } catch (error) {
      mine.refusal ??= error instanceof Refusal ? error : new Refusal("script_error", String(error));
    }
    if (!mine.refusal && !isAstray?.()) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  // If the service is interrupted before it lifts the guard, the page must not stay deaf.
  clearTimeout(guardExpiry);
  guardExpiry = setTimeout(() => (bridge.guard = null), 10_000);
}

/** With no ref, the press is meant for a frame inside this document, and none may land here. @param {{ref?: string}} options */
export function guardPointer({ ref }) {
  guardWith((event) => {
    if (!ref) throw new Refusal("not_stable", "the element's frame moved", true);
    const { element } = operable(ref, true);
    const hit = event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : null;
    // The event knows what it hit; only a closed shadow root hides the last part of the way.
    const target = /** @type {Element} */ (event.composedPath()[0]);
    if (!reaches(shadowOf(target) ? hit : target, element)) throw covered(target, element);
    if (event instanceof MouseEvent && event.button === 0) noticeLostClick(element);
  });
}

/** Leaving a field can redraw the page between press and release, and the browser then makes no click at all. @param {Element} element */
function noticeLostClick(element) {
  const [mine, stop] = [verdict, new AbortController()];
  const listening = { capture: true, signal: stop.signal };
  takeChanges();
  const before = changes.count;
  /** Whether the press itself had done nothing by the time that the field was left. @type {boolean | undefined} */
  let wasIdle;
  const onLeaving = () => (takeChanges(), (wasIdle ??= changes.count === before));
  const left = focusedElement();
  for (const type of left && isTextField(left) && bridge.edited.has(left) ? ["change", "blur"] : [])
    addEventListener(type, onLeaving, listening);
  addEventListener("pointerup", () => (mine.isLost = wasIdle && !element.isConnected), listening);
  addEventListener(
    "click",
    ({ target }) => (mine.isLost &&= target instanceof Element && target.textContent !== element.textContent),
    listening,
  );
  mine.stop = stop;
}

/** @param {{ref: string}} options */
export function guardKeys({ ref }) {
  guardWith(() => {
    const [element, focused] = [elementOf(ref), focusedElement()];
    if (!focused || !(isWithin(focused, element) || isWithin(element, focused))) {
      throw new Refusal("not_focusable", `${inWords(element)} lost the focus before anything was typed`);
    }
  });
}

/** Lifts the guard, and says whether the input arrived. Input that was held back is reported. */
export function liftGuard() {
  bridge.guard = null;
  const { arrived, refusal, isLost, stop } = verdict;
  verdict = { arrived: false };
  stop?.abort();
  if (refusal) throw refusal;
  if (isLost) throw new Refusal("not_stable", "the page was redrawn under the press", true);
  return arrived;
}
