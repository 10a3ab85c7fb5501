// Editors that draw their own text, and take keys through a field that is no more than a caret.

import { bridge } from "../dom/bridge.js";
import { memoized } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { cursorOf, isRoot, styleOf, tagOf } from "../dom/properties.js";
import { ancestorsOf, descendants, nearestAncestors } from "../dom/tree.js";
import { isDisplayed, isDrawn, isShown, isVisible, TRANSPARENT } from "../semantics/visibility.js";
import { shownLines } from "../semantics/visible_text.js";

/** @param {Element} field */
function isCaret(field) {
  const takesKeys =
    tagOf(field) === "textarea" || (tagOf(field) === "div" && "editContext" in field && field.editContext);
  if (!takesKeys || !isDisplayed(field) || field.ariaHidden === "true") return false;
  const { width, height } = rectOf(field);
  return (
    width < 20 || height < 4 || !isShown(field) || TRANSPARENT.test(styleOf(field).color) || tagOf(field) === "div"
  );
}

/** The part of an editor that shows a text cursor, which leaves out its line numbers. @param {Element} editor @param {Element} field */
function textAreaIn(editor, field) {
  let count = 0;
  for (const node of descendants(editor, (inner) => inner !== field && isDrawn(inner))) {
    if (++count > 600) break;
    if (
      node instanceof Element &&
      cursorOf(node) === "text" &&
      rectOf(node).width >= 40 &&
      !node.matches("input, textarea")
    )
      return node;
  }
  return undefined;
}

/** The editor that this field is the caret of. @type {(field: Element) => Element | null} */
export const codeEditorOf = memoized((field) => {
  const editor =
    isCaret(field) &&
    nearestAncestors(field, 3).find((outer) => rectOf(outer).width >= 80 && rectOf(outer).height >= 14);
  return editor && !isRoot(editor) && isVisible(editor) && textAreaIn(editor, field) ? editor : null;
});

/** The lines that the editor shows now. @param {Element} field */
export function shownCode(field) {
  const editor = codeEditorOf(field);
  const area = editor && textAreaIn(editor, field);
  return area ? shownLines(area).join("\n") : undefined;
}

/** The parts of the editor that are not the page's own text: its gutter and bars, and all of it once it is typed in. @param {Element} field */
export function editorChrome(field) {
  const editor = codeEditorOf(field);
  const area = editor && !bridge.edited.has(field) && textAreaIn(editor, field);
  if (!area) return editor ? [...editor.children] : [];
  const path = [area, ...ancestorsOf(area)].filter((part) => part !== editor && editor.contains(part));
  return path.flatMap((part) => [...(part.parentElement?.children ?? [])].filter((other) => other !== part));
}
