// What a person presses to operate a control that is itself hidden.

import { styleOf } from "../dom/properties.js";
import { focusedElement, parentOf } from "../dom/tree.js";
import { codeEditorOf } from "./code_editor.js";
import { boxAround } from "./combobox.js";
import { imageOf } from "../semantics/image_maps.js";
import { isCombobox, isTextField } from "../semantics/roles.js";
import { isDisplayed, isVisible } from "../semantics/visibility.js";

/**
 * What a person would press to operate the element: itself, or the styled label that stands in for it.
 * @param {Element} element @returns {Element | null}
 */
export function surfaceOf(element) {
  if (element instanceof HTMLAreaElement) return imageOf(element);
  const editor = codeEditorOf(element);
  if (editor) return editor;
  if (isVisible(element)) return element;
  if (!(element instanceof HTMLInputElement || element instanceof HTMLSelectElement)) return null;
  if (["checkbox", "radio", "file"].includes(element.type)) {
    const label = [...(element.labels ?? [])].find(isVisible);
    if (label) return label;
  }
  // A transparent native control laid over a drawn one still takes the clicks.
  const [parent, rect] = [parentOf(element), element.getBoundingClientRect()];
  const laidOver = rect.width > 1 && rect.height > 1 && rect.right > 0 && styleOf(element).pointerEvents !== "none";
  const styled = !isTextField(element) || element === focusedElement() || isCombobox(element);
  return laidOver && styled && isDisplayed(element) && parent && isVisible(parent) ? element : boxOfCaret(element);
}

/** @param {Element} input */
function boxOfCaret(input) {
  const box = isDisplayed(input) && boxAround(input);
  return box && isVisible(box) ? box : null;
}
