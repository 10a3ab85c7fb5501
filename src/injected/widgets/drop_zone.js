// Places that take what is dropped on them.

import { bridge } from "../dom/bridge.js";
import { memoized } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { attributesOf, isRoot, styleOf } from "../dom/properties.js";
import { parentOf } from "../dom/tree.js";
import { hearsEverything } from "../semantics/roles.js";

/** @param {Element} element */
export const hearsDrops = (element) => bridge.drops.has(element) || attributesOf(element).includes("ondrop");

/** @type {(element: Element) => boolean} */
export const isHeardAbove = memoized((element) => {
  const parent = parentOf(element);
  return parent ? hearsDrops(parent) || isHeardAbove(parent) : bridge.drops.has(document) || bridge.drops.has(window);
});

/** A framework listens at its root, so there the zone is known only by its broken outline. @param {Element} element */
export function isDropZone(element) {
  const { width, height } = rectOf(element);
  if (width < 60 || height < 30 || isRoot(element)) return false;
  if (hearsDrops(element))
    return (
      width * height < innerWidth * innerHeight * 0.6 &&
      !hearsEverything(element) &&
      !element.querySelector("[contenteditable], textarea")
    );
  return height >= 40 && isHeardAbove(element) && styleOf(element).borderTopStyle === "dashed";
}
