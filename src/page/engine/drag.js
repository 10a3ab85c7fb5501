// Whether a native drag came to anything.

const dragging = { dropped: false, hasMoved: () => false };
const noteDrop = () => void (dragging.dropped = true);

/** @param {{ref?: string}} options The element to be dragged, if it is in this document. */
function watchDrag({ ref }) {
  const source = ref ? elementOf(ref) : null;
  const [parent, previous] = [source?.parentNode, source?.previousElementSibling];
  // Some lists reorder as the drag passes over them, and take no drop.
  const hasMoved = () => source?.parentNode !== parent || source?.previousElementSibling !== previous || source?.isConnected === false;
  Object.assign(dragging, { dropped: false, hasMoved });
  addEventListener("drop", noteDrop, { capture: true, once: true });
}

const wasDropped = () => dragging.dropped || dragging.hasMoved();
