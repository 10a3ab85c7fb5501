// An element's tag, attributes and computed style, each read once.

import { memoized } from "./cache.js";

export const styleOf = memoized((element) => getComputedStyle(element));
export const displayOf = memoized((element) => styleOf(element).display);
export const positionOf = memoized((element) => styleOf(element).position);
export const cursorOf = memoized((element) => styleOf(element).cursor);
export const isPainted = memoized((element) => styleOf(element).visibility === "visible");
export const tagOf = memoized((element) => element.localName);

/** @param {Element} element */
export const isRoot = (element) =>
  (tagOf(element) === "body" && element === document.body) || tagOf(element) === "html";

export const attributesOf = memoized((element) => element.getAttributeNames());

/** @param {Element} element @param {string} name */
export const attributeOf = (element, name) =>
  attributesOf(element).includes(name) ? element.getAttribute(name) : null;
