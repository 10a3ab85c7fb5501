// Whether what is dragged is over something that takes it.

import { isRoot } from "../dom/properties.js";

/**
 * Many pages accept drops everywhere, only so that a stray file does not replace them, so only what an element under
 * the pointer answers counts. Returns those elements.
 * @param {DragEvent} event A `dragover` on its way down. @param {AbortSignal} signal @param {() => void} onAccepted
 */
export function watchAcceptance(event, signal, onAccepted) {
  const path = event
    .composedPath()
    .filter((node) => node instanceof Element)
    .filter((node) => !isRoot(node));
  for (const node of path)
    node.addEventListener("dragover", () => event.defaultPrevented && onAccepted(), { once: true, signal });
  return path;
}
