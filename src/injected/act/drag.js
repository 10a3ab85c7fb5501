// Whether a drag did anything.

import { isRoot } from "../dom/properties.js";
import { elementOf } from "../refs/refs.js";
import { isEditor, isTextField } from "../semantics/roles.js";
import { rawValue } from "../semantics/states.js";

/** @typedef {"taken" | "swallowed" | "refused"} Landing */
const dragging = {
  stop: new AbortController(),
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
  // One item of a list is dragged onto another to move it, so there a drop that is merely accepted is not enough.
  const reorders = source && destination && [source, destination].every((item) => item.closest("ul, ol, [role=list]"));
  let [dropped, targeted, travelled] = [false, false, false];
  // Many pages accept drops everywhere, only so that a stray file does not replace them.
  addEventListener(
    "dragover",
    (event) => {
      const path = event
        .composedPath()
        .filter((node) => node instanceof Element)
        .filter((node) => !isRoot(node));
      targeted = !path.length || path.some((node) => isEditor(node) || isTextField(node));
      for (const node of path)
        node.addEventListener("dragover", () => (targeted ||= event.defaultPrevented), { once: true, signal });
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
    // What the mouse alone drags can be judged only if it followed the mouse and came back.
    return changes.includes(true) || (native ? targeted && !reorders : !travelled) ? "taken" : "swallowed";
  };
}

export const beforeRelease = () => dragging.beforeRelease();

/** @param {{native: boolean}} options */
export function endDrag({ native }) {
  dragging.stop.abort();
  return dragging.landing(native);
}
