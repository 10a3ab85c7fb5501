// The lines that a walk gives, and their form on the way to the service.

import { describeFrame } from "../dom/frames.js";
import { clip } from "../pure/text.js";
import { describeAs } from "../refs/description.js";
import { refsOf } from "../refs/refs.js";
import { givenName, nameOf } from "../semantics/names.js";
import { SHOWN_NAME } from "../widgets/control.js";
import { numberOf } from "./containers.js";

/** @import {Container} from "./containers.js" */
/** @import {Box} from "../dom/geometry.js" */
/** @import {Described} from "../refs/description.js" */

/**
 * @typedef {object} Control
 * @property {Element} element
 * @property {string} role
 * @property {string} readable Its name, as far as a person could read one.
 * @property {string} plain The page's own words that it stands for.
 * @property {boolean} isOpen Whether its contents are written too.
 * @property {boolean} [isNamedByParts] Whether a name that its contents make is left to them.
 * @property {{node: Text, length: number}} [title] The text that it is written in place of.
 * @property {Text} [label] The text beside it that it is named by.
 * @property {boolean} [onHover]
 * @property {Box} [rect] Where it is drawn, if not in its own box.
 */

/**
 * @typedef {string | Control | {image: string} | {progress: string} | {note: string}} Part
 * @typedef {{node: Node, offset: number}} Mark Where a walk can resume.
 * @typedef {"row" | "alert" | "dialog" | "alertdialog" | {heading: number}} Lead What begins with a line.
 */

/**
 * @typedef {object} Span A cell of a row, or all of any other line.
 * @property {Part[]} parts
 * @property {string} words Its visible text alone.
 * @property {{column?: number, rows_below?: number}} [cell] Set once the cell has ended.
 */

/**
 * @typedef {object} Line
 * @property {Span[]} spans
 * @property {Lead} [lead]
 * @property {Container} [container] The innermost one around it.
 * @property {number} size About how many characters it will take.
 * @property {number} distance Pixels from the viewport; negative above it.
 * @property {Mark} mark
 * @property {Mark} [leadMark] Where a walk resumes instead, to find the lead again.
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

/** @param {Control} control @param {string} ref */
function exportControl(control, ref) {
  const described = describeAs(control, ref);
  const repeats =
    control.isNamedByParts &&
    !givenName(control.element) &&
    control.readable === nameOf(control.element, control.role) &&
    control.readable !== control.element.getAttribute("title");
  described.name =
    repeats && control.element.textContent.trim()
      ? ""
      : clip(described.name, control.isOpen && !control.title ? 60 : SHOWN_NAME);
  return described;
}

/** Joins runs of text. @param {Span} span @param {() => string} nextRef */
function exportSpan({ parts, words, cell }, nextRef) {
  /** @type {{text?: string, control?: Described, image?: string, progress?: string, note?: string}[]} */
  const exported = [];
  for (const part of parts) {
    const last = exported.at(-1);
    if (isControl(part)) exported.push({ control: exportControl(part, nextRef()) });
    else if (typeof part !== "string") exported.push(part);
    else if (last?.text === undefined) exported.push({ text: part });
    else last.text += part;
  }
  const isPlain = exported.length === 1 && exported[0].text === words;
  return { parts: exported, words: isPlain ? undefined : words, cell };
}

/** Gives each control its ref. All are known at once, so that a ref can pass to the one control that fits it. @param {Line[]} lines @param {Map<Container, number>} numbered @param {import("../refs/refs.js").Sight} sight */
export function exportLines(lines, numbered, sight) {
  const refs = refsOf(
    lines.flatMap((line) => (line.gap ? [] : controlsOf(line))),
    sight,
  );
  let given = 0;
  const nextRef = () => refs[given++];
  return lines.map((line, mark) => {
    const [distance, container] = [Math.round(line.distance), numberOf(line.container, numbered)];
    if (line.gap) return { distance, mark, container, gap: true };
    if (line.frame) return { distance, mark, container, frame: describeFrame(line.frame) };
    return { distance, mark, container, lead: line.lead, spans: line.spans.map((span) => exportSpan(span, nextRef)) };
  });
}
