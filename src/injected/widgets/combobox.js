// Drop-downs that a script draws: the box around a bare input, and the native select that one stands for.

import { memoized } from "../dom/cache.js";
import { encloses, rectOf } from "../dom/geometry.js";
import { displayOf, floats, isRoot, styleOf, tagOf } from "../dom/properties.js";
import { ancestorsOf, nearestAncestors } from "../dom/tree.js";
import { isWorded } from "../pure/text.js";
import { hasHandler, isCombobox } from "../semantics/roles.js";
import { isVisible } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";

/** The bordered box that a person takes for the field, where the input is only a caret in it. @type {(input: Element) => Element | null} */
export const boxAround = memoized((input) => {
  if (!(input instanceof HTMLInputElement) || !isCombobox(input) || parseFloat(styleOf(input).borderBottomWidth) > 0)
    return null;
  const hasBorder = (/** @type {Element} */ part) => parseFloat(styleOf(part).borderLeftWidth) > 0;
  // The border may be drawn by a layer over the box, to leave a gap for its label.
  const outlineOf = (/** @type {Element} */ outer) =>
    [...outer.children].find((layer) => floats(layer) && hasBorder(layer) && encloses(rectOf(layer), rectOf(outer), 2));
  const box = nearestAncestors(input, 5).find((outer) => hasBorder(outer) || outlineOf(outer));
  const holdsMore =
    !box ||
    isRoot(box) ||
    rectOf(box).height > 200 ||
    box.querySelector("label, legend:not([aria-hidden=true] *), h1, h2, h3, h4, a[href], [type=submit]");
  return holdsMore || box.querySelectorAll("input:not([type=hidden]), textarea, select").length > 1 ? null : box;
});

/** The hidden select that holds a drawn combobox's value. It is inside the widget or just before it. @type {(control: Element) => HTMLSelectElement | null} */
export const backingSelect = memoized((control) => {
  if (!isCombobox(control) || tagOf(control) === "button" || tagOf(control) === "select") return null;
  const wrappers = [control, ...ancestorsOf(control).slice(0, 2)].filter(
    (outer) => outer.querySelectorAll("[role=combobox]").length <= 1,
  );
  const select = [control.querySelector("select"), ...wrappers.map((outer) => outer.previousElementSibling)].find(
    (near) => near instanceof HTMLSelectElement,
  );
  return select &&
    (select.ariaHidden === "true" ||
      select.tabIndex < 0 ||
      (displayOf(select) === "none" && tagOf(control) !== "input")) &&
    !isVisible(select)
    ? select
    : null;
});

/** A small picture or symbol, such as the cross that takes a tag or a value away. @param {Element} part */
export function isIcon(part) {
  const { width, height } = rectOf(part);
  if (width < 4 || width > 40 || height < 4 || height > 60 || part.matches("input, :has(input)")) return false;
  const text = visibleText(part, 4);
  const isPressable = part.matches("svg, i, a, button, [role=button]") || hasHandler(part);
  return text ? !isWorded(text) || /^x$/i.test(text) : isPressable || styleOf(part).backgroundImage !== "none";
}
