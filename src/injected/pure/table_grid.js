// A table with spans as a full grid of HTML.

import { Refusal } from "./refusal.js";

export const LONGEST_HTML = 24_000_000;

/** @typedef {{html: string, header: boolean, across: number, down: number}} Cell */

/** Markdown has one header row and no spans, so each cell is put in its column of a full grid. @param {Cell[][]} rows */
export function gridHtml(rows) {
  /** @type {string[][]} */
  const grid = rows.map(() => []);
  const isHead = (/** @type {Cell[]} */ cells, /** @type {number} */ index) =>
    cells.every((cell) => cell.header || !cell.html.trim()) && (!index || cells.length > 1);
  const body = rows.findIndex((cells, index) => !isHead(cells, index));
  const heads = body < 0 ? Math.min(rows.length, 1) : body;
  for (const [top, cells] of rows.entries()) {
    let column = 0;
    for (const { html, across, down, header } of cells) {
      while (grid[top][column] !== undefined) column++;
      for (const row of grid.slice(top, top + down))
        for (let step = 0; step < across; step++) row[column + step] = step && !(header && top < heads - 1) ? "" : html;
    }
  }
  const width = grid.reduce((widest, row) => Math.max(widest, row.length), 0);
  if (width * grid.length > LONGEST_HTML / 10)
    throw new Refusal("page_too_large", "a table has more than 2.4 million cells");
  const line = (/** @type {string[]} */ row, /** @type {string} */ tag) =>
    `<tr>${Array.from({ length: width }, (_, index) => `<${tag}>${row[index] ?? ""}</${tag}>`).join("")}</tr>`;
  const tiers = grid.splice(0, heads);
  const head = Array.from({ length: width }, (_, index) =>
    [...new Set(tiers.map((tier) => tier[index]?.trim()))].filter(Boolean).join(" / "),
  );
  return width
    ? `<table><thead>${line(head, "th")}</thead><tbody>${grid.map((row) => line(row, "td")).join("")}</tbody></table>`
    : "";
}

/** A table in another's cell, on one line. @param {Cell[][]} rows */
export const inlineGrid = (rows) => rows.map((cells) => cells.map(({ html }) => html.trim()).join(", ")).join("; ");
