// The rendered page as clean HTML, which the service turns into Markdown. Only what is visible is in it.

import { bridge } from "../dom/bridge.js";
import { memoized } from "../dom/cache.js";
import { describeFrame, isFrame, isOpaque } from "../dom/frames.js";
import { rectOf } from "../dom/geometry.js";
import { styleOf, tagOf } from "../dom/properties.js";
import { ancestorsOf } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { gridHtml, LONGEST_HTML } from "../pure/table_grid.js";
import { setOf, squeeze } from "../pure/text.js";
import { levelOf } from "../refs/outline.js";
import { nameOf } from "../semantics/names.js";
import { digitOfCounter, tickOf } from "../semantics/reading_order.js";
import { isEditor, roleOf } from "../semantics/roles.js";
import { isConcealed, linkTarget, rawValue } from "../semantics/states.js";
import { isDrawn, isVisible, showsText } from "../semantics/visibility.js";
import { generatedAround, marksAround, visibleText } from "../semantics/visible_text.js";
import { codeEditorOf } from "../widgets/code_editor.js";
import { contentsOf, continuesRow } from "../widgets/grid.js";
import { surfaceOf } from "../widgets/surface.js";
import { matching } from "./selectors.js";

/** @import {Cell} from "../pure/table_grid.js" */

const KEPT_TAGS = setOf("h1 h2 h3 h4 h5 h6 p ul ol li table tr td th blockquote pre code em i strong b hr br");
const ROLE_TAGS = new Map(
  Object.entries({
    table: "table",
    grid: "table",
    treegrid: "table",
    row: "tr",
    cell: "td",
    gridcell: "td",
    rowheader: "td",
    columnheader: "th",
    list: "ul",
    listitem: "li",
  }),
);
const AROUND_CONTENT = "nav, [role=navigation], [role=banner], [role=contentinfo], [role=search]";

/** @param {string} text */
const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** @param {string} html */
const saysNothing = (html) => !html.replace(/<[^>]*>/g, "").trim();

/** Whether the element is the site around the content. Nothing that holds the content's heading or bulk is. @param {Element} element */
function isBoilerplate(element) {
  const outside = !element.parentElement?.closest("main, article, section, [role=main]");
  if (!element.matches(AROUND_CONTENT) && !(outside && element.matches("header, footer, aside, [role=complementary]")))
    return false;
  const holdsArticle = element.querySelector("main, article, [role=main]") && !element.matches("aside, nav");
  const holdsTitle =
    element.querySelector("h1") && document.querySelectorAll("h1").length === 1 && !element.querySelector("nav");
  return !holdsArticle && !holdsTitle;
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
function tagFor(element, style) {
  const role = element.getAttribute("role") ?? "";
  if (role === "heading") return `h${Math.min(levelOf(element), 6)}`;
  // A table used for layout would put whole articles into one cell.
  const table = element.matches("table, thead, tbody, tfoot, tr, td, th") && element.closest("table");
  if (table && isLayoutTable(table)) {
    // A grid with a fixed header is two tables that are declared to be one.
    if (!table.matches(":is([role=table], [role=grid]) table") || table.closest("td, [role=cell], [role=gridcell]"))
      return "div";
    if (element === table) return "";
  }
  const tag = ROLE_TAGS.get(role) ?? element.localName;
  if (KEPT_TAGS.has(tag)) return tag;
  const inTable =
    element.matches("[role=table] *, [role=grid] *") &&
    !element.closest("[role=cell], [role=gridcell], [role=columnheader]");
  return inTable || style.display === "inline" || style.display === "contents"
    ? ""
    : style.display.startsWith("inline")
      ? " "
      : "div";
}

const isLayoutTable = memoized(
  (table) => table.matches("[role=presentation], [role=none]") || table.querySelector("table, h1, h2, iframe") !== null,
);

/** @param {{main: boolean, selector: string | null, leaveOut: string | null, plainLinks: boolean}} options */
export function readPage({ main, selector, leaveOut, plainLinks }) {
  const matches = selector ? matching(selector).filter(isVisible) : [document.documentElement].filter(Boolean);
  if (selector && !matches.length)
    throw new Refusal("invalid_selector", `nothing visible matches ${JSON.stringify(selector)}`);
  const [roots, unwanted] = [new Set(matches), new Set(leaveOut ? matching(leaveOut) : [])];
  // What was typed is not what the page says.
  for (const field of document.querySelectorAll("textarea, [role=textbox]"))
    if (bridge.edited.has(field)) unwanted.add(codeEditorOf(field) ?? field);
  /** Pieces of HTML, and the frames between them. @type {(string | ReturnType<typeof describeFrame>)[]} */
  const pieces = [];
  let [html, size] = ["", 0];
  /** The rows of the table being written, outside its cells. @type {Cell[][] | null} */
  let rows = null;
  /** A table that was only a header, as a fixed one is, with the HTML up to its end. @type {{cells: Cell[], start: number, html: string} | null} */
  let loneHeader = null;
  /** @param {Element} element @param {CSSStyleDeclaration} style @param {number} depth */
  const writeChildren = (element, style, depth) => {
    const legible = showsText(element);
    const breaks = style.whiteSpaceCollapse !== "collapse" && !element.closest("pre");
    const [before = "", after = ""] = generatedAround(element) ?? [];
    html += (bridge.edited.has(element) ? "" : tickOf(element)) + escapeHtml(before);
    for (const child of contentsOf(element)) {
      if (child instanceof Element) write(child, depth + 1);
      else if (child instanceof Text && legible)
        html += breaks ? escapeHtml(child.data).replaceAll("\n", "<br>") : escapeHtml(child.data);
    }
    html += escapeHtml(after);
  };
  /** @param {string} tag @param {Element} element @param {CSSStyleDeclaration} style @param {number} depth */
  const writeTablePart = (tag, element, style, depth) => {
    const [outer, before, sizeBefore] = [rows, html, size];
    if (tag === "table") {
      const own = (rows = /** @type {Cell[][]} */ ([]));
      writeChildren(element, style, depth);
      const fits = loneHeader && loneHeader.cells.length === own[0]?.length && !own[0][0]?.header;
      if (loneHeader && fits && html.startsWith(loneHeader.html) && saysNothing(html.slice(loneHeader.html.length))) {
        own.unshift(loneHeader.cells);
        html = html.slice(0, loneHeader.start) + html.slice(loneHeader.html.length);
      }
      const start = html.length;
      [html, size] = [html + gridHtml(own), sizeBefore];
      loneHeader = own.length === 1 && own[0].every((cell) => cell.header) ? { cells: own[0], start, html } : null;
    } else if (tag === "tr") {
      outer?.push([]);
      writeChildren(element, style, depth);
      // A row with no height only sets the widths of the columns.
      if (rectOf(element).height < 2 && outer?.at(-1)?.every((cell) => saysNothing(cell.html))) outer.pop();
    } else {
      [html, rows] = ["", null];
      writeChildren(element, style, depth);
      const span = (/** @type {string} */ name) => Math.min(Math.max(Number(element.getAttribute(name)) || 1, 1), 1000);
      outer?.at(-1)?.push({
        html,
        header: tag === "th" || element.closest("thead") !== null,
        across: span("colspan"),
        down: span("rowspan"),
      });
      [html, size] = [before, size + html.length * span("rowspan")];
    }
    rows = outer;
  };
  /** @param {Element} element @param {number} depth */
  const write = (element, depth) => {
    const style = styleOf(element);
    if (
      !(isDrawn(element) || (element.matches("[type=checkbox], [type=radio]") && surfaceOf(element))) ||
      unwanted.has(element) ||
      continuesRow(element) ||
      (main && isBoilerplate(element))
    )
      return;
    if (size + html.length > LONGEST_HTML) throw new Refusal("page_too_large", "the page has more than 24 MB of text");
    if (depth > 200) return void (html += escapeHtml(visibleText(element, LONGEST_HTML)));
    const digit = digitOfCounter(element);
    if (digit) return void (html += digit);
    if (isFrame(element)) {
      if (!isVisible(element)) return;
      pieces.push(html, describeFrame(element));
      [html, size] = ["", size + html.length];
    } else if (element instanceof HTMLImageElement) {
      const source = /^https?:/.test(element.currentSrc || element.src) ? element.currentSrc || element.src : "";
      if (element.alt && isVisible(element))
        html += source ? `<img alt="${escapeHtml(element.alt)}" src="${escapeHtml(source)}">` : escapeHtml(element.alt);
    } else if (roleOf(element) === "image" && nameOf(element, "image") && !visibleText(element, 10)) {
      if (isVisible(element)) html += ` ${escapeHtml(nameOf(element, "image"))} `;
    } else if (element.matches("input, textarea, select") || isEditor(element)) {
      const label = roleOf(element) === "button" ? element.getAttribute("value") : rawValue(element);
      if (element.matches("[type=checkbox], [type=radio]"))
        html += bridge.edited.has(element) || !surfaceOf(element) ? "" : element.matches(":checked") ? " ☑ " : " ☐ ";
      else if (label && !isConcealed(element) && !bridge.edited.has(element) && isVisible(element))
        html += ` ${escapeHtml(label)} `;
    } else if (tagOf(element) !== "canvas" && !isOpaque(element)) {
      const url = element.localName === "a" && !plainLinks && linkTarget(element);
      const kept = url ? "a" : tagFor(element, style);
      if (kept === "table" || (rows && (kept === "tr" || (rows.length && /^t[dh]$/.test(kept)))))
        return writeTablePart(kept, element, style, depth);
      const tag = /^t[rdh]$/.test(kept) ? "div" : kept;
      const start = element instanceof HTMLOListElement && element.start > 1 ? ` start="${element.start}"` : "";
      const [opening, closing] = marksAround(element, style);
      html += opening + (tag.trim() ? `<${tag}${url ? ` href="${escapeHtml(url)}"` : start}>` : tag);
      writeChildren(element, style, depth);
      html += (tag.trim() && tag !== "br" && tag !== "hr" ? `</${tag}>` : tag === " " ? tag : "") + closing;
    }
  };
  for (const root of matches.filter((match) => !ancestorsOf(match).some((outer) => roots.has(outer)))) {
    write(root, 0);
    html += "<div></div>";
  }
  return { url: location.href, title: squeeze(document.title), pieces: [...pieces, html] };
}
