// Where a screenshot could show a secret. The service decides; no secret is sent into a frame to look for it.

import { boxOf, textRect } from "../dom/geometry.js";
import { displayOf } from "../dom/properties.js";
import { descendants, parentOf } from "../dom/tree.js";
import { isTextField } from "../semantics/roles.js";
import { NEVER_DRAWN } from "../semantics/visibility.js";

/** @import {Box} from "../dom/geometry.js" */

/** @type {WeakRef<Element>[]} */
export const secretFields = [];

/** @returns {{text: string | null, box: number[]}[]} A box with no text is always masked. */
export function textBoxes() {
  /** @type {{text: string | null, rect: Box}[]} */
  const found = secretFields
    .flatMap((field) => field.deref() ?? [])
    .map((field) => ({ text: null, rect: field.getBoundingClientRect() }));
  const mayShow = (/** @type {Element} */ element) =>
    !NEVER_DRAWN.has(element.localName) && displayOf(element) !== "none";
  /** Text is joined by block, so that a secret split over several tags is still found. @type {Map<Element, string>} */
  const blocks = new Map();
  for (const node of descendants(document.documentElement, mayShow)) {
    if (node instanceof Element && isTextField(node) && node.value)
      found.push({ text: node.value, rect: node.getBoundingClientRect() });
    if (!(node instanceof Text) || !node.data.trim()) continue;
    let block = parentOf(node);
    while (block && /^(inline|contents)$/.test(displayOf(block))) block = parentOf(block);
    if (block) blocks.set(block, (blocks.get(block) ?? "") + node.data);
  }
  for (const [block, text] of blocks) found.push({ text, rect: textRect(block) });
  return found.filter(({ rect }) => rect.width && rect.height).map(({ text, rect }) => ({ text, box: boxOf(rect) }));
}
