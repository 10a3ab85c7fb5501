// Names for controls that have no accessible one: from a tooltip, from the text beside them, or from their markup.

import { memoized } from "../dom/cache.js";
import { encloses, gapBetween, rectOf, textRect } from "../dom/geometry.js";
import { attributeOf, classesOf, cursorOf, dataNamesOf, isRoot, tagOf } from "../dom/properties.js";
import { descendants, fewElementsIn, nearestAncestors, parentOf } from "../dom/tree.js";
import { clip, hasLetter, squeeze } from "../pure/text.js";
import { headerRowOf, twinsOf } from "./records.js";
import { looksClickable, OPERABLE_ROLES, roleOf } from "./roles.js";
import { isDrawn, showsText } from "./visibility.js";
import { visibleText } from "./visible_text.js";

const LONGEST_LABEL = 80;

/** What the browser would show if the pointer rested on the control. @param {Element} element */
export function tooltipOf(element) {
  const parent = element.parentElement;
  const holders = [element, ...fewElementsIn(element, 12), ...(parent?.childElementCount === 1 ? [parent] : [])];
  return holders.map((holder) => squeeze(attributeOf(holder, "title"))).find(hasLetter) ?? "";
}

/** @param {Element} element */
const isControl = (element) => OPERABLE_ROLES.has(roleOf(element)) || looksClickable(element);

/** The texts of a wrapper that holds this one control and no other. @param {Element} wrapper @param {Element} control */
function textsBeside(wrapper, control) {
  const texts = [];
  let count = 0;
  for (const node of descendants(wrapper, (inner) => inner !== control && isDrawn(inner))) {
    const isRival =
      node instanceof Element &&
      !node.contains(control) &&
      isControl(node) &&
      (tagOf(node) !== "label" || cursorOf(node) !== "pointer");
    if (isRival || ++count > 40) return undefined;
    if (node instanceof Text && hasLetter(node.data) && showsText(parentOf(node) ?? wrapper)) texts.push(node);
  }
  return texts;
}

/** The text that a person reads as the label of a field, a box or a switch. @type {(control: Element) => Text | null} */
export const labelBeside = memoized((control) => {
  for (const wrapper of nearestAncestors(control, 4)) {
    const texts =
      !isRoot(wrapper) && rectOf(wrapper).height < rectOf(control).height + 120 && textsBeside(wrapper, control);
    if (!texts) return null;
    const [first] = texts;
    if (!first) continue;
    const [label, own] = [textRect(first), rectOf(control)];
    const isLevel = label.top < own.bottom + 20 && label.bottom > own.top - 20;
    const fits =
      texts.length <= 3 &&
      !first.parentElement?.closest("h1, h2, h3") &&
      !encloses(rectOf(control), label, 8) &&
      squeeze(first.data).length <= LONGEST_LABEL;
    return fits && (isLevel || gapBetween(label, own) < 40) ? first : null;
  }
  return null;
});

/** The header above a control that is alone in its cell. @param {Element} control */
export function columnLabel(control) {
  const cell = nearestAncestors(control, 3).find((outer) => /^(grid)?cell$/.test(roleOf(outer)));
  const table = cell?.closest("table, [role=grid], [role=table]");
  if (!cell || !table || visibleText(cell, 1)) return "";
  const middle = rectOf(cell).x + rectOf(cell).width / 2;
  const headers = [...(headerRowOf(table)?.children ?? [])];
  const header = headers.find((above) => rectOf(above).left <= middle && middle < rectOf(above).right);
  return header ? clip(visibleText(header, LONGEST_LABEL), LONGEST_LABEL) : "";
}

/** @param {string | null | undefined} token */
const isWordlike = (token) => /^[^{<[/]*\p{L}{3}/u.test(token ?? "") && !/\d{3}|\d\p{L}/u.test(token ?? "");

/** Icon sets name a picture by a class that extends the set's own, as in `fa fa-trash`. @param {Element} icon */
function pictureClass(icon) {
  const classes = classesOf(icon).filter(isWordlike);
  const extended = classes.flatMap((name) => {
    const set = classesOf(icon).find((other) => name.startsWith(`${other}-`));
    return set ? name.slice(set.length + 1) : [];
  });
  const longest = (/** @type {string[]} */ names) =>
    names.findLast((name) => names.every((other) => other.length <= name.length));
  const compound = classes.filter((name) => name.includes("-"));
  // Among many, nothing says which one is the picture.
  const guess = compound.length > 2 ? undefined : (compound.at(-1) ?? classes.slice(1).at(-1));
  return longest(extended.filter(hasLetter)) ?? guess;
}

/** What the markup calls the picture on a control. @param {Element} element */
export function pictureName(element) {
  const parts = fewElementsIn(element, 12);
  const sprite = parts.find((part) => tagOf(part) === "use");
  const address = sprite && (attributeOf(sprite, "href") ?? attributeOf(sprite, "xlink:href"));
  const file = [element, ...parts].find((part) => tagOf(part) === "img")?.getAttribute("src");
  const icon = [...parts, element].find(
    (part) => /^(svg|i)$/.test(tagOf(part)) || (tagOf(part) === "span" && !part.firstChild),
  );
  const names = [
    address?.split("#").at(-1),
    file?.startsWith("data:") ? "" : file?.match(/([^/?]+?)(\.\w+)?(\?.*)?$/)?.[1],
    icon && (dataWord(icon) ?? pictureClass(icon)),
  ];
  return names.find(isWordlike);
}

/** The first data attribute that holds words, and other ones than the like controls beside it. @param {Element} element */
function dataWord(element) {
  const twins = twinsOf(element);
  const telling = dataNamesOf(element).filter((name) => {
    const value = attributeOf(element, name) ?? "";
    const isOwn = !twins.some((twin) => twin.getAttribute(name) === value);
    return isOwn && isWordlike(value) && value.length <= LONGEST_LABEL && !/^(true|false|[#.].*)$/.test(value);
  });
  const values = telling.map((name) => squeeze(attributeOf(element, name)));
  // A phrase is written for people.
  return (
    values.find((value) => /^\p{Lu}\p{Ll}| /u.test(value)) ??
    values.find((value) => !/\d/.test(value)) ??
    values[0]?.replace(/[-_]?\d+/g, "")
  );
}

/** The page's own word for an icon button, which only its markup has. @param {Element} element */
export function markupName(element) {
  const [data, picture] = [dataWord(element), pictureName(element)];
  const isPhrase = data && /^\p{Lu}\p{Ll}| /u.test(data);
  const called = attributeOf(element, "onclick")?.match(/^\s*(?:return )?(?:\w+\.)*([a-z]\w+)\(/)?.[1];
  const own = [attributeOf(element, "name"), element.id, called].find(isWordlike);
  return (isPhrase ? data : (picture ?? data ?? own)) ?? "";
}

/** All that the markup says about an element that has no name. @param {Element} element */
export function hintOf(element) {
  const isSmall = element.childElementCount <= 2 && element.textContent.length < 40;
  const image = element.matches("img") ? element : isSmall ? element.querySelector("img") : null;
  const file = image?.getAttribute("src")?.match(/^(?!data:).*?([^/?]+)(\?.*)?$/)?.[1];
  const icon = isSmall ? element.querySelector("i[class], svg[class], span[class]:empty")?.getAttribute("class") : "";
  const clues = [element.getAttribute("name"), element.id, element.getAttribute("class"), icon, file];
  // A swatch has nothing to it but its colour.
  if (element instanceof HTMLElement && !element.firstChild)
    clues.unshift(element.style.backgroundColor.replaceAll(" ", ""));
  if (element instanceof SVGElement) clues.unshift(element.localName, element.getAttribute("fill"));
  return clip([...new Set(squeeze(clues.join(" ")).split(" "))].join(" "), 60) || dataWord(element);
}
