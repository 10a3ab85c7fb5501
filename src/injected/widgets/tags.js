// The choices that a drawn combobox shows, and how one is taken out of a tag picker.

import { gapBetween, rectOf, textRect } from "../dom/geometry.js";
import { floats, styleOf } from "../dom/properties.js";
import { descendants, fewElementsIn, nearestAncestors, parentOf } from "../dom/tree.js";
import { fold, isWorded, squeeze } from "../pure/text.js";
import { optionLabel } from "../semantics/names.js";
import { isDrawn, isVisible, showsText } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";
import { backingSelect, boxAround, isIcon } from "./combobox.js";

/** The texts in the box around a caret that are choices. @param {Element} caret @returns {Text[]} */
function choiceTexts(caret) {
  const box = boxAround(caret);
  const hints = caret.getAttribute("aria-describedby")?.split(" ") ?? [];
  const mayBeChoice = (/** @type {Element} */ part) =>
    isDrawn(part) &&
    !part.matches("[role=listbox]:not([aria-orientation=horizontal]) , button, select") &&
    !hints.includes(part.id) &&
    !(floats(part) && box && rectOf(part).top >= rectOf(box).bottom - 2);
  const texts = box ? [...descendants(box, mayBeChoice)].filter((node) => node instanceof Text) : [];
  // Tags come before the caret, and a single choice may be drawn over it. What follows is a list or a hint.
  const isChoice = (/** @type {Text} */ node) => {
    const [rect, parent, own] = [textRect(node), parentOf(node), rectOf(caret)];
    const isOver =
      rect.left < own.right && rect.right > own.left && rect.top < own.bottom - 4 && rect.bottom > own.top + 4;
    const isBefore = caret.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING;
    return (
      parent && showsText(parent) && (isOver || isBefore) && isWorded(node.data) && !node.data.trim().endsWith(":")
    );
  };
  return texts.filter(isChoice);
}

/** The labels that a drawn combobox shows as chosen, if that can be told. @param {Element} control */
export function chosenIn(control) {
  const select = backingSelect(control);
  if (select) return [...select.selectedOptions].map(optionLabel);
  return choiceTexts(control).map((node) => squeeze(node.data));
}

/** The tag that shows a choice: a small box of its own, in the control or next to it. @param {Element} control @param {string} label */
export function tagFor(control, label) {
  const own = rectOf(boxAround(control) ?? control);
  for (const scope of [boxAround(control) ?? control, ...nearestAncestors(control, 3)]) {
    const texts = [
      ...descendants(
        scope,
        (part) =>
          isDrawn(part) &&
          !part.matches("select") &&
          !(floats(part) && !part.contains(control) && rectOf(part).height > 40),
      ),
    ];
    const text = texts.find(
      (node) =>
        node instanceof Text &&
        fold(node.data.replace(/[×✕✖⨯]/g, "")) === fold(label) &&
        (gapBetween(textRect(node), own) < 80 || scope === control.parentElement || scope === boxAround(control)),
    );
    const wrappers = (text ? nearestAncestors(text, 3) : []).filter(
      (outer) =>
        !outer.contains(control) &&
        !outer.matches("td, tr") &&
        !isWorded(
          fold(visibleText(outer, 200))
            .replace(fold(label), "")
            .replace(/\bx$|^x\b/, ""),
        ) &&
        rectOf(outer).height < 60,
    );
    const isFramed = (/** @type {Element} */ outer) =>
      styleOf(outer).backgroundColor !== "rgba(0, 0, 0, 0)" || parseFloat(styleOf(outer).borderLeftWidth) > 0;
    const crossOf = (/** @type {Element} */ outer) =>
      fewElementsIn(outer, 12)
        .filter(
          (part) =>
            isVisible(part) && isIcon(part) && !part.contains(text ?? null) && !part.matches("img, :is(svg, button) *"),
        )
        .at(-1);
    const tag = wrappers.find(crossOf) ?? wrappers.find(isFramed);
    if (tag) return { tag, cross: crossOf(tag) };
  }
  return undefined;
}
