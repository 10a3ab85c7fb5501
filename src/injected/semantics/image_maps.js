// Image maps. An area has no box of its own, and is drawn by the image that uses its map.

import { plainBox, rectOf } from "../dom/geometry.js";
import { attributeOf } from "../dom/properties.js";
import { isVisible } from "./visibility.js";

/** @import {Box} from "../dom/geometry.js" */

/** @param {Element} image @returns {Element[]} */
export function areasOf(image) {
  const name = attributeOf(image, "usemap")?.slice(1);
  const maps = name ? [.../** @type {Document} */ (image.getRootNode()).querySelectorAll("map")] : [];
  return [
    ...(maps.find((map) => map.name === name || map.id === name)?.querySelectorAll("area[href], area[onclick]") ?? []),
  ];
}

/** @param {Element} area */
export const imageOf = (area) =>
  [.../** @type {Document} */ (area.getRootNode()).querySelectorAll("img[usemap]")].find(
    (image) => isVisible(image) && areasOf(image).includes(area),
  ) ?? null;

/** The box around the area's shape. @param {HTMLAreaElement} area @param {Element} image @returns {Box} */
export function areaBox(area, image) {
  const [whole, numbers] = [rectOf(image), area.coords.match(/-?[\d.]+/g)?.map(Number) ?? []];
  if (numbers.length < 3) return whole;
  const [x, y, radius] = numbers;
  const corners = numbers.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return plainBox(new DOMRect(whole.x + left, whole.y + top, Math.max(...xs) - left, Math.max(...ys) - top));
}
