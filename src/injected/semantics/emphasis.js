// State that a page shows only by how one of several like things is drawn: selected, current, unread.
// What is reported is the difference itself, with the page's own word for it if its markup has one.

import { memoized } from "../dom/cache.js";
import { attributeOf, classesOf, dataNamesOf, styleOf, tagOf } from "../dom/properties.js";
import { hasRuleFor } from "../dom/stylesheets.js";
import { childrenOf, descendants, parentOf } from "../dom/tree.js";
import { isDisplayed, TRANSPARENT } from "./visibility.js";

/** @typedef {{state: "highlighted" | "bold" | "marked", word?: string}} Emphasis */

const MOST_PEERS = 500;

/** A row may be styled through its first cell, and an item through its link. @param {Element} item */
const partsOf = (item) => (item.firstElementChild ? [item, item.firstElementChild] : [item]);

/** Everything in its markup that a rule could select it by. @type {(item: Element) => string[]} */
const tokensOf = memoized((item) =>
  (item.childElementCount === 1 && item.firstElementChild instanceof HTMLElement ? partsOf(item) : [item]).flatMap(
    (part) => [
      ...classesOf(part),
      ...dataNamesOf(part).map((name) => `${name}=${attributeOf(part, name)}`),
      ...(attributeOf(part, "style") ? [`style=${attributeOf(part, "style")}`] : []),
    ],
  ),
);

/** @param {Element} part */
function fillOf(part) {
  const style = styleOf(part);
  const edges = /** @type {const} */ (["borderLeft", "borderBottom"]).map((edge) =>
    parseFloat(style[`${edge}Width`]) && !TRANSPARENT.test(style[`${edge}Color`]) ? style[`${edge}Color`] : "",
  );
  const outline = style.outlineStyle === "none" || part.matches(":focus") ? "" : style.outlineColor;
  return [
    TRANSPARENT.test(style.backgroundColor) ? "" : style.backgroundColor,
    style.boxShadow === "none" ? "" : style.boxShadow,
    outline,
    ...edges,
  ].join("|");
}

/** The weight of its first texts, by the kind of element that each is in. @param {Element} item */
function weightsOf(item) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  let count = 0;
  for (const node of descendants(item)) {
    if (++count > 60 || weights.size > 5) break;
    const parent = node instanceof Text && node.data.trim() && parentOf(node);
    if (!parent) continue;
    const kind =
      parent === item
        ? ""
        : [tagOf(parent), classesOf(parent)[0], /** @type {HTMLTableCellElement} */ (parent).cellIndex].join();
    if (!weights.has(kind)) weights.set(kind, Number(styleOf(parent).fontWeight));
  }
  return weights;
}

const lookOf = memoized((item) => {
  // The first of several children is often an avatar or a swatch, whose colour says nothing of the whole.
  const parts = item.childElementCount === 1 || tagOf(item) === "tr" ? partsOf(item) : [item];
  const ink = (/** @type {CSSStyleDeclaration} */ style) => [
    style.color,
    style.opacity,
    style.textDecorationLine,
    style.fill,
  ];
  return {
    fill: parts.map(fillOf).join("|"),
    ink: parts.map((part) => ink(styleOf(part)).join()),
    weights: weightsOf(item),
  };
});

/** How the item differs from a plain one. @param {Element} item @param {Element} plain @returns {Emphasis["state"] | undefined} */
function differenceOf(item, plain) {
  const [own, usual] = [lookOf(item), lookOf(plain)];
  if ([...own.weights].some(([kind, weight]) => weight >= 600 && weight > (usual.weights.get(kind) ?? weight)))
    return "bold";
  // A list often leaves the line out under its last item.
  const adds = own.fill.split("|").some((paint, index) => paint && paint !== (usual.fill.split("|")[index] ?? paint));
  return adds ? "highlighted" : own.ink.every((ink, index) => ink === (usual.ink[index] ?? ink)) ? undefined : "marked";
}

/** `unread` for `row--unread`, `is-unread` or `data-state=unread`. @param {string} token */
function wordOf(token) {
  const [name, value] = token.split("=");
  if (name === "style") return undefined;
  const word = /^(|true|1)$/.test(value ?? "") ? name.split(/^data-|^is-|--|__/).at(-1) : value;
  return /^\p{L}[\p{L}-]{1,23}$/u.test(word ?? "") ? word : undefined;
}

/** What the item has and the plain ones lack, leaving out what is different in each of them. @param {Element} item @param {Element[]} plain */
function extraTokens(item, plain) {
  const usual = new Set(plain.slice(0, 20).flatMap(tokensOf));
  const varies = (/** @type {string} */ name) =>
    name.includes("=") &&
    new Set(plain.slice(0, 20).map((other) => tokensOf(other).find((token) => token.startsWith(name)))).size > 1;
  return tokensOf(item).filter((token) => !usual.has(token) && !varies(token.slice(0, token.indexOf("=") + 1)));
}

/** @param {Element} item @param {Element[]} plain @returns {Emphasis | undefined} */
function emphasisAgainst(item, plain) {
  const [extra, example] = [extraTokens(item, plain), plain.find((other) => !other.matches(":hover")) ?? plain[0]];
  // Many more classes on something that is built in another way make another kind of thing, not a state.
  if (extra.length > 3 && item.childElementCount !== example.childElementCount) return undefined;
  const state = extra.length ? differenceOf(item, example) : undefined;
  const classes = extra.filter((token) => !token.includes("="));
  const telling = classes.length ? classes : extra;
  return state && { state, word: telling.length <= 2 ? telling.map(wordOf).findLast(Boolean) : undefined };
}

/** Sorts like items by their classes and looks, and takes the commonest or the barest sort for the plain one. @param {Element[]} items */
function emphasesAmong(items) {
  /** @type {Map<Element, Emphasis>} */
  const found = new Map();
  const first = tokensOf(items[0]).join();
  if (items.every((item) => tokensOf(item).join() === first)) return found;
  const classesIn = (/** @type {Element} */ item) => tokensOf(item).filter((token) => !token.includes("="));
  const isStyledByClass = items.some((item) => classesIn(item).join() !== classesIn(items[0]).join());
  const sortOf = (/** @type {Element} */ item) =>
    isStyledByClass
      ? classesIn(item).join()
      : [fillOf(item).split("|")[0], styleOf(item).color, styleOf(item).fontWeight].join();
  const sorts = [...Map.groupBy(items.filter(isDisplayed), sortOf).values()];
  const paint = (/** @type {Element[]} */ [item]) => lookOf(item).fill.replaceAll("|", "").length;
  const isBarer = (/** @type {Element[]} */ [one], /** @type {Element[]} */ [other]) =>
    classesIn(one).length < classesIn(other).length && classesIn(one).every((name) => classesIn(other).includes(name));
  const isStriped =
    sorts.length === 2 && items.length >= 4 && items.every((item, index) => sorts[index % 2].includes(item));
  if (sorts.length < 2 || sorts.length > 5) return found;
  const barest = sorts.find((sort) => sorts.every((other) => other === sort || isBarer(sort, other)));
  const [commonest] = sorts.toSorted((one, other) => other.length - one.length || paint(one) - paint(other));
  const plain = barest ?? commonest;
  // Two buttons of different kinds, or tags of many colours, are not one thing in two states.
  const isPair = items.length === 2 && tagOf(items[0]) !== "button" && paint(commonest) === 0;
  if (!barest && plain.length < 2 && !isPair) return found;
  for (const sort of sorts.filter((other) => other !== plain)) {
    const emphasis = emphasisAgainst(sort.find((item) => !item.matches(":hover")) ?? sort[0], plain);
    // Stripes differ by their fill alone, and unlike a state they are not named.
    if (!emphasis || (isStriped && emphasis.state === "highlighted" && !barest)) continue;
    // A class that takes the place of another, as a colour's does, is no word for a state.
    const isAdded = !isStyledByClass || isBarer(plain, sort) || sorts.length === 2;
    for (const item of isAdded || emphasis.state !== "marked" ? sort : [])
      found.set(item, isAdded ? emphasis : { state: emphasis.state });
  }
  return found;
}

/** @type {(parent: Element) => Map<Element, Emphasis>} */
const emphasesIn = memoized((parent) => {
  const children = parent.childElementCount > MOST_PEERS ? [] : [...childrenOf(parent)];
  // Links in a sentence are not a set.
  if (children.some((node) => node instanceof Text && /\p{L}/u.test(node.data))) return new Map();
  const kinds = Map.groupBy(
    children.filter((node) => node instanceof Element),
    tagOf,
  );
  const sets = [...kinds.values()].flatMap((all) => {
    const counts = Map.groupBy(all.flatMap(classesOf), (name) => name);
    const [shared, holders = []] = [...counts].sort((one, other) => other[1].length - one[1].length)[0] ?? [];
    const isBare = (/** @type {Element} */ item) => !classesOf(item).length;
    const sharing = holders.length > 1 ? all.filter((item) => classesOf(item).includes(shared ?? "")) : [];
    // Where the commonest class is itself the state, the plain ones have none.
    const isBuiltAlike = (/** @type {Element} */ item) =>
      item.matches("tr, li, a, button") ||
      (item.childElementCount === sharing[0].childElementCount &&
        item.firstElementChild?.localName === sharing[0].firstElementChild?.localName &&
        styleOf(item).cursor === styleOf(sharing[0]).cursor);
    const isShared = sharing.length > all.filter(isBare).length;
    const set = isShared
      ? all.filter((item) => classesOf(item).includes(shared ?? "") || (isBare(item) && isBuiltAlike(item)))
      : all.some(isBare)
        ? all
        : [];
    return set.length > 1 ? [set] : [];
  });
  return new Map(sets.flatMap((set) => [...emphasesAmong(set)]));
});

/** The controls with just these classes, as the same button is in other records. */
const namesakesOf = memoized((/** @type {string} */ classes) =>
  Array.prototype.slice
    .call(document.getElementsByClassName(classes), 0, MOST_PEERS)
    .filter((other) => classesOf(other).join(" ") === classes),
);

/** A control that has no like ones beside it, and one class more than its kind has. @param {Element} control @returns {Emphasis | undefined} */
function emphasisAlone(control) {
  const classes = classesOf(control);
  if (classes.length < 2 || classes.length > 3 || control.matches("a[href]")) return undefined;
  const [base, extra] = [classes.slice(0, -1), classes[classes.length - 1]];
  // `.button-large` is a kind of thing. A state means nothing alone, and is styled together with its kind.
  const isState = () =>
    base.some((name) => hasRuleFor(control, name, extra) && hasRuleFor(control, name)) && !hasRuleFor(control, extra);
  if (base.some((name) => extra.startsWith(`${name.split("-")[0]}-`)) || !isState()) return undefined;
  const place = (/** @type {Element} */ one) => [tagOf(one), classesOf(one.parentElement ?? one)[0]].join();
  const plain = namesakesOf(base.join(" ")).filter((other) => place(other) === place(control) && isDisplayed(other));
  if (plain.length) return emphasisAgainst(control, plain);
  return classes.length === 2 && tagOf(control) !== "a" ? { state: "marked", word: wordOf(extra) } : undefined;
}

/** @param {Element} item */
export const emphasisOfItem = (item) => (item.parentElement ? emphasesIn(item.parentElement).get(item) : undefined);

/** The outermost element that holds nothing but the control. @param {Element} control */
export function itemAround(control) {
  let item = control;
  for (let steps = 0; steps < 2 && item.parentElement?.childElementCount === 1; steps++) item = item.parentElement;
  return item;
}

/** @param {Element} control */
export const emphasisOf = (control) => emphasisOfItem(itemAround(control)) ?? emphasisAlone(control);
