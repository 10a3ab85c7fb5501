// Selectors that are likely to find the same kind of element on another day.

import { ancestorsOf } from "../dom/tree.js";
import { shownIn } from "../semantics/visibility.js";

/** Selectors for an element that say what it is and not where it stands. @param {Element} element */
export function selectorsOf(element) {
  const lasting = (/** @type {string} */ name) => name && !/\d/.test(name);
  const own = [...element.classList]
    .filter(lasting)
    .slice(0, 4)
    .map((name) => `${element.localName}.${CSS.escape(name)}`);
  return [...(lasting(element.id) ? [`#${CSS.escape(element.id)}`] : []), ...own, CSS.escape(element.localName)];
}

/** @param {Element} element */
export const placedSelectorsOf = (element) => [
  ...selectorsOf(element),
  ...ancestorsOf(element)
    .slice(0, 3)
    .flatMap(selectorsOf)
    .filter((outer) => /[#.]/.test(outer))
    .flatMap((outer) => selectorsOf(element).map((own) => `${outer} ${own}`)),
];

/** @param {Element} item */
export const containerOf = (item) =>
  item.parentElement
    ? selectorsOf(item.parentElement).find((selector) => shownIn(document, selector).length === 1)
    : undefined;

/** A selector of just these rows, as narrow as their markup allows. @param {Element[]} rows @param {(selector: string) => boolean} isLasting */
export function itemsOf(rows, isLasting = () => true) {
  const shared = selectorsOf(rows[0]).filter(
    (own) => !own.startsWith("#") && isLasting(own) && rows.every((row) => row.matches(own)),
  );
  const [parent, ...outer] = ancestorsOf(rows[0]).slice(0, 5).map(selectorsOf);
  const below = (parent ?? []).flatMap((own) => shared.map((row) => `${own} > ${row}`));
  const placed = outer.flat().flatMap((place) => below.map((inner) => `${place} ${inner}`));
  const telling = (/** @type {string} */ selector) => /[#.]/.test(selector);
  const all = [...[...below, ...placed].filter(telling), ...below, ...below.map((one) => `${one}:has(> td)`)];
  return all.find((selector) => shownIn(document, selector).length === rows.length);
}
