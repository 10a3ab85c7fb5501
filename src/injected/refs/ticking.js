// Measuring which texts change by themselves. They are known by their place, so that a redraw loses nothing.

import { bridge } from "../dom/bridge.js";
import { changeListeners, changes } from "../dom/changes.js";
import { squeeze } from "../pure/text.js";
import { hasAmount, isStep, keepsTime, shapeOf } from "../pure/ticks.js";

/** @typedef {{count: number, at: number, repeats: boolean, keepsTime: boolean, steps: boolean}} Ticks */

const [MOST_TEXTS, MOST_PLACES] = [3000, 2000];
/** By place and shape. @type {Map<string, Ticks>} */
const ticks = new Map();
/** When each text last changed, for those that are changed where they stand. @type {WeakMap<Node, number>} */
const changedAt = new WeakMap();

/** @param {string} text */
const hasDigit = (text) => /\p{Nd}/u.test(text);

/** @param {Node} node */
const holderOf = (node) => (node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentElement);

/** @param {Node} node */
export const isDeclaredTime = (node) => Boolean(holderOf(node)?.closest("time, [datetime]"));

/** @param {Node} node @param {string} text */
function keyOf(node, text) {
  const parent = holderOf(node);
  return [parent?.localName, parent?.classList[0], parent?.closest("td")?.cellIndex, shapeOf(squeeze(text))].join();
}

/** @param {Iterable<Node>} nodes @param {Text[]} found */
function textsIn(nodes, found = []) {
  for (const node of nodes) {
    if (found.length > MOST_TEXTS) break;
    if (!(node instanceof Text)) textsIn(node.childNodes, found);
    else if (node.data.trim()) found.push(node);
  }
  return found;
}

/** @param {MutationRecord[]} records */
function measure(records) {
  const now = performance.now();
  const isDisturbed = changes.isActing || now - bridge.lastInput < 200;
  // While an action is under way, only what a timer wrote that very moment is surely not the action's doing.
  if (isDisturbed && now - bridge.lastTick > 2) return;
  /** @param {Node} node @param {string} was @param {string} is */
  const note = (node, was, is) => {
    if (was === is || !(hasDigit(is) || isDeclaredTime(node)) || is.length > 200 || !node.parentNode) return;
    const key = keyOf(node, is);
    const known = ticks.get(key) ?? { count: 0, at: NaN, repeats: false, keepsTime: false, steps: false };
    ticks.delete(key);
    ticks.set(key, known);
    if (ticks.size > MOST_PLACES) ticks.delete(ticks.keys().next().value ?? "");
    const since = changedAt.get(node.parentNode) ?? known.at;
    changedAt.set(node.parentNode, now);
    known.keepsTime ||= keepsTime(was, is, (now - since) / 1000);
    known.steps ||= isStep(was, is);
    // A framework draws a moment after its timer has run.
    known.repeats ||= now - bridge.lastTick < 50;
    if (!(now - known.at < 1)) Object.assign(known, { count: known.count + 1, at: now });
  };
  /** @type {Map<Node, {removed: Node[], added: Node[]}>} */
  const redraws = new Map();
  for (const { type, target, oldValue, removedNodes, addedNodes } of records.slice(0, MOST_TEXTS)) {
    // A framework keeps a number in a text node of its own, beside the words.
    const whole = target instanceof Text ? target.wholeText : "";
    if (type === "characterData" && target instanceof Text)
      note(
        target,
        whole.replace(target.data, () => oldValue ?? ""),
        whole,
      );
    if (type !== "childList") continue;
    const redraw = redraws.get(target) ?? { removed: [], added: [] };
    redraws.set(target, redraw);
    for (const node of removedNodes) redraw.removed.push(node);
    for (const node of addedNodes) redraw.added.push(node);
  }
  for (const { removed, added } of redraws.values()) {
    const [before, after] = removed.length && added.length ? [textsIn(removed), textsIn(added)] : [[], []];
    // Where words have changed too, the rows have moved or are other ones.
    const isSameView =
      before.length === after.length &&
      after.every(({ data }, index) => data === before[index].data || hasDigit(data) || after.length === 1);
    if (isSameView) after.forEach((node, index) => note(node, before[index].data, node.data));
  }
}
changeListeners.push(measure);

/** What has been measured of this text, if it changes by itself. @param {Node} node @param {string} text */
export function ticksOf(node, text) {
  const known = ticks.size && !hasAmount(text) && ticks.get(keyOf(node, text));
  return known && (known.repeats || known.count > 1) ? known : undefined;
}
