// The list that a drop-down opens, where no role says what its options are.

import { gapBetween, rectOf } from "../dom/geometry.js";
import { cursorOf, floats, isRoot, tagOf } from "../dom/properties.js";
import { ancestorsOf, childrenOf, elementAt, isWithin, nearestAncestors } from "../dom/tree.js";
import { isWorded } from "../pure/text.js";
import { twinsOf } from "../semantics/records.js";
import { hasHandler } from "../semantics/roles.js";
import { checkedState } from "../semantics/states.js";
import { isDrawn, isVisible } from "../semantics/visibility.js";
import { generatedText, shownLines, visibleText } from "../semantics/visible_text.js";
import { disclosureOf, panelOf } from "./disclosure.js";
import { surfaceOf } from "./surface.js";
import { toggleOf } from "./toggle.js";

/** @param {Element} parent @param {number} depth @returns {Element[]} */
const fewBelow = (parent, depth) =>
  Array.prototype.slice
    .call(parent.children, -12)
    .flatMap((child) => [child, ...(depth ? fewBelow(child, depth - 1) : [])]);

/** The layers with text that show at the control: in it, beside it, or put there from the end of the page. @param {Element} control */
export function popupsAt(control) {
  const box = rectOf(surfaceOf(control) ?? control);
  const spots = [box.bottom + 14, box.top - 14, box.top + 4].map((y) =>
    elementAt(box.left + Math.min(box.width / 2, 30), y),
  );
  const near = [
    ...spots.flatMap((hit) => (hit ? [hit, ...ancestorsOf(hit)] : [])),
    ...[control, ...nearestAncestors(control, 3), document.body].flatMap((outer) => fewBelow(outer, 1)),
  ];
  const isPopup = (/** @type {Element} */ layer) =>
    !isRoot(layer) &&
    floats(layer) &&
    !isWithin(control, layer) &&
    isVisible(layer) &&
    rectOf(layer).height > 10 &&
    gapBetween(rectOf(layer), box) < 60 &&
    isWorded(visibleText(layer, 20));
  const own = [control, ...nearestAncestors(control, 1)]
    .filter((head) => disclosureOf(head) === "expanded")
    .flatMap((head) => panelOf(head) ?? []);
  const layers = [...new Set([...own, ...near.filter(isPopup)])];
  return layers.filter((layer) => !layers.some((other) => other !== layer && isWithin(layer, other)));
}

/** The outermost parts of a list that each are one thing to press. @param {Element} list @returns {Element[]} */
export function itemsIn(list) {
  return [...childrenOf(list)].flatMap((part) => {
    if (!(part instanceof Element) || !isDrawn(part) || !isWorded(visibleText(part, 20))) return [];
    const hasOwnText = [...childrenOf(part)].some((node) => node instanceof Text && isWorded(node.data));
    const points =
      hasHandler(part) || (cursorOf(part) === "pointer" && (cursorOf(list) !== "pointer" || twinsOf(part).length > 0));
    const isItem = part.matches("a, button, label, li, tr") || (points && shownLines(part).length <= 3);
    const isGroup = tagOf(part) === "li" && part.querySelector("li");
    return isVisible(part) && !isGroup && (hasOwnText || isItem) ? [part] : itemsIn(part);
  });
}

/** The pictures and symbols that an option shows. @param {Element} option */
export const marksIn = (option) =>
  [...option.querySelectorAll("svg, i")].filter(isVisible).length +
  Number(/[✓✔☑]/.test(visibleText(option, 200) + generatedText(option, "::before") + generatedText(option, "::after")));

/** Whether an option shows a tick; undefined if its list keeps no place for one. Any other picture may be an icon. @param {Element} option @param {Element[]} options */
export function isTicked(option, options) {
  const box = option.querySelector("input[type=checkbox], input[type=radio], [role=checkbox]");
  const declared = checkedState(box ?? option) ?? toggleOf(option)?.checked;
  if (declared !== undefined) return declared === true;
  const hasHiddenMark = (/** @type {Element} */ item) =>
    [...item.querySelectorAll("svg, i")].some((mark) => !isVisible(mark));
  if (hasHiddenMark(option)) return false;
  const unticked = options.slice(0, 200).find(hasHiddenMark);
  return /^[✓✔☑]|[✓✔☑]$/.test(visibleText(option, 200)) || (unticked && marksIn(option) > marksIn(unticked))
    ? true
    : undefined;
}
