// Putting the parts that a walk meets into lines, and counting the room that they take.

import { columnAt } from "./containers.js";
import { APART, isControl } from "./line.js";

/** @import {Box} from "../dom/geometry.js" */
/** @import {Container} from "./containers.js" */
/** @import {Part, Mark, Lead, Line} from "./line.js" */

export const LINE_SIZE = 400;

/** The least that a link's address adds to its line. @param {Element} link */
function addressSize(link) {
  const written = link.getAttribute("href") ?? "#";
  return /^(#$|javascript:)/.test(written)
    ? 0
    : 5 + Math.min(100, written.replace(/^(https?:)?\/\/[^/]*|^[./]+/, "").length);
}

/** About how many characters a part will take. @param {Part} part */
function sizeOf(part) {
  if (typeof part === "string") return part.length;
  if ("note" in part) return part.note.length;
  if (!isControl(part)) return "image" in part ? part.image.length + 10 : 16;
  return (
    part.role.length + Math.min(part.readable.length, 120) + 14 + (part.role === "link" ? addressSize(part.element) : 0)
  );
}

export class LineWriter {
  /** @param {{top: number, bottom: number}} band @param {number} limit */
  constructor(band, limit) {
    this.band = band;
    /** Characters left before the walk stops. */
    this.room = limit;
    this.screen = innerHeight;
    /** @type {Line[]} */
    this.lines = [];
    /** @type {Line | null} */
    this.line = null;
    /** For the next line. @type {Lead | undefined} */
    this.lead = undefined;
    /** Where that lead's element begins. @type {Mark | undefined} */
    this.leadMark = undefined;
    /** @type {Container} */
    this.container = { role: "page", element: document.documentElement };
    /** Inside a row or a heading, blocks do not start new lines. */
    this.joined = 0;
    /** Added to each line's distance. */
    this.penalty = 0;
    this.stopped = false;
  }

  /** @param {Box} rect */
  distanceOf(rect) {
    return rect.bottom < 0 ? rect.bottom - this.penalty : Math.max(0, rect.top - this.screen) + this.penalty;
  }

  /** @param {Mark} mark @param {Box} rect @returns {Line} */
  open(mark, rect) {
    const distance = this.distanceOf(rect);
    if (!this.line) {
      const leadMark = this.lead && this.leadMark;
      this.openContainers(this.container, leadMark ?? mark, distance);
      this.line = {
        spans: [{ parts: [], words: "" }],
        lead: this.lead,
        container: this.container,
        size: this.lead ? 3 : 1,
        distance,
        mark,
        leadMark,
      };
      this.lead = undefined;
    } else if (Math.abs(distance) < Math.abs(this.line.distance)) this.line.distance = distance;
    return this.line;
  }

  /** A list's own line comes before its first, and is kept as long as any of them is. @param {Container} container @param {Mark} mark @param {number} distance */
  openContainers(container, mark, distance) {
    if (container.parent) this.openContainers(container.parent, mark, distance);
    const { head, headLine } = container;
    if (headLine && Math.abs(distance) < Math.abs(headLine.distance)) headLine.distance = distance;
    if (!head || headLine) return;
    container.headLine = { spans: [{ parts: [head], words: "" }], container, size: sizeOf(head), distance, mark };
    this.lines.push(container.headLine);
  }

  /** A dialog that begins with a heading or a row is marked on a line of its own. @param {Lead} lead @param {Mark} mark @param {Box} rect */
  setLead(lead, mark, rect) {
    if (typeof this.lead === "string" && this.lead.endsWith("dialog")) {
      this.open(mark, rect);
      this.endLine();
    }
    [this.lead, this.leadMark] = [lead, this.line ? undefined : mark];
  }

  /** The span that the next part of a line goes in. @param {Line} line */
  spanOf({ spans }) {
    if (spans[spans.length - 1].cell) spans.push({ parts: [], words: "" });
    return spans[spans.length - 1];
  }

  /** @param {Part} part @param {string} words @param {Mark} mark @param {Box} rect */
  add(part, words, mark, rect) {
    if (
      this.line &&
      this.line.size > LINE_SIZE * (this.joined ? 3 : 1) &&
      /[\s|]$/.test(this.spanOf(this.line).words || " ")
    )
      this.endLine();
    if (this.line && this.line.size > LINE_SIZE * 4) this.endLine();
    const line = this.open(mark, rect);
    const span = this.spanOf(line);
    span.parts.push(part);
    span.words += words;
    line.size += sizeOf(part);
  }

  space(words = " ") {
    const span = this.line?.spans[this.line.spans.length - 1];
    if (!span || span.cell) return;
    span.parts.push(" ");
    span.words += words;
  }

  isCellEmpty() {
    const span = this.line?.spans.at(-1);
    return !span || Boolean(span.cell) || span.parts.every((part) => part === " ");
  }

  /** @param {Mark} mark @param {Box} rect @param {number} rows How many it spans, or 0 for all that follow. */
  endCell(mark, rect, rows) {
    const line = this.open(mark, rect);
    this.spanOf(line).cell = {
      column: columnAt(rect, this.container),
      rows_below: rows === 1 ? undefined : (rows || 65_535) - 1,
    };
    line.size += 3;
  }

  endLine() {
    if (!this.line) return;
    this.lines.push(this.line);
    if (this.line.distance >= 0 || this.band.top === -Infinity) this.room -= this.line.size;
    this.line = null;
  }

  endBlock() {
    if (this.joined) this.space(APART);
    else this.endLine();
  }

  /** @param {Mark} mark @param {number} distance */
  leaveOut(mark, distance) {
    this.endLine();
    if (!this.lines.at(-1)?.gap)
      this.lines.push({ spans: [], container: this.container, size: 0, distance, mark, gap: true });
  }

  /** @param {Node} node @param {number} [offset] */
  outOfRoom(node, offset = 0) {
    if (this.room < 0 && !this.stopped && !this.line) {
      this.leaveOut({ node, offset }, 1);
      this.stopped = true;
    }
    return this.stopped;
  }
}
