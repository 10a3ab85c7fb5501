// Controls that show only while the pointer rests on what is around them.

import { bridge } from "../dom/bridge.js";
import { memoized } from "../dom/cache.js";
import { encloses, rectOf } from "../dom/geometry.js";
import { attributesOf, displayOf, isPainted, isRoot, styleOf } from "../dom/properties.js";
import { hasHoverRule, hasUnreadRules } from "../dom/stylesheets.js";
import { ancestorsOf, nearestAncestors } from "../dom/tree.js";
import { isCard, isRecord } from "./records.js";
import { hasHandler, hearsEverything } from "./roles.js";
import { isDrawn } from "./visibility.js";

/** @param {Element} element */
const hearsPointer = (element) =>
  !isRoot(element) &&
  rectOf(element).height < innerHeight / 2 &&
  ((bridge.hovers.has(element) && !hearsEverything(element)) ||
    attributesOf(element).some((name) => /^onmouse(over|enter)$/.test(name)));

/** Whether rules undo all that hides the element. They cannot undo its own `style`. @param {Element} hidden */
export function isShownByRule(hidden) {
  const ways = {
    display: displayOf(hidden) === "none",
    visibility: !isPainted(hidden),
    opacity: Number(styleOf(hidden).opacity) < 0.05,
  };
  const hiding = /** @type {const} */ (["display", "visibility", "opacity"]).filter((property) => ways[property]);
  return (
    hiding.length > 0 &&
    hiding.every(
      (property) => hasHoverRule(hidden, property) && !(/** @type {HTMLElement} */ (hidden).style?.[property]),
    )
  );
}

/** Whether hovering would show this hidden element: by a rule, or as far as can be told, by a script. */
export const showsOnHover = memoized((hidden) => {
  const around = nearestAncestors(hidden, 3);
  if (isShownByRule(hidden)) return true;
  const host = around.find(hearsPointer);
  // What a declared button opens, or what hangs below a pressed one, is a menu, whatever else the button listens for.
  if (
    [hidden.previousElementSibling, ...around.slice(0, 2)].some((opener) =>
      opener?.matches("[aria-expanded], [aria-haspopup]"),
    )
  )
    return false;
  const hangsBelow = styleOf(hidden).top.includes("100%");
  if (hangsBelow && hidden.previousElementSibling && hasHandler(hidden.previousElementSibling)) return false;
  if (host) return !host.matches(":hover");
  // A framework's listeners are out of sight, and so are the rules of a sheet from another site.
  const record = around.find((outer) => isRecord(outer) || isCard(outer));
  const isFaded = Number(styleOf(hidden).opacity) === 0;
  return (
    record !== undefined &&
    !record.matches(":hover") &&
    displayOf(hidden) !== "none" &&
    (isFaded || hasUnreadRules(hidden)) &&
    encloses(rectOf(record), rectOf(hidden))
  );
});

/** The outermost element that hides this one, if hovering would show it. @param {Element} element */
export function hiddenUntilHover(element) {
  const hider = [element, ...ancestorsOf(element)].findLast((outer) => !isDrawn(outer) || !isPainted(outer));
  return hider && showsOnHover(hider) ? hider : undefined;
}
