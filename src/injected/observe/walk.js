// One pass over the part of the page that lies in a band around the viewport, giving lines in reading order.

import { memoized } from "../dom/cache.js";
import { isFrame, isOpaque } from "../dom/frames.js";
import { rectOf, ruler, scrolls } from "../dom/geometry.js";
import { displayOf, isPainted, styleOf, tagOf } from "../dom/properties.js";
import { ancestorsOf, childrenOf, isWithin, parentOf, shadowOf } from "../dom/tree.js";
import { clip } from "../pure/text.js";
import { levelOf } from "../refs/outline.js";
import { listedRole } from "../refs/refs.js";
import { areasOf } from "../semantics/image_maps.js";
import { LONGEST_NAME, nameOf } from "../semantics/names.js";
import { digitOfCounter, inReadingOrder, tickOf } from "../semantics/reading_order.js";
import { hasHandler, isEditor, looksClickable, OPERABLE_ROLES, roleOf } from "../semantics/roles.js";
import { surfaceOf } from "../semantics/surface.js";
import { boxesOf, isDrawn, NEVER_DRAWN, showsText } from "../semantics/visibility.js";
import { generatedAround, marksAround, visibleText } from "../semantics/visible_text.js";
import { addsNothing, CONTROLS, delegatedItems, holdsControls } from "./clickable.js";
import { columnAt, containerFor } from "./containers.js";
import { APART, isControl } from "./line.js";

/** @import {Box} from "../dom/geometry.js" */
/** @import {Container} from "./containers.js" */
/** @import {Part, Mark, Lead, Line} from "./line.js" */

const LINE_SIZE = 400;
const SHOWN_NAME = 120;
const STRIDE = 32;
const DEEPEST = 400;
const BEHIND_MODAL = 1e7;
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
  return part.role.length + part.shown.length + 14 + (part.role === "link" ? addressSize(part.element) : 0);
}

/** @param {Element} element @param {string} role @returns {Lead | undefined} */
function leadOf(element, role) {
  if (role === "heading") return { heading: Math.max(1, Math.min(levelOf(element) || 2, 6)) | 0 };
  if (role === "row")
    return !element.querySelector("table, iframe") && rectOf(element).height < innerHeight ? role : undefined;
  return role === "alert" || role === "dialog" || role === "alertdialog" ? role : undefined;
}

const keepsBreaks = memoized((element) => styleOf(element).whiteSpaceCollapse !== "collapse");

// A band that proves too narrow is walked again.
const ownName = memoized((element) => nameOf(element, roleOf(element)));
const ownGenerated = memoized((element) => generatedAround(element) ?? null);
const hasControls = memoized(holdsControls);
const ownText = memoized((element) => visibleText(element, LONGEST_NAME));

export class Walk {
  /** @param {{top: number, bottom: number, limit: number, pinned: Set<Node>, from?: Mark}} options */
  constructor({ top, bottom, limit, pinned, from }) {
    this.band = { top, bottom };
    this.pinned = pinned;
    /** Characters left before the walk stops. */
    this.room = limit;
    this.screen = innerHeight;
    this.from = from;
    this.path = new Set(from ? [from.node, ...ancestorsOf(from.node)] : []);
    /** @type {Line[]} */
    this.lines = [];
    /** @type {Line | null} */
    this.line = null;
    /** For the next line. @type {Lead | undefined} */
    this.lead = undefined;
    /** @type {Container} */
    this.container = { role: "page", element: document.documentElement };
    /** Inside a row or a heading, blocks do not start new lines. */
    this.joined = 0;
    this.muted = 0;
    this.penalty = 0;
    this.stopped = false;
    /** @type {Set<Element>} */
    this.delegated = new Set();
    /** @type {Element[]} */
    this.emptyBoxes = [];
    /** @type {Element | null} */
    this.except = null;
  }

  /** @param {Box} rect */
  distanceOf(rect) {
    return rect.bottom < 0 ? rect.bottom - this.penalty : Math.max(0, rect.top - this.screen) + this.penalty;
  }

  /** @param {Mark} mark @param {Box} rect @returns {Line} */
  open(mark, rect) {
    const distance = this.distanceOf(rect);
    if (!this.line) {
      this.line = {
        spans: [{ parts: [], words: "" }],
        lead: this.lead,
        container: this.container,
        size: this.lead ? 3 : 1,
        distance,
        mark,
      };
      this.lead = undefined;
    } else if (Math.abs(distance) < Math.abs(this.line.distance)) this.line.distance = distance;
    return this.line;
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

  /** @param {Mark} mark @param {Box} rect */
  endCell(mark, rect) {
    const line = this.open(mark, rect);
    this.spanOf(line).cell = { column: columnAt(rect, this.container) };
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

  /** Which side of the band an element lies on: -1, 1, or 0 if it may reach into it. @param {Element} element @param {Box} rect */
  side(element, rect) {
    if (rect.top > this.band.bottom) return 1;
    return rect.height > 0 && rect.bottom < this.band.top && rect.top + element.scrollHeight < this.band.top ? -1 : 0;
  }

  /** @param {Text} node @param {Element} parent @param {Box} around The box of its parent. */
  text(node, parent, around) {
    const data = node.data;
    let offset = this.from?.node === node ? this.from.offset : 0;
    if (offset === 0 && !/\S/.test(data))
      return data.includes("\n") && keepsBreaks(parent) ? this.endBlock() : this.space();
    while (offset < data.length && !this.outOfRoom(node, offset)) {
      let piece = data.slice(offset, offset + LINE_SIZE);
      const lineEnd = piece.includes("\n") && keepsBreaks(parent) ? piece.indexOf("\n") + 1 : 0;
      if (lineEnd) piece = piece.slice(0, lineEnd);
      else if (offset + LINE_SIZE < data.length)
        piece = piece.match(/^[^]{100,}\s/)?.[0] ?? piece.replace(/[\ud800-\udbff]$/, "");
      // A short parent's box is close enough, and much cheaper than the text's own.
      let rect = around;
      if (!around.height || around.height > this.screen) {
        ruler.setStart(node, offset);
        ruler.setEnd(node, offset + piece.length);
        rect = ruler.getBoundingClientRect();
      }
      const mark = { node, offset };
      offset += piece.length;
      if (rect.top > this.band.bottom) return this.leaveOut(mark, 1);
      if (rect.height && rect.bottom < this.band.top) this.leaveOut(mark, -1);
      else if (piece.trim()) this.add(this.muted ? "" : piece, piece, mark, rect);
      if (lineEnd || offset < data.length) this.endBlock();
    }
  }

  /** @param {Element} parent @param {Box} rect @param {number} depth */
  children(parent, rect, depth) {
    const nodes = inReadingOrder(parent);
    const count = nodes.length;
    let index = this.path.has(parent)
      ? Math.max(
          0,
          Array.prototype.findIndex.call(nodes, (node) => this.path.has(node)),
        )
      : 0;
    /** @type {boolean | undefined} */
    let legible;
    const pinnedHere =
      count > STRIDE * 4 &&
      this.band.bottom < Infinity &&
      [...this.pinned].filter((node) => node.parentNode === parent);
    const pins = pinnedHere && pinnedHere.map((node) => Array.prototype.indexOf.call(nodes, node));
    for (; index < count && !this.outOfRoom(nodes[index]); index++) {
      const run = pins && index % STRIDE === 0 ? this.runOutside(nodes, index, pins) : 0;
      const node = nodes[index];
      if (run) index += run - 1;
      else if (node instanceof Element) this.element(node, depth + 1);
      else if (node instanceof Text && (legible ??= showsText(parent))) this.text(node, parent, rect);
    }
  }

  /**
   * How many siblings from `start` can be skipped, judging by the two ends of ever longer runs.
   * @param {ArrayLike<Node>} nodes @param {number} start @param {number[]} pins
   */
  runOutside(nodes, start, pins) {
    const sideOf = (/** @type {Node} */ node) => {
      const element = node instanceof Element ? node : /** @type {Text} */ (node).previousElementSibling;
      return element ? this.side(element, rectOf(element)) : 0;
    };
    const side = sideOf(nodes[start]);
    const end = Math.min(nodes.length, ...pins.filter((pin) => pin >= start));
    let length = 0;
    for (let tried = STRIDE; side && start + tried <= end && sideOf(nodes[start + tried - 1]) === side; tried *= 2)
      length = tried;
    if (length) this.leaveOut({ node: nodes[start], offset: 0 }, side);
    return length;
  }

  /** @param {Element} element @param {number} depth */
  element(element, depth) {
    if (element === this.except || NEVER_DRAWN.has(tagOf(element))) return;
    const [tag, rect, mark] = [tagOf(element), rectOf(element), { node: element, offset: 0 }];
    const side = this.pinned.has(element) ? 0 : this.side(element, rect);
    if (side || depth > DEEPEST) return this.leaveOut(mark, side);
    const [style, display] = [styleOf(element), displayOf(element)];
    if (!isDrawn(element)) return this.hiddenControls(element, display);
    if (tag === "br") return this.endBlock();
    const digit = display === "inline-block" && digitOfCounter(element);
    if (digit) return this.add(this.muted ? "" : digit, digit, mark, rect);
    const role = roleOf(element);
    const block = !/^(inline|contents|ruby|table-cell)/.test(display);
    const resumed = this.path.has(element) && this.from?.node !== element;
    if (block) this.endBlock();
    if (isFrame(element)) return this.frame(element, rect);
    const [lead, outer] = [leadOf(element, role), this.container];
    const isRow = lead === "row";
    const isCell = /^(cell|gridcell|columnheader|rowheader)$/.test(role) && this.joined > 0;
    if (lead && !this.joined && !resumed) this.lead = lead;
    if (block && !this.joined) this.container = containerFor(element, role, outer);
    const joins = Number(isRow || role === "heading");
    this.joined += joins;
    if (resumed || !isPainted(element) || this.control(element, role, style, rect)) {
      const mutes = Number(element instanceof HTMLLabelElement && this.isNameOfControl(element));
      if (((!childrenOf(element).length && rect.height > 0) || tag.includes("-")) && !shadowOf(element))
        this.emptyBoxes.push(element);
      this.muted += mutes;
      const [opening, closing] = display === "inline" && !resumed && !this.muted ? marksAround(element, style) : [];
      if (opening) this.add(opening, closing ? " " : opening, mark, rect);
      const [before, after] = (!resumed && !this.muted && ownGenerated(element)) || [];
      if (before) this.add(before, before, mark, rect);
      this.children(element, rect, depth);
      if (after && !this.stopped) this.add(after, after, mark, rect);
      if (closing && !this.stopped) this.add(closing, " ", mark, rect);
      this.muted -= mutes;
    }
    const tick = isCell && tickOf(element);
    if (tick) this.add(tick, " ", mark, rect);
    if (isCell && !this.stopped) this.endCell(mark, rect);
    this.joined -= joins;
    this.container = outer;
    if (lead) this.lead = undefined;
    if (block || isRow) this.endBlock();
    else if (display !== "inline" && display !== "contents") this.space(APART);
  }

  /** @param {HTMLLabelElement} label */
  isNameOfControl(label) {
    const { control } = label;
    const named = control && !control.ariaLabel && !control.hasAttribute("aria-labelledby") && surfaceOf(control);
    return (
      Boolean(named) &&
      (label.textContent ?? "").length - (label.querySelector("select")?.textContent?.length ?? 0) < SHOWN_NAME
    );
  }

  /** Lists inputs that are hidden behind something drawn in their place. @param {Element} element @param {string} display */
  hiddenControls(element, display) {
    const small = element.childElementCount <= 3 && display !== "none";
    for (const input of element.matches("input, select")
      ? [element]
      : small
        ? element.querySelectorAll(":scope > input")
        : []) {
      const surface = surfaceOf(input);
      const parent = parentOf(input);
      // A hidden file input is opened by some button, and can be given files directly.
      const drawn = surface ?? (input.matches("[type=file]") && parent);
      if (drawn && roleOf(input)) this.list(input, roleOf(input), drawn.getBoundingClientRect(), false);
    }
  }

  /** @param {Element} element @param {Box} rect */
  frame(element, rect) {
    if (!isPainted(element) || rect.width < 4 || rect.height < 4) return;
    this.endLine();
    this.open({ node: element, offset: 0 }, rect).frame = element;
    this.endLine();
  }

  /**
   * Lists the element if it can be operated, and says whether its children are still to be walked.
   * @param {Element} element @param {string} role @param {CSSStyleDeclaration} style @param {Box} rect
   */
  control(element, role, style, rect) {
    if (OPERABLE_ROLES.has(role)) {
      if ((rect.width < 1 || rect.height < 1) && !surfaceOf(element)) return true;
      if (element.matches("input, textarea, canvas") || isEditor(element)) return this.list(element, role, rect, false);
      if (element instanceof HTMLSelectElement) return this.list(element, role, rect, role === "listbox");
      return this.list(
        element,
        role,
        rect,
        role === "listbox" || (element.firstElementChild !== null && hasControls(element)),
      );
    }
    if (displayOf(element) !== "inline" && style.overflow !== "visible" && scrolls(element, style))
      this.list(element, "scrollable", rect, true);
    else if (this.delegated.has(element) || looksClickable(element)) {
      const items = hasHandler(element) ? delegatedItems(element) : [];
      for (const item of items) if (!hasControls(item)) this.delegated.add(item);
      const nested = hasControls(element);
      // A wrapper around much of the page listens on behalf of what is in it.
      const wrapper =
        nested &&
        (rect.width * rect.height > (innerWidth * innerHeight) / 3 ||
          (style.cursor === "auto" && element.querySelectorAll(CONTROLS).length > 3));
      if (!items.length && !wrapper && !(nested && addsNothing(element, role)) && boxesOf(element).length)
        return this.list(element, role || "clickable", rect, nested || role === "row");
    }
    if (role === "image" && rect.width > 1) {
      const name = clip(nameOf(element, role), SHOWN_NAME);
      if (name) this.add({ image: name }, ` ${name} `, { node: element, offset: 0 }, rect);
      for (const area of areasOf(element)) this.list(area, listedRole(area), rect, false);
    } else if (role === "progressbar") {
      const value = element.ariaValueNow ?? element.getAttribute("value");
      this.add({ progress: clip(value ?? "", 10) }, " ", { node: element, offset: 0 }, rect);
    }
    return !isOpaque(element);
  }

  /** @param {Element} element @param {string} role @param {Box} rect @param {boolean} open Whether its contents are walked too. */
  list(element, role, rect, open) {
    const name = OPERABLE_ROLES.has(role) ? ownName(element) : nameOf(element, role);
    const hasContent = !element.matches("input, textarea, select, canvas") && !isEditor(element);
    const text = hasContent && !open ? (element instanceof HTMLOptionElement ? name : ownText(element)) : "";
    // Whatever the name does not say is written after it.
    const letters = (/** @type {string} */ words) => words.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
    const walked =
      open ||
      name.length > SHOWN_NAME ||
      (role !== "combobox" && name !== text && !letters(name).includes(letters(text)));
    const shown = clip(name, walked && hasContent && name.length > SHOWN_NAME ? 60 : SHOWN_NAME);
    const plain = walked && hasContent ? "" : text || (hasContent || role === "button" ? ` ${name} ` : " ");
    this.add({ element, role, name, shown, plain }, plain, { node: element, offset: 0 }, rect);
    return walked && (hasContent || role === "listbox");
  }
}

/** @param {ConstructorParameters<typeof Walk>[0]} options @param {Element | null} modal */
export function walkPage(options, modal) {
  const walk = new Walk(options);
  if (modal && (!options.from || isWithin(options.from.node, modal))) {
    const band = walk.band;
    walk.band = { top: -Infinity, bottom: Infinity };
    walk.element(modal, 0);
    walk.endLine();
    if (!walk.stopped)
      walk.add(
        { note: "(the page behind the dialog:)" },
        "",
        { node: document.documentElement, offset: 0 },
        new DOMRect(),
      );
    walk.endLine();
    Object.assign(walk, { band, from: undefined, path: new Set(), penalty: BEHIND_MODAL });
  }
  walk.except = modal;
  if (document.documentElement && !walk.stopped) walk.element(document.documentElement, 0);
  walk.endLine();
  return walk;
}

export const everyLine = () =>
  walkPage({ top: -Infinity, bottom: Infinity, limit: Infinity, pinned: new Set() }, null).lines;
