// Text as it is drawn, with what style sheets add to it.

import { rectOf } from "../dom/geometry.js";
import { displayOf, isPainted, styleOf, tagOf } from "../dom/properties.js";
import { mayHaveGeneratedText } from "../dom/stylesheets.js";
import { childrenOf } from "../dom/tree.js";
import { squeeze } from "../pure/text.js";
import { roleOf } from "./roles.js";
import { isDrawn, showsText, TRANSPARENT } from "./visibility.js";

/** @param {Element} element @param {"::before" | "::after"} side */
export function generatedText(element, side) {
  if (!mayHaveGeneratedText(element)) return "";
  const style = getComputedStyle(element, side);
  const { content } = style;
  if (!content.includes('"') || style.display === "none") return "";
  // A tab may keep room for its bold self with a hidden copy of its text.
  if (style.visibility !== "visible" && isPainted(element)) return "";
  // Alternative text follows a slash. Icon fonts draw from the private-use range, which says nothing.
  const written =
    content
      .replace(/url\(".*?"\)/g, "")
      .split(/" \/ (?=")|^ \/ /)
      .at(-1) ?? "";
  const text = [...written.matchAll(/"((?:[^"\\]|\\.)*)"/g)]
    .map((match) => match[1].replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1"))
    .join("");
  const legible = text.replace(/[\ue000-\uf8ff]/g, "");
  return style.display === "inline" ? legible : ` ${legible} `;
}

/** What keeps inline text from running into its neighbours: raised digits, a strike-through, a margin. @param {Element} element @param {CSSStyleDeclaration} style */
export function marksAround(element, style) {
  if (displayOf(element) !== "inline" || !childrenOf(element).length) return ["", ""];
  if (style.textDecorationLine === "line-through") return [" (struck out: ", ") "];
  const previous = element.previousSibling;
  if (!previous || (previous instanceof Text && /\s$/.test(previous.data))) return ["", ""];
  if (style.verticalAlign !== "baseline" && /^\d+$/.test(element.textContent) && /\d$/.test(previous.textContent ?? ""))
    return ["^", ""];
  const margin =
    parseFloat(style.marginLeft) + (previous instanceof Element ? parseFloat(styleOf(previous).marginRight) : 0);
  return [margin >= 3 ? " " : "", ""];
}

/** Generated text has no box to measure, so it counts only if nothing moves, shrinks or fades it. @param {CSSStyleDeclaration} style */
const isPlainlyWritten = (style) =>
  style.position === "static" &&
  style.transform === "none" &&
  style.scale === "none" &&
  style.visibility === "visible" &&
  Number(style.opacity) > 0.05 &&
  parseFloat(style.fontSize) >= 3 &&
  !TRANSPARENT.test(style.color) &&
  parseFloat(style.textIndent) >= 0 &&
  !(parseFloat(style.marginLeft) < -20);

/** What style sheets write in an empty element or around a bare number, such as "Sold out" or a minus sign. @param {Element} element */
export function generatedAround(element) {
  const nodes = childrenOf(element);
  const isBare =
    nodes.length === 0 || (nodes.length === 1 && nodes[0] instanceof Text && /^\s*\d[\d.,\s]*$/.test(nodes[0].data));
  if (!isBare || !mayHaveGeneratedText(element) || rectOf(element).width < 1 || !showsText(element)) return undefined;
  return /** @type {const} */ (["::before", "::after"]).map((side) => {
    const text = generatedText(element, side);
    const style = text && getComputedStyle(element, side);
    if (!style || !isPlainlyWritten(style) || !(nodes.length || /[\p{L}\p{N}]/u.test(text))) return "";
    // More digits belong to the number only as its decimals.
    if (side === "::before") return /\d$/.test(text) ? `${text} ` : text;
    return /^\d/.test(text) ? `${style.verticalAlign === "baseline" ? " " : "^"}${text}` : text;
  });
}

/**
 * The text that is drawn in an element, up to about `limit` characters, with a line break between blocks.
 * @param {Element} element @param {number} limit @param {(inner: Element) => boolean} includes
 */
function drawnText(element, limit, includes) {
  let text = "";
  const stack = [{ parent: element, next: 0, gap: "" }];
  while (stack.length && text.length <= limit * 2) {
    const place = stack[stack.length - 1];
    const node = childrenOf(place.parent)[place.next++];
    if (!node) text += stack.pop()?.gap;
    else if (node instanceof Text) {
      if (tagOf(place.parent) !== "textarea" && showsText(place.parent))
        text += node.data.slice(0, limit * 4).replace(/\s+/g, " ");
    } else if (node instanceof Element && includes(node)) {
      const gap =
        tagOf(node) === "br" || !/^(inline|contents)/.test(displayOf(node)) || /cell$/.test(roleOf(node)) ? "\n" : "";
      text += gap;
      stack.push({ parent: node, next: 0, gap });
    }
  }
  return text;
}

/** @param {Element} element @param {number} limit */
export const visibleText = (element, limit) => squeeze(drawnText(element, limit, isDrawn));

/** All the lines of an element, without the options of selects. @param {Element} root @param {Set<Element>} [except] */
export function shownLines(root, except) {
  const includes = (/** @type {Element} */ inner) => !except?.has(inner) && tagOf(inner) !== "select" && isDrawn(inner);
  return includes(root) ? drawnText(root, Infinity, includes).split("\n").map(squeeze).filter(Boolean) : [];
}

/** @param {Element} element */
export const shownText = (element) => shownLines(element).join(" ");
