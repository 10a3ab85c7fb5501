// Whether a native drag did anything.

/** @type {{outcome: () => "taken" | "swallowed" | "refused", stop: AbortController}} */
const dragging = { outcome: () => "refused", stop: new AbortController() };

/** @param {{ref?: string}} options The element to be dragged, if it is in this document. */
function watchDrag({ ref }) {
  dragging.stop.abort();
  const { signal } = (dragging.stop = new AbortController());
  const source = ref ? elementOf(ref) : null;
  const placeOfSource = () => [source?.parentNode, source?.previousElementSibling, source?.isConnected, source instanceof HTMLElement && source.style.left + source.style.top];
  const start = placeOfSource();
  let [dropped, targeted, rewritten] = [false, false, false];
  const observer = new MutationObserver(() => (rewritten = true));
  signal.addEventListener("abort", () => observer.disconnect());
  // Many pages accept drops everywhere, only so that a stray file does not replace them.
  addEventListener("dragover", (event) => {
    const path = event.composedPath().filter((node) => node instanceof Element && !isRoot(node));
    targeted = !path.length || path.some((node) => /** @type {HTMLElement} */ (node).isContentEditable || isTextField(/** @type {Element} */ (node)));
    for (const node of path) node.addEventListener("dragover", () => (targeted ||= event.defaultPrevented), { once: true, signal });
  }, { capture: true, signal });
  addEventListener("drop", () => {
    dropped = true;
    observer.observe(document, { subtree: true, childList: true, characterData: true });
  }, { capture: true, signal });
  dragging.outcome = () => {
    // Some lists reorder as the drag passes over them, and take no drop.
    const hasMoved = placeOfSource().some((part, index) => part !== start[index]);
    return hasMoved || (dropped && (targeted || rewritten)) ? "taken" : dropped ? "swallowed" : "refused";
  };
}

function endDrag() {
  dragging.stop.abort();
  return dragging.outcome();
}
