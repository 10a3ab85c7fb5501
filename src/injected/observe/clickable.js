// Which plain elements with a listener are controls of their own.

import { isFrame } from "../dom/frames.js";
import { attributeOf, cursorOf, styleOf } from "../dom/properties.js";
import { descendants, parentOf, shadowOf } from "../dom/tree.js";
import { hasHandler, OPERABLE_ROLES, roleOf } from "../semantics/roles.js";
import { isVisible } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";

export const CONTROLS =
  "a[href], button, input, select, textarea, summary, iframe, [role], [onclick], [contenteditable]";

/** Whether there is something to operate inside; a large element is assumed to hold some. @param {Element} element */
export function holdsControls(element) {
  let count = 0;
  for (const node of descendants(element)) {
    if (++count > 150) return true;
    if (!(node instanceof Element)) continue;
    if (
      hasHandler(node) ||
      isFrame(node) ||
      OPERABLE_ROLES.has(roleOf(node)) ||
      (attributeOf(node, "tabindex") === "0" && !node.firstChild)
    )
      return true;
    if (cursorOf(node) === "pointer" && cursorOf(parentOf(node) ?? node) !== "pointer") return true;
  }
  return false;
}

/** Whether a listener on this container offers nothing beyond the controls in it. @param {Element} element @param {string} role */
export function addsNothing(element, role) {
  const first = (shadowOf(element) ?? element).querySelector(CONTROLS);
  const isSame =
    first &&
    OPERABLE_ROLES.has(roleOf(first)) &&
    isVisible(first) &&
    visibleText(element, 200) === visibleText(first.closest("label") ?? first, 200);
  return role.endsWith("dialog") || Boolean(isSame && !element.matches("[draggable=true]"));
}

/** The like items of a list that has one handler for them all. @param {Element} container @returns {Element[]} */
export function delegatedItems(container) {
  if (styleOf(container).cursor === "pointer" || container.matches("tr, li, [role=row]")) return [];
  const parent = container instanceof HTMLTableElement ? container.tBodies[0] : container;
  const [first, second] = parent?.children ?? [];
  const alike = second && first.localName === second.localName && first.classList[0] === second.classList[0];
  return alike && (first.classList.length || first.matches("li, tr")) && parent.childElementCount <= 500
    ? [...parent.children]
    : [];
}
