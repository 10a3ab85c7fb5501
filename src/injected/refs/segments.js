// The lasting text of an element, in runs.

import { bridge } from "../dom/bridge.js";
import { memoized } from "../dom/cache.js";
import { attributeOf, tagOf } from "../dom/properties.js";
import { childrenOf } from "../dom/tree.js";
import { MOST_SEGMENTS } from "../pure/fingerprint_change.js";
import { clip, squeeze } from "../pure/text.js";
import { isEditor, isTextField } from "../semantics/roles.js";
import { isConcealed, rawValue } from "../semantics/states.js";
import { isTransient } from "../semantics/transient.js";
import { isDisplayed, NEVER_DRAWN } from "../semantics/visibility.js";

const GAP = "[\\s\\x1f]*";
const UNIT = "(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)";
export const TICKING = new RegExp(
  `\\b(?:(?:(?:\\d+(?:\\.\\d+)?|an?|a few)${GAP}${UNIT}${GAP})+(?:ago|left|remaining)|in${GAP}\\d+${GAP}${UNIT}|just now|` +
    `\\d+(?:\\.\\d+)?${GAP}(?:s|secs?|seconds?)|1\\d{12})\\b|\\d\\d?:\\d\\d:\\d\\d(?:\\.\\d+)?|` +
    `\\b(?:in|within|held for|left:?|remaining:?)${GAP}\\d\\d?:\\d\\d|\\d\\d?:\\d\\d${GAP}(?:left|remaining)|` +
    `\\d+ ?(?:秒|分钟?|時間|小时|초|분) ?[前전]|\\b(?:vor|il y a|hace|há) \\d+ (?:se[ckg]|min|st|h)\\w*`,
  "gi",
);

/** Whether the element's text can say what something means. */
const isLasting = memoized((element) => {
  if (NEVER_DRAWN.has(tagOf(element)) || tagOf(element) === "select") return false;
  if (!isDisplayed(element)) return false;
  // A wrapper that is styled as being in error still holds its field's label.
  return !isTransient(element) || element.querySelector("input, select, textarea, button") !== null;
});

/**
 * @typedef {object} Segment One run of text.
 * @property {Node} node
 * @property {string} text
 * @property {boolean} inButton
 */

/** The first runs of lasting text in `nodes`, and the values of fields that nobody typed. @param {Iterable<Node>} nodes */
export function readSegments(nodes) {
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
    if (!(node instanceof Element) || !isLasting(node)) return;
    if (isTextField(node) || isEditor(node)) {
      if (!bridge.edited.has(node) && !isConcealed(node) && rawValue(node))
        values.push(clip(rawValue(node) ?? "", 200));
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

export const segmentsOf = memoized((element) => readSegments(childrenOf(element)));

/** @param {Segment[]} segments */
export const withoutTimes = (segments) =>
  segments
    .map(({ text }) => text)
    .join("\x1f")
    .replace(TICKING, "⏱")
    .split("\x1f")
    .filter(Boolean);
