// Parts of a page whose meaning is not in their drawn text: code, formulas and icons.

import { styleOf } from "../dom/properties.js";
import { childrenOf } from "../dom/tree.js";
import { squeeze } from "../pure/text.js";
import { nameOf } from "../semantics/names.js";
import { roleOf } from "../semantics/roles.js";
import { isDrawn, isVisible, showsText } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";

/** What a person would copy of a block of code: no buttons, and no line numbers. @param {Element} element @returns {string} */
export function codeIn(element) {
  let code = "";
  for (const child of childrenOf(element)) {
    if (child instanceof Text) code += showsText(element) ? child.data : "";
    if (!(child instanceof Element) || !isDrawn(child) || child.matches("button, [role=button]")) continue;
    const { userSelect, display } = styleOf(child);
    if (userSelect === "none" && styleOf(element).userSelect !== "none") continue;
    const inner = child.localName === "br" ? "\n" : codeIn(child);
    const isLine =
      /^(block|flex|grid|table-row|list-item)$/.test(display) && !/^(flex|grid)$/.test(styleOf(element).display);
    const next = child.nextSibling;
    const isEnded = inner.endsWith("\n") || (next instanceof Text && next.data.startsWith("\n"));
    code += isLine && !isEnded ? `${inner}\n` : inner;
  }
  return code;
}

/** A column of line numbers beside code. @param {string} code */
export const isNumbering = (code) => {
  const lines = code.trim().split(/\s*\n\s*/);
  return lines.every((line, index) => /^\d+$/.test(line) && Number(line) === Number(lines[0]) + index);
};

/** By the HTML standard's `language-` class, and the forms of it that highlighters write. @param {Element} block */
export function languageOf(block) {
  const places = [block.querySelector("code"), block, block.parentElement, block.parentElement?.parentElement];
  const named = places.flatMap((place) => [
    /(?:^|\s)(?:language|highlight-source|highlight)-([\w+#-]+)/.exec(place?.getAttribute("class") ?? "")?.[1],
    place?.getAttribute("data-language") ?? place?.getAttribute("data-lang"),
  ]);
  return named.find((name) => name && /^[\w+#-]{1,30}$/.test(name)) ?? "";
}

/** @param {Element} node @returns {string} */
function asTex(node) {
  const [one, two, three] = [...node.children].map((child) => `{${asTex(child)}}`);
  /** @type {Record<string, string>} */
  const forms = {
    mfrac: `\\frac${one}${two}`,
    mroot: `\\sqrt[${two}]${one}`,
    msup: `${one}^${two}`,
    mover: `${one}^${two}`,
    msub: `${one}_${two}`,
    munder: `${one}_${two}`,
    msubsup: `${one}_${two}^${three}`,
    munderover: `${one}_${two}^${three}`,
    semantics: one,
  };
  const gap = { mtr: " & ", mtable: " \\\\ " }[node.localName] ?? "";
  const all = node.children.length ? [...node.children].map(asTex).join(gap) : squeeze(node.textContent);
  return forms[node.localName] ?? (node.localName === "msqrt" ? `\\sqrt{${all}}` : all);
}

/** The TeX of MathML, also where that is hidden beside a drawing of it. @param {Element} element */
export function formulaOf(element) {
  const isDrawing = element.childElementCount === 2 && element.querySelector(":scope > [aria-hidden=true]");
  const math = element.localName === "math" ? element : isDrawing && element.querySelector(":scope > * > math");
  if (!math) return undefined;
  const source = math.querySelector("annotation[encoding$=tex i]")?.textContent ?? math.getAttribute("alttext");
  return squeeze(source ?? asTex(math));
}

/** The words for a picture that is made of signs or shapes, or for a gauge. @param {Element} element */
export function labelOfPicture(element) {
  if (element instanceof HTMLMeterElement || element instanceof HTMLProgressElement)
    return element.hasAttribute("value") ? `${element.value} / ${element.max}` : undefined;
  if (element.getAttribute("role") === "img" || roleOf(element) === "image")
    return nameOf(element, "image") || undefined;
  if (element.matches("[role=meter], [role=progressbar]"))
    return element.ariaValueText ?? element.ariaValueNow ?? undefined;
  if (!element.matches("i, span, svg")) return undefined;
  const link =
    element.parentElement?.matches("a[href]") && element.parentElement.childElementCount === 1 && element.parentElement;
  const labelOf = (/** @type {Element} */ owner) => {
    const label = owner.ariaLabel ?? owner.getAttribute("title");
    return label && !/[\p{L}\p{N}]/u.test(visibleText(owner, 40)) ? label : undefined;
  };
  return labelOf(element) ?? (link ? labelOf(link) : undefined);
}

/** For a cell with nothing but an icon that has no label: what its markup calls it. @param {Element} cell */
export function iconIn(cell) {
  const icon = [...cell.querySelectorAll("img, svg, i, span:empty")].find(isVisible);
  const file = icon?.getAttribute("src") ?? icon?.querySelector("use")?.getAttribute("href");
  const name = /^(?!data:).*?([^/#?]+)(\?.*)?$/.exec(file ?? "")?.[1] ?? icon?.getAttribute("class");
  return name ? `(icon: ${squeeze(name).slice(0, 60)})` : "";
}

/** An image's address, or that of the one that will replace a placeholder. @param {HTMLImageElement} image */
export function sourceOf(image) {
  const shown = image.currentSrc || image.src;
  const addresses = [...image.attributes].filter(({ name, value }) => /^data-.*(src|original)$/.test(name) && value);
  const waiting = addresses.sort((one, other) => one.name.length - other.name.length)[0];
  const isPlaceholder = !/^https?:/.test(shown) || image.naturalWidth <= 2 || image.hasAttribute("data-src");
  const url = URL.parse(isPlaceholder && waiting ? waiting.value : shown, image.baseURI)?.href ?? "";
  return /^https?:/.test(url) ? url : "";
}
