// Many fields correct or erase what was typed only when they are left, which happens in some later action.

import { forget } from "../dom/cache.js";
import { positionOf } from "../dom/properties.js";
import { focusedElement, isWithin } from "../dom/tree.js";
import { compareValue, isDate, isNumber } from "../pure/field_value.js";
import { Refusal } from "../pure/refusal.js";
import { clip, containsText } from "../pure/text.js";
import { inWords } from "../semantics/names.js";
import { isCombobox, roleOf } from "../semantics/roles.js";
import { isConcealed, rawValue } from "../semantics/states.js";
import { isVisible } from "../semantics/visibility.js";
import { isIcon } from "../widgets/combobox.js";

/** A field that changed its value after it was read back. @type {{field: Element, message: string} | null} */
let altered = null;

/** @type {WeakMap<Element, AbortController>} */
const watches = new WeakMap();

/** @param {string} typed */
const timesWritten = (typed) => document.documentElement.textContent.split(typed).length;

/** @param {HTMLElement} field @param {string} before What it held before it was filled. */
export function watchBlur(field, before) {
  const [typed, done] = [rawValue(field)?.trim() ?? "", new AbortController()];
  if (!typed || isConcealed(field) || focusedElement() !== field) return;
  watches.set(field, done);
  const listening = { capture: true, signal: done.signal };
  const isLayerOver = (/** @type {Element} */ layer) =>
    /absolute|fixed/.test(positionOf(layer)) && !isWithin(field, layer);
  /** @type {string | undefined} */
  let onLeaving;
  const note = () => void (onLeaving ??= rawValue(field)?.trim());
  for (const type of ["change", "blur"]) addEventListener(type, note, listening);
  const writtenBefore = timesWritten(typed);
  const compare = () => {
    forget();
    const now = rawValue(field) ?? "";
    const isReverted =
      isCombobox(field) && now === before && !containsText(now, typed) && !isNumber(typed) && !isDate(typed);
    // Text that is gone from its field may have become a tag or a list's item.
    const isLost = () =>
      now.trim() ? isReverted || compareValue(typed, now) === "changed" : timesWritten(typed) <= writtenBefore;
    if (done.signal.aborted || onLeaving !== typed || !isVisible(field) || !isLost()) return;
    const [was, is] = [typed, now].map((text) => (isNumber(text) ? text : JSON.stringify(clip(text, 80))));
    altered = {
      field,
      message: `${inWords(field)} changed ${was} to ${is} when it was left, so this action was stopped; repeat it to go on with ${is}`,
    };
    done.abort();
  };
  // Enter, Escape, a click, a suggestion, a picker's day and a number's stepper are all meant to change the field.
  addEventListener("keydown", (event) => /^(Enter|Escape)$/.test(event.key) && done.abort(), listening);
  addEventListener("click", (event) => event.composedPath().includes(field) || done.abort(), listening);
  addEventListener(
    "pointerdown",
    (event) => {
      const path = event.composedPath().filter((node) => node instanceof Element);
      const sends = path.some((node) => node.matches("[type=submit], form button:not([type])"));
      const suggests = (/** @type {Element} */ node) =>
        /^(option|listitem)$/.test(roleOf(node)) && !isWithin(field, node);
      if (
        !sends &&
        path.some(
          (node) => suggests(node) || (isIcon(node) && node.parentElement?.contains(field)) || isLayerOver(node),
        )
      )
        done.abort();
      else if (!isNumber(typed) && !path.includes(field)) note();
    },
    listening,
  );
  addEventListener(
    "focusout",
    () => {
      compare();
      // Some fields take a frame or two, but what follows input elsewhere is that input's doing.
      const finish = () => (compare(), done.abort());
      for (const type of ["keydown", "input"]) addEventListener(type, finish, listening);
      setTimeout(finish, 150);
    },
    { once: true, signal: done.signal },
  );
}

/** Stops, once, whatever would go on as if the value had been kept. */
export function refuseIfAltered() {
  const message = altered?.message;
  altered = null;
  if (message) throw new Refusal("value_not_set", message);
}

/** A field that is filled again, or was read back after it was left, gets a fresh start. @param {Element} field */
export function forgetAlteration(field) {
  watches.get(field)?.abort();
  if (altered?.field === field) altered = null;
}
