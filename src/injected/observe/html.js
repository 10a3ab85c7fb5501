// The rendered page as clean HTML, which the service turns into Markdown. Only what is visible is in it.

import { bridge } from "../dom/bridge.js";
import { forget, memoized } from "../dom/cache.js";
import { describeFrame, isFrame, isOpaque } from "../dom/frames.js";
import { rectOf } from "../dom/geometry.js";
import { styleOf, tagOf } from "../dom/properties.js";
import { ancestorsOf } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { gridHtml, inlineGrid, LONGEST_HTML } from "../pure/table_grid.js";
import { setOf, squeeze } from "../pure/text.js";
import { levelOf } from "../refs/outline.js";
import { digitOfCounter, tickOf } from "../semantics/reading_order.js";
import { isCard } from "../semantics/records.js";
import { isEditor, roleOf } from "../semantics/roles.js";
import { isConcealed, linkTarget, rawValue } from "../semantics/states.js";
import { isDrawn, isVisible, showsText } from "../semantics/visibility.js";
import { generatedAround, marksAround, visibleText } from "../semantics/visible_text.js";
import { codeEditorOf } from "../widgets/code_editor.js";
import { contentsOf, continuesRow } from "../widgets/grid.js";
import { surfaceOf } from "../widgets/surface.js";
import { codeIn, formulaOf, iconIn, isNumbering, labelOfPicture, languageOf, sourceOf } from "./notation.js";
import { matching } from "./selectors.js";

/** @import {Cell} from "../pure/table_grid.js" */

const KEPT_TAGS = setOf(
  "h1 h2 h3 h4 h5 h6 p ul ol li table tr td th blockquote code em i strong b hr br main article section nav aside header footer form figure dialog",
);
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
    main: "main",
    navigation: "nav",
    search: "nav",
    banner: "header",
    contentinfo: "footer",
    complementary: "aside",
    dialog: "dialog",
  }),
);
/** Stands before each card, so that text can be cut between records. */
const RECORD_MARK = "<p>\u2063</p>";

/** @param {string} text */
const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** @param {string} html */
const saysNothing = (html) => !html.replace(/<[^>]*>/g, "").trim();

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
  if (tag === "button" || role === "button") return "button";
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
  (table) =>
    table.matches("[role=presentation], [role=none]") ||
    table.querySelector(
      table.querySelector(":scope > thead, :scope > tbody > tr > th + th")
        ? "h1, h2, iframe"
        : "table, h1, h2, iframe, pre",
    ) !== null,
);

/** The number that an item of a list shows, if its list does not simply count up. @param {Element} item */
function ownNumberOf(item) {
  const list = item.parentElement;
  if (!(list instanceof HTMLOListElement) || !(list.reversed || list.querySelector(":scope > li[value]")))
    return undefined;
  return numbersOf(list).get(item);
}

const numbersOf = memoized((/** @type {HTMLOListElement} */ list) => {
  const [items, step] = [[...list.querySelectorAll(":scope > li")], list.reversed ? -1 : 1];
  let number = (list.hasAttribute("start") || !list.reversed ? list.start : items.length) - step;
  return new Map(items.map((item) => [item, (number = Number(item.getAttribute("value") ?? number + step))]));
});

/** @typedef {{selector: string | null, leaveOut: string | null, plainLinks: boolean, unfolds: boolean, marksRecords: boolean}} Options */

/** @param {Options} options */
export function readPage(options) {
  // Of those that share a name, only one can be open.
  const closed = options.unfolds
    ? [...document.querySelectorAll("details:not([open])")].map((one) => ({ one, name: one.getAttribute("name") }))
    : [];
  for (const { one } of closed) {
    one.removeAttribute("name");
    one.toggleAttribute("open");
  }
  forget();
  try {
    return render(options);
  } finally {
    for (const { one, name } of closed) {
      one.toggleAttribute("open");
      if (name) one.setAttribute("name", name);
    }
  }
}

/** @param {Options} options */
function render({ selector, leaveOut, plainLinks, marksRecords }) {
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
  let [openCells, openCards] = [0, 0];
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
      [html, size] = [html + (openCells ? inlineGrid(own) : gridHtml(own)), sizeBefore];
      loneHeader = own.length === 1 && own[0].every((cell) => cell.header) ? { cells: own[0], start, html } : null;
    } else if (tag === "tr") {
      outer?.push([]);
      writeChildren(element, style, depth);
      // A row with no height only sets the widths of the columns.
      if (rectOf(element).height < 2 && outer?.at(-1)?.every((cell) => saysNothing(cell.html))) outer.pop();
    } else {
      [html, rows] = ["", null];
      openCells++;
      writeChildren(element, style, depth);
      openCells--;
      if (saysNothing(html) && !html.includes("<img")) html = escapeHtml(iconIn(element));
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
      continuesRow(element)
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
      const source = sourceOf(element);
      if (element.alt && isVisible(element))
        html += source ? `<img alt="${escapeHtml(element.alt)}" src="${escapeHtml(source)}">` : escapeHtml(element.alt);
    } else if (formulaOf(element) !== undefined) {
      html += `<span class="math math-inline">${escapeHtml(formulaOf(element) ?? "")}</span>`;
    } else if (labelOfPicture(element)) {
      if (isVisible(element)) html += ` ${escapeHtml(labelOfPicture(element) ?? "")} `;
    } else if (element.localName === "pre") {
      const [code, language] = [codeIn(element).replace(/\n$/, ""), languageOf(element)];
      const isBesideCode = element.closest("tr")?.querySelectorAll("pre").length === 2 && isNumbering(code);
      if (!isBesideCode)
        html += `<pre><code${language && ` class="language-${language}"`}>${escapeHtml(code)}</code></pre>`;
    } else if (
      element.matches("sup, sub") &&
      !element.querySelector("a") &&
      !element.closest("a") &&
      !/^\s*$|^[^\p{L}\p{N}]+$/u.test(element.textContent) &&
      // The ending of an ordinal.
      !(/^[a-z]{2}$/.test(element.textContent) && /\d$/.test(element.previousSibling?.textContent ?? ""))
    ) {
      const text = escapeHtml(visibleText(element, 200));
      html += (element.localName === "sup" ? "^" : "_") + (/^[\p{L}\p{N}]+$/u.test(text) ? text : `(${text})`);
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
      const [number, isUnit] = [
        tag === "li" && ownNumberOf(element),
        marksRecords && !openCards && !rows && !openCells && isCard(element) && element.textContent.length < 4000,
      ];
      const [opening, closing] =
        typeof number === "number" ? [`</ol><ol start="${number}">`, ""] : marksAround(element, style);
      html += isUnit && tag !== "li" ? RECORD_MARK : "";
      openCards += Number(isUnit);
      html += opening + (tag.trim() ? `<${tag}${url ? ` href="${escapeHtml(url)}"` : start}>` : tag);
      writeChildren(element, style, depth);
      openCards -= Number(isUnit);
      html += (tag.trim() && tag !== "br" && tag !== "hr" ? `</${tag}>` : tag === " " ? tag : "") + closing;
    }
  };
  for (const root of matches.filter((match) => !ancestorsOf(match).some((outer) => roots.has(outer)))) {
    write(root, 0);
    html += "<div></div>";
  }
  return {
    url: location.href,
    title: squeeze(document.title),
    is_misread: document.contentType !== "text/html" && document.characterSet === "windows-1252",
    pieces: [...pieces, html],
  };
}
