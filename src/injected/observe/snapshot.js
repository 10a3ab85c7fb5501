// Choosing what to walk, and handing the lines to the service, which joins frames and applies the exact budget.

import { describeFrame, FRAMES, handleOf, isFrame } from "../dom/frames.js";
import { styleOf } from "../dom/properties.js";
import { queryDeep } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { clip, squeeze } from "../pure/text.js";
import { frontDialog, layersAt } from "../semantics/dialog.js";
import { isVisible } from "../semantics/visibility.js";
import { exportContainers } from "./containers.js";
import { exportLines } from "./line.js";
import { walkPage } from "./walk.js";

/** @import {Dialog} from "../semantics/dialog.js" */
/** @import {Mark, Line} from "./line.js" */

/** The marks of the last few observations, which their cursors point into. @type {Map<number, Mark[]>} */
const marksByObservation = new Map();
/** @type {WeakSet<Element>} */
const askedAboutShadow = new WeakSet();

const HIT_TEST_MILLIS = 25;
const SAMPLES = "0.5 0.5,0.04 0.94,0.5 0.97,0.5 0.03,0.96 0.94,0.04 0.5,0.96 0.5,0.5 0.85,0.92 0.08,0.04 0.03".split(
  ",",
);

/** What is on screen and the elements around it. These are walked even if a parent's box lies elsewhere. @param {number} deadline */
function onScreen(deadline) {
  /** @type {Set<Node>} */
  const pinned = new Set([document.documentElement, document.body]);
  // The first two have been asked already, in looking for a dialog.
  for (const [index, shares] of SAMPLES.entries())
    for (const node of index < 2 || performance.now() < deadline ? layersAt(shares) : []) pinned.add(node);
  return pinned;
}

/** How far a budget's worth reaches if a small page's text is spread evenly. Measuring a large one would cost more than it saves. @param {number} budget */
function likelyMargin(budget) {
  if (!document.body || document.getElementsByTagName("*")[4000]) return innerHeight;
  const density = document.body.textContent.length / (document.scrollingElement?.scrollHeight ?? 1);
  return Math.min(Math.max(innerHeight, budget / (density || 1) / (scrollY > innerHeight ? 2 : 1)), 1e6);
}

/** Widens the band until it holds a budget's worth, or the whole page. @param {number} budget @param {Dialog | null} dialog @param {number} deadline That of the hit tests. */
function walkOutward(budget, dialog, deadline) {
  // Of the page behind a modal dialog, a person sees no more than a screen.
  if (dialog?.isModal)
    return walkPage({ top: 0, bottom: innerHeight, limit: budget * 2, pinned: onScreen(deadline) }, dialog);
  const whole = (document.scrollingElement?.scrollHeight ?? 0) <= innerHeight * 4;
  const pinned = whole ? new Set() : onScreen(deadline);
  for (let margin = whole ? innerHeight * 4 : likelyMargin(budget); ;) {
    const walk = walkPage(
      { top: -margin, bottom: innerHeight + margin, limit: budget * 2, pinned, from: undefined },
      dialog,
    );
    const size = walk.lines.reduce((sum, line) => sum + line.size, 1);
    if (size >= budget || margin === Infinity || !walk.lines.some((line) => line.gap)) return walk;
    if (!pinned.size) for (const node of onScreen(performance.now() + HIT_TEST_MILLIS)) pinned.add(node);
    margin = margin > 1e7 ? Infinity : margin * Math.min(12, Math.max(1.3, (1.15 * budget) / size));
  }
}

/** Turns the farthest lines into gaps, so that no refs are made for them. @param {Line[]} lines @param {number} budget */
function dropFarthest(lines, budget) {
  let room = budget;
  for (const line of lines.toSorted((one, other) => Math.abs(one.distance) - Math.abs(other.distance))) {
    if (room < 0) line.gap = true;
    else room -= line.size;
  }
  return lines.filter((line, index) => !line.gap || !lines[index - 1]?.gap);
}

/** Elements that may hold a closed shadow root written in HTML, which only the browser can find. @param {Element[]} boxes */
function possibleHosts(boxes) {
  const unexplained = (/** @type {Element} */ element) => {
    if (element.localName.includes("-")) return true;
    if (!/^(div|span|section|article|aside|header|footer|main|nav|p|body)$/.test(element.localName)) return false;
    const style = styleOf(element);
    const inner =
      element.getBoundingClientRect().height - parseFloat(style.paddingTop) - parseFloat(style.paddingBottom);
    const sized = String(element.computedStyleMap().get("height")) !== "auto" || style.position === "absolute";
    return inner > 8 && !sized && getComputedStyle(element, "::before").content === "none";
  };
  const fresh = boxes.filter((element) => !askedAboutShadow.has(element)).slice(0, 200);
  for (const element of fresh) askedAboutShadow.add(element);
  return fresh.filter(unexplained).slice(0, 24).map(handleOf);
}

/** @param {{id: number, budget: number, whole: boolean, from?: [number, number]}} options */
export function snapshot({ id, budget, whole, from }) {
  const start = from ? marksByObservation.get(from[0])?.[from[1]] : undefined;
  if (from && !start?.node.isConnected) {
    throw new Refusal("stale_cursor", "the page changed where this cursor points; observe again without it");
  }
  const deadline = performance.now() + HIT_TEST_MILLIS;
  const dialog = frontDialog();
  const walk = whole
    ? walkPage({ top: -Infinity, bottom: Infinity, limit: budget, pinned: new Set(), from: start }, dialog)
    : walkOutward(budget, dialog, deadline);
  const lines = whole ? walk.lines : dropFarthest(walk.lines, budget);
  marksByObservation.set(
    id,
    lines.map((line) => line.leadMark ?? line.mark),
  );
  for (const old of [...marksByObservation.keys()].slice(0, -16)) marksByObservation.delete(old);
  const numbered = new Map();
  return {
    url: location.href,
    title: clip(squeeze(document.title), 300),
    lines: exportLines(lines, numbered, dialog?.isModal ? "dialog" : "page"),
    containers: exportContainers(numbered, (element) => walk.isResumed(element)),
    hosts: possibleHosts(walk.emptyBoxes),
  };
}

/** The frames that a person could see in this document. */
export const visibleFrames = () => queryDeep(FRAMES).filter(isFrame).filter(isVisible).map(describeFrame);
