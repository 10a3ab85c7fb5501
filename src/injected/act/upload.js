// Finding a file input, or else a place that takes dropped files.

import { handleOf } from "../dom/frames.js";
import { nextFrame, nextTask } from "../dom/timing.js";
import { nearestAncestors } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { elementOf } from "../refs/refs.js";
import { inWords } from "../semantics/names.js";
import { isDisabled } from "../semantics/states.js";
import { hearsDrops, isHeardAbove } from "../widgets/drop_zone.js";
import { isOperable } from "../widgets/pressable.js";
import { controlOf } from "./choice.js";
import { watchAcceptance } from "./drop_target.js";

/** The file input that the element is or stands for; null if it has to be clicked to open one. @param {{ref: string, count: number}} options */
export function fileInput({ ref, count }) {
  const element = controlOf(elementOf(ref));
  const inside = element.querySelectorAll("input[type=file]");
  const input = element.matches("input[type=file]") ? element : inside.length === 1 ? inside[0] : null;
  if (!(input instanceof HTMLInputElement)) return null;
  if (isDisabled(input)) throw new Refusal("disabled", `${inWords(input)} is disabled`);
  if (count > 1 && !input.multiple) throw new Refusal("invalid_value", `${inWords(input)} takes only one file`);
  return handleOf(input);
}

/** Whether files are to be dropped on the element before, or without, a click on it. @param {{ref: string}} options */
export function onlyTakesDrops({ ref }) {
  const element = elementOf(ref);
  const path = [element, ...nearestAncestors(element, 3)];
  return (
    !path.some(isOperable) &&
    !element.querySelector("button, a, label") &&
    (hearsDrops(element) || isHeardAbove(element))
  );
}

const dropping = { stop: new AbortController(), isWelcome: false, isTargeted: false, isDropped: false };

/** Watches how the page answers files that are dragged over it. */
export function watchDrop() {
  dropping.stop.abort();
  Object.assign(dropping, { stop: new AbortController(), isWelcome: false, isTargeted: false, isDropped: false });
  const { signal } = dropping.stop;
  addEventListener(
    "dragover",
    (event) => {
      watchAcceptance(event, signal, () => (dropping.isTargeted = true));
      setTimeout(() => (dropping.isWelcome ||= event.defaultPrevented));
    },
    { capture: true, signal },
  );
  addEventListener("drop", () => (dropping.isDropped = true), { capture: true, signal });
  // A file that nothing takes would be opened in place of the page.
  addEventListener("drop", (event) => event.preventDefault(), { signal });
}

export async function dropWelcome() {
  await nextFrame();
  await nextTask();
  return { welcome: dropping.isWelcome, targeted: dropping.isTargeted, dropped: dropping.isDropped };
}
