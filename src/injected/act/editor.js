// Putting text into an editor, and reading it back, by the events of pasting and copying. Typed keys would set off
// indenting, brackets and shortcuts, and an editor shows only a part of a long text. The clipboard is not touched.

import { bridge } from "../dom/bridge.js";
import { forget } from "../dom/cache.js";
import { nextFrame } from "../dom/timing.js";
import { focusedElement, isWithin } from "../dom/tree.js";
import { paragraphsHtml } from "../pure/paragraphs.js";
import { rawValue } from "../semantics/states.js";
import { filling } from "./fill.js";

/** Says whether the page took the event on. @param {"paste" | "copy"} type @param {DataTransfer} clipboardData */
function isHandled(type, clipboardData) {
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  bridge.tellHook("input");
  (focusedElement() ?? filling.fields[0]).dispatchEvent(event);
  forget();
  return event.defaultPrevented;
}

/** False if it is still to be typed. @param {{text: string}} options */
export function pasteText({ text }) {
  const [data, isRich] = [new DataTransfer(), filling.fields[0].isContentEditable];
  data.setData("text/plain", text);
  if (isRich) data.setData("text/html", paragraphsHtml(text));
  if (isHandled("paste", data)) return true;
  const keepsSpace =
    getComputedStyle(filling.fields[0]).whiteSpaceCollapse !== "collapse" &&
    filling.fields[0].contentEditable === "plaintext-only";
  return (
    isRich &&
    !keepsSpace &&
    /\n\s*\n/.test(text.trim()) &&
    document.execCommand("insertHTML", false, paragraphsHtml(text))
  );
}

/** The selected text, as the editor itself would copy it. */
export function copiedText() {
  const [data, [field]] = [new DataTransfer(), filling.fields];
  isHandled("copy", data);
  return data.getData("text/plain") || (field instanceof HTMLTextAreaElement ? field.value : "");
}

/** An editor learns of a new selection, and draws a deletion, a moment later. */
export async function holdsOldText() {
  await nextFrame();
  const [field] = filling.fields;
  const hint = [...field.querySelectorAll("[contenteditable=false]")].map((part) => part.textContent).join("");
  const hasFocus = field.isConnected && isWithin(focusedElement() ?? document.body, field);
  return hasFocus && (rawValue(field) ?? "").replace(hint, "").replace(/[\s\ufeff\u200b]/g, "") !== "";
}
