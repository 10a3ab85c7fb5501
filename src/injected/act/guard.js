// Checking real input again as it arrives, and holding it back from the page if it would land elsewhere.

import { bridge } from "../dom/bridge.js";
import { elementAt, focusedElement, isWithin, shadowOf } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { elementOf } from "../refs/refs.js";
import { inWords } from "../semantics/names.js";
import { covered, operable, reaches } from "./aim.js";
import { refuseIfAltered } from "./blur_check.js";

/** What became of the input that was guarded. @type {{arrived: boolean, refusal?: Refusal}} */
let verdict = { arrived: false };
let guardExpiry = 0;

/** Lets input through only if `check` passes for its first event. @param {(event: Event) => void} check */
export function guardWith(check) {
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
    if (!mine.refusal) return;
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
  });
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
  const { arrived, refusal } = verdict;
  verdict = { arrived: false };
  if (refusal) throw refusal;
  return arrived;
}
