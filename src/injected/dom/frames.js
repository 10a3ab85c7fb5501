// Elements that hold a document, and handles by which the service names elements.

import { clip, squeeze } from "../pure/text.js";
import { boxOf, rectOf, textRect } from "./geometry.js";
import { styleOf, tagOf } from "./properties.js";

/** Whether the element draws something other than its children. An object that could not load draws those. @param {Element} element */
export const isOpaque = (element) =>
  /^(video|audio|progress)$/.test(tagOf(element)) || (tagOf(element) === "object" && !textRect(element).width);

export const FRAMES = "iframe, frame, object, embed";

/** Whether the element shows a document of its own. @param {Element} element */
export function isFrame(element) {
  const tag = tagOf(element);
  if (tag === "embed") return element.getAttribute("type") === "text/html";
  if (!(element instanceof HTMLObjectElement)) return tag === "iframe" || tag === "frame";
  // An SVG icon is a document too.
  const isIcon =
    rectOf(element).height < 100 &&
    /svg/.test(`${element.type} ${element.data} ${element.contentDocument?.contentType}`);
  return element.contentWindow !== null && !isIcon;
}

/** Things that the service asks about again by number: frame elements and possible shadow hosts. @type {WeakRef<Element>[]} */
export const handles = [];
/** @type {WeakMap<Element, number>} */
const handleNumbers = new WeakMap();

/** @param {Element} element */
export function handleOf(element) {
  if (!handleNumbers.has(element)) handleNumbers.set(element, handles.push(new WeakRef(element)) - 1);
  return /** @type {number} */ (handleNumbers.get(element));
}

/** @param {Element} frame @returns {{x: number, y: number, scale: number}} Where its content starts in this document. */
export function frameOrigin(frame) {
  const [rect, style] = [frame.getBoundingClientRect(), styleOf(frame)];
  const { offsetWidth } = /** @type {HTMLElement} */ (frame);
  const scale = rect.width / (offsetWidth || rect.width || 1);
  const [left, top] = [
    frame.clientLeft + parseFloat(style.paddingLeft),
    frame.clientTop + parseFloat(style.paddingTop),
  ];
  return { x: rect.x + left * scale, y: rect.y + top * scale, scale };
}

/** @param {Element} frame */
export const describeFrame = (frame) => ({
  handle: handleOf(frame),
  name: clip(squeeze(frame.ariaLabel ?? frame.getAttribute("title") ?? frame.getAttribute("name")), 80),
  box: boxOf(frame.getBoundingClientRect()),
  ...frameOrigin(frame),
});
