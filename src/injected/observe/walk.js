// One pass over the part of the page that lies in a band around the viewport, giving lines in reading order.

import { memoized } from "../dom/cache.js";
import { isFrame, isOpaque } from "../dom/frames.js";
import { encloses, rectOf, ruler } from "../dom/geometry.js";
import { displayOf, floats, isPainted, positionOf, styleOf, tagOf } from "../dom/properties.js";
import { ancestorsOf, childrenOf, isWithin, shadowOf } from "../dom/tree.js";
import { clip } from "../pure/text.js";
import { levelOf } from "../refs/outline.js";
import { isOnTop } from "../semantics/dialog.js";
import { emphasisOfItem } from "../semantics/emphasis.js";
import { pictureName } from "../semantics/labels.js";
import { nameOf } from "../semantics/names.js";
import { digitOfCounter, tickOf } from "../semantics/reading_order.js";
import { roleOf } from "../semantics/roles.js";
import { isDrawn, NEVER_DRAWN, showsText } from "../semantics/visibility.js";
import { generatedAround, marksAround } from "../semantics/visible_text.js";
import { editorChrome } from "../widgets/code_editor.js";
import { SHOWN_NAME } from "../widgets/control.js";
import { contentsOf, continuesRow } from "../widgets/grid.js";
import { containerFor, headOf } from "./containers.js";
import { APART } from "./line.js";
import { areaControls, hiddenControls, isNameOfControl, listingOf } from "./listing.js";
import { LINE_SIZE, LineWriter } from "./writer.js";

/** @import {Box} from "../dom/geometry.js" */
/** @import {Dialog} from "../semantics/dialog.js" */
/** @import {Control, Mark, Lead} from "./line.js" */

const STRIDE = 32;
const DEEPEST = 400;
const BEHIND_DIALOG = 1e7;

/** @param {Element} element @param {string} role @returns {Lead | undefined} */
function leadOf(element, role) {
  if (role === "heading") return { heading: Math.max(1, Math.min(levelOf(element) || 2, 6)) | 0 };
  if (role === "row")
    return !element.querySelector("table, iframe") && rectOf(element).height < innerHeight ? role : undefined;
  return role === "alert" || role === "dialog" || role === "alertdialog" ? role : undefined;
}

const keepsBreaks = memoized((element) => styleOf(element).whiteSpaceCollapse !== "collapse");

// A band that proves too narrow is walked again.
const ownGenerated = memoized((element) => generatedAround(element) ?? null);

export class Walk extends LineWriter {
  /** @param {{top: number, bottom: number, limit: number, pinned: Set<Node>, from?: Mark}} options */
  constructor({ top, bottom, limit, pinned, from }) {
    super({ top, bottom }, limit);
    this.pinned = pinned;
    this.from = from;
    this.path = new Set(from ? [from.node, ...ancestorsOf(from.node)] : []);
    this.muted = 0;
    /** The text that the last control was named by. @type {Text | undefined} */
    this.label = undefined;
    /** @type {{node: Text, span?: import("./line.js").Span} | undefined} */
    this.lastText = undefined;
    /** The controls that stand where their title does, by its text. @type {Map<Node, Control>} */
    this.titled = new Map();
    /** @type {Element[]} */
    this.emptyBoxes = [];
    /** What has been written already. @type {Set<Node>} */
    this.skipped = new Set();
    /** @type {Dialog | null} */
    this.dialog = null;
    /** Whether the walk is behind `dialog`. */
    this.isBehind = false;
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
    const titled = offset === 0 && this.titled.size ? this.titled.get(node) : undefined;
    if (titled) {
      this.titled.delete(node);
      offset = titled.title?.length ?? 0;
      this.offer(titled, around, { node, offset: 0 });
    }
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
      else if (piece.trim()) {
        this.add(this.muted || this.label === node ? "" : piece, piece, mark, rect);
        this.lastText = { node, span: this.line?.spans.at(-1) };
      }
      if (lineEnd || offset < data.length) this.endBlock();
    }
  }

  /** @param {Element} parent @param {Box} rect @param {number} depth */
  children(parent, rect, depth) {
    const nodes = contentsOf(parent);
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
    if (NEVER_DRAWN.has(tagOf(element)) || (this.skipped.size && this.skipped.has(element))) return;
    const rect = rectOf(element);
    const side = this.side(element, rect) && !this.pinned.has(element) ? this.side(element, rect) : 0;
    if (side || depth > DEEPEST) return this.leaveOut({ node: element, offset: 0 }, side);
    if (!isDrawn(element) || !isPainted(element)) {
      const hidden = hiddenControls(element);
      for (const control of hidden) this.offer(control, control.rect ?? rect);
      if (hidden.length || !isDrawn(element)) return;
    }
    // Menus and messages are drawn over a dialog from anywhere in the page.
    const isRaised =
      this.isBehind &&
      floats(element) &&
      (depth < 6 || positionOf(element) === "fixed") &&
      !isWithin(this.dialog?.element ?? element, element) &&
      rect.height < this.screen &&
      isOnTop(element);
    if (!isRaised) return this.drawn(element, rect, depth);
    Object.assign(this, { isBehind: false, penalty: 0 });
    this.drawn(element, rect, depth);
    Object.assign(this, { isBehind: true, penalty: BEHIND_DIALOG });
  }

  /** @param {Element} element @param {Box} rect @param {number} depth */
  drawn(element, rect, depth) {
    const [display, mark] = [displayOf(element), { node: element, offset: 0 }];
    if (tagOf(element) === "br") return this.endBlock();
    const digit = display === "inline-block" && digitOfCounter(element);
    if (digit) return this.add(this.muted ? "" : digit, digit, mark, rect);
    const role = element === this.dialog?.element && !roleOf(element).endsWith("dialog") ? "dialog" : roleOf(element);
    if (role === "row" && continuesRow(element)) return;
    const block = display !== "inline" && !/^(inline|contents|ruby|table-cell)/.test(display);
    const resumed = this.isResumed(element);
    if (block) this.endBlock();
    if (isFrame(element)) return this.frame(element, rect);
    const [lead, outer] = [role ? leadOf(element, role) : undefined, this.container];
    const isRow = lead === "row";
    const isCell = this.joined > 0 && /^(cell|gridcell|columnheader|rowheader)$/.test(role);
    if (lead && !this.joined && !resumed) this.setLead(lead, mark, rect);
    const listed = isPainted(element) ? listingOf(element, role) : undefined;
    // A control that began before the cursor is still to be written if its title comes after it.
    const control = resumed && !(listed?.title && this.isAhead(listed.title.node)) ? undefined : listed;
    if ((block || isRow) && !this.joined) this.enter(containerFor(element, role, outer, listed), resumed, control);
    const joins = Number(isRow || role === "heading");
    this.joined += joins;
    if (this.begin(element, role, rect, control)) this.contents(element, rect, depth, resumed);
    // Its title was left out, or was not drawn after all.
    if (control?.title && this.titled.delete(control.title.node) && !this.lines.at(-1)?.gap) this.offer(control, rect);
    const tick = isCell && tickOf(element);
    if (tick) this.add(tick, " ", mark, rect);
    // An icon that is all of a cell is its value.
    const child = isCell && !this.stopped && this.isCellEmpty() && element.firstElementChild;
    const icon = child && isDrawn(child) && isPainted(child) && pictureName(element);
    if (icon) this.add({ image: clip(icon, SHOWN_NAME) }, " ", mark, rect);
    if (isCell && !this.stopped)
      this.endCell(mark, rect, element instanceof HTMLTableCellElement ? element.rowSpan : 1);
    this.joined -= joins;
    if (lead) this.lead = undefined;
    if (block || isRow) this.endBlock();
    else if (display !== "inline" && display !== "contents") this.space(APART);
    this.container = outer;
  }

  /** @param {import("./containers.js").Container} container @param {boolean} resumed @param {Control} [control] */
  enter(container, resumed, control) {
    if (container === this.container) return;
    this.endLine();
    for (const opened of [container, container.parent]) {
      if (opened && opened.head === undefined) opened.head = resumed || this.isBehind ? null : headOf(opened);
    }
    // A record that is a control has its state there.
    if (container.role === "record" && !control && container.element.childElementCount !== 1)
      container.emphasis = emphasisOfItem(container.element);
    this.container = container;
  }

  /** Writes what the element itself is, and says whether its children are to be walked. @param {Element} element @param {string} role @param {Box} rect @param {Control} [control] */
  begin(element, role, rect, control) {
    if (control?.title) this.titled.set(control.title.node, control);
    else if (control) this.offer(control, rect);
    if (control && control.role !== "scrollable") return control.isOpen;
    if (role === "image" && rect.width > 1 && isPainted(element)) {
      const name = clip(nameOf(element, role), SHOWN_NAME);
      if (name) this.add({ image: name }, ` ${name} `, { node: element, offset: 0 }, rect);
      for (const area of areaControls(element)) this.offer(area, rect);
    } else if (role === "progressbar" && isPainted(element)) {
      const value = element.ariaValueNow ?? element.getAttribute("value");
      this.add({ progress: clip(value ?? "", 10) }, " ", { node: element, offset: 0 }, rect);
    }
    return !isOpaque(element);
  }

  /** @param {Element} element @param {Box} rect @param {number} depth @param {boolean} resumed */
  contents(element, rect, depth, resumed) {
    const [tag, mark] = [tagOf(element), { node: element, offset: 0 }];
    const mutes = Number(
      tag === "label" && !this.isCovered(rect) && isNameOfControl(/** @type {HTMLLabelElement} */ (element)),
    );
    if (((!childrenOf(element).length && rect.height > 0) || tag.includes("-")) && !shadowOf(element))
      this.emptyBoxes.push(element);
    this.muted += mutes;
    const isWritten = !resumed && !this.muted;
    const [opening, closing] =
      isWritten && displayOf(element) === "inline" ? marksAround(element, styleOf(element)) : [];
    if (opening) this.add(opening, closing ? " " : opening, mark, rect);
    const [before, after] = (isWritten && ownGenerated(element)) || [];
    if (before) this.add(before, before, mark, rect);
    this.children(element, rect, depth);
    if (after && !this.stopped) this.add(after, after, mark, rect);
    if (closing && !this.stopped) this.add(closing, " ", mark, rect);
    this.muted -= mutes;
  }

  /** Whether the element began before the cursor. @param {Element} element */
  isResumed(element) {
    return this.path.size > 0 && this.path.has(element) && this.from?.node !== element;
  }

  /** @param {Node} node */
  isAhead(node) {
    const { from } = this;
    return from?.node === node
      ? from.offset === 0
      : Boolean(from && from.node.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING);
  }

  /** @param {Box} rect */
  isCovered(rect) {
    return (
      this.isBehind &&
      this.dialog !== null &&
      (this.dialog.isModal ||
        (encloses(rectOf(this.dialog.element), rect) && styleOf(this.dialog.element).pointerEvents !== "none"))
    );
  }

  /** A label right beside its control is written once, as its name. @param {Text} label */
  leaveToName(label) {
    this.label = label;
    const parts = this.lastText?.node === label ? (this.lastText.span?.parts ?? []) : [];
    if (parts.includes(label.data)) parts[parts.lastIndexOf(label.data)] = "";
  }

  /** Of a control that a dialog covers, only its text is written. @param {Control} control @param {Box} rect @param {Mark} [mark] */
  offer(control, rect, mark = { node: control.element, offset: 0 }) {
    if (!this.isCovered(rect)) {
      if (control.label) this.leaveToName(control.label);
      this.add(control, control.plain, mark, rect);
    } else if (control.plain.trim()) this.add(` ${control.plain} `, control.plain, mark, rect);
    for (const part of control.role === "textbox" ? editorChrome(control.element) : []) this.skipped.add(part);
  }

  /** @param {Element} element @param {Box} rect */
  frame(element, rect) {
    if (!isPainted(element) || rect.width < 4 || rect.height < 4 || this.isCovered(rect)) return;
    this.endLine();
    this.open({ node: element, offset: 0 }, rect).frame = element;
    this.endLine();
  }
}

/** @param {ConstructorParameters<typeof Walk>[0]} options @param {Dialog | null} dialog */
export function walkPage(options, dialog) {
  const walk = new Walk(options);
  walk.dialog = dialog;
  if (dialog && (!options.from || isWithin(options.from.node, dialog.element))) {
    const band = walk.band;
    walk.band = { top: -Infinity, bottom: Infinity };
    walk.element(dialog.element, 0);
    walk.endLine();
    const start = { node: document.documentElement, offset: 0 };
    if (!walk.stopped) walk.add({ note: "(the page behind the dialog:)" }, "", start, new DOMRect());
    walk.endLine();
    Object.assign(walk, { band, from: undefined, path: new Set(), penalty: BEHIND_DIALOG });
  }
  if (dialog) walk.skipped.add(dialog.element);
  walk.isBehind = dialog !== null;
  if (document.documentElement && !walk.stopped) walk.element(document.documentElement, 0);
  walk.endLine();
  return walk;
}

export const everyLine = () =>
  walkPage({ top: -Infinity, bottom: Infinity, limit: Infinity, pinned: new Set() }, null).lines;
