// What stands around a list's rows, and what it means if that is not what stood there when a function was recorded.

import { NUMBER_PATTERN } from "../pure/numbers.js";
import { squeeze } from "../pure/text.js";
import { isDisabled } from "../semantics/states.js";
import { isShown, shownIn } from "../semantics/visibility.js";
import { shownLines, shownText } from "../semantics/visible_text.js";

/** @typedef {{stop?: string, doubt?: string, proof?: string}} Finding A call must stop, or cannot be verified. */
/** @typedef {{node: Element | Text, lines: string[]}} Block */

export const CONTROLS = "a[href], button, input[type=submit], input[type=button], [role=button], [role=link]";
export const MOST_SURROUNDINGS = 400;
const [NEAR_BLOCKS, LONGEST_MESSAGE] = [3, 4];

/** Any number is like any other, and the words beside one may be singular or plural. @param {string} text */
export function shapeOf(text) {
  const shape = squeeze(text).toLowerCase().replace(new RegExp(NUMBER_PATTERN, "g"), "#");
  return shape.includes("#") ? shape.replace(/(\p{L}{4})\p{L}+/gu, "$1") : shape;
}

/** The page's text apart from these rows. @param {Element[]} rows */
export const surroundingsOf = (rows) =>
  [...new Set(shownLines(document.body, new Set(rows)))].slice(0, MOST_SURROUNDINGS);

/** The blocks next to the rows, the nearest first. A column at their side is not next to them. @param {Element[]} rows @param {"previousSibling" | "nextSibling"} side */
export function blocksBeside(rows, side) {
  const edge = side === "nextSibling" ? rows.at(-1) : rows[0];
  const span = edge?.parentElement?.getBoundingClientRect();
  const isAside = (/** @type {Element} */ block) => {
    const { left, right, width } = block.getBoundingClientRect();
    return (
      span &&
      span.width > 0 &&
      width > 0 &&
      (left > span.right + 2 || right < span.left - 2) &&
      block.clientHeight > 100
    );
  };
  /** @type {Block[]} */
  const blocks = [];
  for (let outer = edge; outer && outer !== document.body; outer = outer.parentElement ?? undefined) {
    for (let node = outer[side]; node && blocks.length < NEAR_BLOCKS; node = node[side]) {
      if (node instanceof Text && squeeze(node.data)) blocks.push({ node, lines: [squeeze(node.data)] });
      if (!(node instanceof Element) || node.matches("thead, tfoot, tr, footer, aside") || isAside(node)) continue;
      const lines = shownLines(node);
      if (lines.length || controlsIn({ node, lines }).length) blocks.push({ node, lines });
    }
  }
  return blocks;
}

/** @param {Block} block */
export function controlsIn({ node }) {
  if (!(node instanceof Element)) return [];
  return node.matches(CONTROLS) && isShown(node) ? [node] : shownIn(node, CONTROLS);
}

/** @param {Element[]} rows @param {string[] | undefined} known What the page said around them, if that was kept. @param {Element} [pager] @returns {Finding} */
export function changeBeside(rows, known, pager) {
  const isOwn = (/** @type {Block} */ { node }) => !pager || !(node.contains(pager) || pager.contains(node));
  const [before, after] = /** @type {const} */ (["previousSibling", "nextSibling"]).map((side) =>
    blocksBeside(rows, side).filter(isOwn),
  );
  const [shapes, words] = [new Set(known?.map(shapeOf)), ` ${known?.map(shapeOf).join(" ")} `];
  // A line with a number has its words shortened, and a link in it need not have the number.
  const isNew = (/** @type {Element} */ control) =>
    !isDisabled(control) &&
    !words.includes(shapeOf(shownText(control))) &&
    !known?.some((line) => line.includes(shownText(control)));
  const near = (known ? after : after.slice(0, 1)).filter(({ lines }) => lines.length <= LONGEST_MESSAGE);
  const control = near.flatMap(controlsIn).find(isNew);
  const isSure = known !== undefined && known.length < MOST_SURROUNDINGS;
  if (control) {
    const why = `${JSON.stringify(shownText(control))} stands below the list, which may go on over more pages`;
    return isSure ? { stop: why } : { doubt: why };
  }
  // A count of one may be worded quite otherwise.
  const isSingular = (/** @type {string} */ line) => rows.length === 1 && line.replace(/\D/g, "") === "1";
  const [line] = [before[0]?.lines.at(-1), after[0]?.lines[0]].filter(
    (line) => known && line && !isSingular(line) && !shapes.has(shapeOf(line)) && !words.includes(shapeOf(line)),
  );
  if (!line) return {};
  // Words that took the place of others may only be about another record.
  const now = new Set(surroundingsOf(rows).map(shapeOf));
  const why = `the page now says ${JSON.stringify(line.slice(0, 200))} beside the list`;
  return isSure && [...shapes].every((shape) => now.has(shape)) ? { stop: why } : { doubt: why };
}

/** What it means that a list has no rows. New words may say that there are none, or anything else. @param {{surroundings: string[], empty?: string[]}} list @param {boolean} hasContainer @param {(line: string) => boolean} mayBeRow @returns {Finding} */
export function emptiness({ surroundings, empty = [] }, hasContainer, mayBeRow) {
  const [known, shapes] = [new Set(surroundings), new Set(surroundings.map(shapeOf))];
  const changed = shownLines(document.body).filter((line) => !known.has(line));
  const words = [...shapes].map((shape) => ` ${shape} `);
  const fresh = changed.filter((line) => !words.some((own) => own.includes(` ${shapeOf(line)} `)));
  const said = fresh.find((line) => empty.some((text) => shapeOf(line) === shapeOf(text)));
  if (said) return { proof: said };
  const isElsewhere =
    document.querySelector("[aria-busy=true]") ||
    shownIn(document, "iframe, canvas").some((box) => box.clientHeight > 100);
  const remains = surroundings.filter((line) => shownText(document.body).includes(line)).length;
  const isOtherPage = remains * 3 < surroundings.length && surroundings.length > 3;
  if (isElsewhere || isOtherPage || fresh.length > LONGEST_MESSAGE || fresh.some(mayBeRow))
    return { stop: "the list was not found, and the page does not show that it is empty" };
  const counts = changed.filter((line) => !fresh.includes(line));
  const hasZero = (/** @type {string} */ line) => /(^|[\s(])0\b(?![.,:]\d)/.test(line);
  // "0 of 3 selected" had its zero while there were rows.
  const hadZero = new Set(surroundings.filter(hasZero).map(shapeOf));
  const zero = counts.find((line) => hasZero(line) && !(hadZero.has(shapeOf(line)) && /[1-9]/.test(line)));
  if (zero) return { proof: zero };
  if (!fresh.length && hasContainer && !counts.some((line) => /[1-9]/.test(line))) return {};
  const account = fresh.length ? `says ${JSON.stringify(fresh.join(" ").slice(0, 200))}` : "does not say why";
  return { doubt: `the list is gone, and the page ${account}` };
}
