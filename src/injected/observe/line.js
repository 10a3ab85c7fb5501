// The lines that a walk gives, and their form on the way to the service.

import { describeFrame } from "../dom/frames.js";
import { describe } from "../refs/refs.js";
import { numberOf } from "./containers.js";

/** @import {Container} from "./containers.js" */
/** @import {Described} from "../refs/refs.js" */

/**
 * @typedef {{element: Element, role: string, name: string, shown: string, plain: string}} Control
 * @typedef {string | Control | {image: string} | {progress: string} | {note: string}} Part
 * @typedef {{node: Node, offset: number}} Mark Where a walk can resume.
 * @typedef {"row" | "alert" | "dialog" | "alertdialog" | {heading: number}} Lead What begins with a line.
 */

/**
 * @typedef {object} Span A cell of a row, or all of any other line.
 * @property {Part[]} parts
 * @property {string} words Its visible text alone.
 * @property {{column?: number}} [cell] Set once the cell has ended.
 */

/**
 * @typedef {object} Line
 * @property {Span[]} spans
 * @property {Lead} [lead]
 * @property {Container} [container] The innermost one around it.
 * @property {number} size About how many characters it will take.
 * @property {number} distance Pixels from the viewport; negative above it.
 * @property {Mark} mark
 * @property {Element} [frame] The frame whose content goes here.
 * @property {boolean} [gap] Whether it stands for content that was left out.
 */

/** Parts two blocks within a span's words, so that 2 and 150 are not read as 2 150. */
export const APART = "\u2029";

/** @param {Part} part @returns {part is Control} */
export const isControl = (part) => typeof part !== "string" && "element" in part;

/** @param {Line} line */
export const controlsOf = (line) => line.spans.flatMap((span) => span.parts.filter(isControl));

/** @param {Line} line */
export const wordsOf = (line) => line.spans.map((span) => span.words).join(APART);

/** Joins runs of text, and gives each control its ref. @param {Span} span */
function exportSpan({ parts, words, cell }) {
  /** @type {{text?: string, control?: Described, image?: string, progress?: string, note?: string}[]} */
  const exported = [];
  for (const part of parts) {
    const last = exported.at(-1);
    if (isControl(part))
      exported.push({ control: Object.assign(describe(part.element, part.role, part.name), { name: part.shown }) });
    else if (typeof part !== "string") exported.push(part);
    else if (last?.text === undefined) exported.push({ text: part });
    else last.text += part;
  }
  const isPlain = exported.length === 1 && exported[0].text === words;
  return { parts: exported, words: isPlain ? undefined : words, cell };
}

/** @param {Line} line @param {number} mark @param {Map<Container, number>} numbered */
export function exportLine(line, mark, numbered) {
  const [distance, container] = [Math.round(line.distance), numberOf(line.container, numbered)];
  if (line.gap) return { distance, mark, container, gap: true };
  if (line.frame) return { distance, mark, container, frame: describeFrame(line.frame) };
  return { distance, mark, container, lead: line.lead, spans: line.spans.map(exportSpan) };
}
