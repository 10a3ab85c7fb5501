// Drop-downs that a script draws: the box around a bare input, and the native select that one stands for.

import { memoized } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { attributeOf, displayOf, isRoot, styleOf, tagOf } from "../dom/properties.js";
import { ancestorsOf } from "../dom/tree.js";
import { isCombobox } from "./roles.js";
import { isVisible } from "./visibility.js";

/** The bordered box that a person takes for the field, where the input is only a caret in it. @type {(input: Element) => Element | null} */
export const boxAround = memoized((input) => {
  if (!(input instanceof HTMLInputElement) || !isCombobox(input) || parseFloat(styleOf(input).borderBottomWidth) > 0)
    return null;
  const box = ancestorsOf(input)
    .slice(0, 5)
    .find((outer) => parseFloat(styleOf(outer).borderLeftWidth) > 0);
  const holdsMore =
    !box ||
    isRoot(box) ||
    rectOf(box).height > 200 ||
    box.querySelector("label, legend, h1, h2, h3, h4, a[href], [type=submit]");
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

/** Whether pressing it would take a choice or a value away. @param {Element} part */
export const removes = (part) =>
  /remove|clear/i.test(`${attributeOf(part, "class")} ${attributeOf(part, "aria-label")}`) && rectOf(part).width < 50;
