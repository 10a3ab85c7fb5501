// The lasting text of an element, in runs.

import { bridge } from "../dom/bridge.js";
import { memoized } from "../dom/cache.js";
import { followChanges } from "../dom/changes.js";
import { rectOf } from "../dom/geometry.js";
import { attributeOf, isRoot, tagOf } from "../dom/properties.js";
import { hasHoverRule } from "../dom/stylesheets.js";
import { childrenOf, shadowOf } from "../dom/tree.js";
import { MOST_SEGMENTS } from "../pure/fingerprint_change.js";
import { clip, squeeze } from "../pure/text.js";
import { isEditor, isTextField } from "../semantics/roles.js";
import { isConcealed, rawValue } from "../semantics/states.js";
import { isTransient } from "../semantics/transient.js";
import { isDisplayed, NEVER_DRAWN } from "../semantics/visibility.js";
import { partsOfRow } from "../widgets/grid.js";

/** What has been typed into which field. A redraw puts it into a new node. @type {Set<string>} */
const typed = new Set();
/** @param {Element} field @param {string} value */
const typedKey = (field, value) =>
  JSON.stringify([
    ...["id", "name", "placeholder", "aria-label"].map((name) => field.getAttribute(name)),
    squeeze(value),
  ]);
/** @param {Element} field @param {string} value */
export const noteTyped = (field, value) => void typed.add(typedKey(field, value));

export const hoveredElements = memoized((/** @type {Document} */ root) => {
  const found = new Set();
  for (
    let /** @type {Element | undefined} */ at = root.documentElement;
    at?.matches(":hover");
    at = at.querySelector(":scope > :hover") ?? undefined
  )
    found.add(at);
  return found;
});

/** Whether the element's text can say what something means. */
const isLasting = memoized((element) => {
  if (NEVER_DRAWN.has(tagOf(element)) || tagOf(element) === "select") return false;
  if (!isDisplayed(element)) return false;
  // A live region may hold a field with its label.
  return !isTransient(element) || element.querySelector("input, select, textarea, button") !== null;
});

/**
 * @typedef {object} Segment One run of text.
 * @property {Node} node
 * @property {string} text
 * @property {boolean} inButton
 */

/** The first runs of lasting text in `nodes`, and the values of fields that nobody typed. @param {Iterable<Node>} nodes @param {Element} [holder] */
export function readSegments(nodes, holder) {
  // What the pointer brings up in a row is no part of it.
  const isHovered =
    holder !== undefined && !isRoot(holder) && hoveredElements(document).has(holder) && rectOf(holder).height < 200;
  /** @type {Segment[]} */
  const segments = [];
  /** @type {string[]} */
  const values = [];
  let budget = 400;
  /** @param {Node} node @param {boolean} inButton */
  const visit = (node, inButton) => {
    if (node instanceof Text) {
      const last = segments.at(-1);
      if (last && node.previousSibling instanceof Text && last.node.parentNode === node.parentNode)
        last.text += node.data.slice(0, 200);
      else if (node.data.trim()) segments.push({ node, text: node.data.slice(0, 400), inButton });
      return;
    }
    if (
      !(node instanceof Element) ||
      !isLasting(node) ||
      (isHovered && node.matches("a, button, :has(> a, > button)") && hasHoverRule(node, "display"))
    )
      return;
    const shadow = shadowOf(node);
    if (shadow) followChanges(shadow);
    if (isTextField(node) || isEditor(node)) {
      const value = !bridge.edited.has(node) && !isConcealed(node) && rawValue(node);
      if (value && !typed.has(typedKey(node, value))) values.push(clip(value, 200));
    } else if (node instanceof HTMLImageElement) {
      if (node.alt) segments.push({ node, text: node.alt, inButton });
    } else
      visitAll(
        childrenOf(node),
        inButton || tagOf(node) === "button" || /^(button|combobox|menuitem)$/.test(attributeOf(node, "role") ?? ""),
      );
  };
  /** @param {Iterable<Node>} children @param {boolean} inButton */
  const visitAll = (children, inButton) => {
    for (const child of children) {
      if (segments.length >= MOST_SEGMENTS || budget-- <= 0) return;
      visit(child, inButton);
    }
  };
  visitAll(nodes, false);
  for (const segment of segments) segment.text = squeeze(segment.text);
  return { segments, values };
}

export const segmentsOf = memoized((element) => readSegments(partsOfRow(element) ?? childrenOf(element), element));

/** @param {Segment[]} segments */
export const textsOf = (segments) => segments.map(({ text }) => text);
