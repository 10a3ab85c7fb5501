// An element's tag, attributes and computed style, each read once.

import { perNode } from "./cache.js";

export const styleOf = perNode((element) => getComputedStyle(element));
export const displayOf = perNode((element) => styleOf(element).display);
export const positionOf = perNode((element) => styleOf(element).position);
export const cursorOf = perNode((element) => styleOf(element).cursor);
export const isPainted = perNode((element) => styleOf(element).visibility === "visible");
export const tagOf = perNode((element) => element.localName);

/** @param {Element} element */
export const isRoot = (element) =>
  (tagOf(element) === "body" && element === document.body) || tagOf(element) === "html";

export const attributesOf = perNode((element) => element.getAttributeNames());

/** @param {Element} element @param {string} name */
export const attributeOf = (element, name) =>
  attributesOf(element).includes(name) ? element.getAttribute(name) : null;

/** @type {(element: Element) => string[]} */
export const classesOf = perNode((element) => attributeOf(element, "class")?.match(/\S+/g) ?? []);

/** @param {Element} element */
export const dataNamesOf = (element) => attributesOf(element).filter((name) => name.startsWith("data-"));

/** Whether the element is taken out of the flow, to lie over other things. @param {Element} element */
export const floats = (element) => positionOf(element) === "absolute" || positionOf(element) === "fixed";
