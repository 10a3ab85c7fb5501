// The flat tree: the DOM as it is drawn, through shadow roots and slots.

import { squeeze } from "../pure/text.js";
import { bridge } from "./bridge.js";
import { perNode } from "./cache.js";

/** @param {Element} element */
export const shadowOf = (element) => element.shadowRoot ?? bridge.roots.get(element);

/** @type {(node: Node) => ArrayLike<Node> & Iterable<Node>} */
export const childrenOf = perNode((node) => {
  if (node instanceof HTMLSlotElement) {
    const assigned = node.assignedNodes();
    if (assigned.length) return assigned;
  }
  if (node instanceof HTMLDetailsElement && !node.open) {
    return [...node.children].filter((child) => child.localName === "summary").slice(0, 1);
  }
  const [holder, children] = [(node instanceof Element && shadowOf(node)) || node, /** @type {Node[]} */ ([])];
  for (let child = holder.firstChild; child; child = child.nextSibling) {
    // Most of a long list is skipped, so it is not copied.
    if (children.push(child) > 128) return holder.childNodes;
  }
  return children;
});

/** @type {(node: Node) => Element | null} */
export const parentOf = perNode((node) => {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll("slot");
  return (slots && [...slots].find((slot) => slot.assignedNodes().includes(node))) ?? parent;
});

/** @param {Node} node @returns {Element[]} Nearest first. */
export function ancestorsOf(node) {
  const found = [];
  for (let parent = parentOf(node); parent; parent = parentOf(parent)) found.push(parent);
  return found;
}

/** @param {Node} node @param {Node} container */
export const isWithin = (node, container) =>
  node === container || ancestorsOf(node).some((parent) => parent === container);

/**
 * The nodes below `root` in reading order.
 * @param {Node} root @param {(element: Element) => boolean} [enter] @returns {Generator<Node>}
 */
export function* descendants(root, enter = () => true) {
  const stack = [childrenOf(root)[Symbol.iterator]()];
  while (stack.length) {
    const { done, value: node } = stack[stack.length - 1].next();
    if (done) stack.pop();
    else if (!(node instanceof Element)) yield node;
    else if (enter(node)) {
      yield node;
      stack.push(childrenOf(node)[Symbol.iterator]());
    }
  }
}

/** @param {string} selector @param {Element | Document} [root] @returns {Element[]} Also those in shadow roots. */
export function queryDeep(selector, root = document) {
  const found = [];
  /** @type {ParentNode[]} */
  const scopes = [root];
  for (const scope of scopes) {
    for (const match of scope.querySelectorAll(selector)) found.push(match);
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
    for (let /** @type {Node | null} */ node = scope; node; node = walker.nextNode()) {
      const shadow = node instanceof Element && shadowOf(node);
      if (shadow) scopes.push(shadow);
    }
  }
  return found;
}

/** @param {Element} element @param {string} attribute @returns {Element[]} The elements that it names by id. */
export function referencedBy(element, attribute) {
  if (!element.hasAttribute(attribute)) return [];
  const root = /** @type {Document} */ (element.getRootNode());
  return squeeze(element.getAttribute(attribute))
    .split(" ")
    .flatMap((id) => (id && root.getElementById(id)) || []);
}

/** @param {number} x @param {number} y @returns {Element | null} */
export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let inner; element && (inner = shadowOf(element)?.elementFromPoint(x, y)) && inner !== element;) element = inner;
  return element;
}

/** The first `count` ancestors, without climbing to the root. @param {Node} node @param {number} count */
export function nearestAncestors(node, count) {
  const found = [];
  for (let parent = parentOf(node); parent && found.length < count; parent = parentOf(parent)) found.push(parent);
  return found;
}

/** The elements below `root`, or none if there are more than `most`. @param {Element} root @param {number} most */
export function fewElementsIn(root, most) {
  const found = [];
  for (const node of descendants(root)) if (node instanceof Element && found.push(node) > most) return [];
  return found;
}

/** @returns {Element | null} */
export function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner;
  return element;
}
