// Getting a field ready for text, and reading back what it holds.

import { bridge } from "../dom/bridge.js";
import { forget } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { nextTask } from "../dom/timing.js";
import { ancestorsOf, focusedElement, isWithin, queryDeep } from "../dom/tree.js";
import { secretFields } from "../observe/masks.js";
import { compareValue, isDate } from "../pure/field_value.js";
import { Refusal } from "../pure/refusal.js";
import { setOf } from "../pure/text.js";
import { describe, elementOf, entries } from "../refs/refs.js";
import { inWords } from "../semantics/names.js";
import { isTextField, roleOf } from "../semantics/roles.js";
import { checkedState, concealed, isConcealed, isDisabled, isReadOnly, rawValue } from "../semantics/states.js";
import { surfaceOf } from "../semantics/surface.js";
import { operable } from "./aim.js";
import { forgetAlteration, watchBlur } from "./blur_check.js";
import { announceChange, giveFocus } from "./focus.js";
import { guardWith } from "./guard.js";

const SET_DIRECTLY = setOf("date time month week datetime-local range color");

/** The field that the element is, labels or wraps. @param {Element} element @returns {HTMLElement} */
function fieldOf(element) {
  const takesText = (/** @type {Element} */ field) =>
    isTextField(field) ||
    (field instanceof HTMLInputElement && SET_DIRECTLY.has(field.type)) ||
    (field instanceof HTMLElement && field.isContentEditable);
  const own = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  const inside = takesText(own)
    ? [own]
    : queryDeep("input, textarea, [contenteditable]", own).filter((field) => takesText(field) && surfaceOf(field));
  if (inside.length === 1) return /** @type {HTMLElement} */ (inside[0]);
  const instead = own.matches("select, [role=combobox], [role=listbox]")
    ? "; use select"
    : checkedState(own) === undefined
      ? ""
      : "; use check";
  throw new Refusal("not_editable", `${inWords(element)} takes no text${instead}`);
}

/** The field being filled. It is read back from here, because filling it may change what its ref means. */
export const filling = {
  fields: /** @type {HTMLElement[]} */ ([]),
  place: /** @type {Element[]} */ ([]),
  before: "",
  wanted: "",
};

/** Narrow fields side by side, which are a code's boxes only if there is one for each character. @param {HTMLElement} field @param {number} length */
function unmarkedBoxes(field, length) {
  const isBox = (/** @type {HTMLElement} */ box) =>
    box.matches("[size='1']:not([maxlength])") && rectOf(box).top === rectOf(field).top && rectOf(box).width < 70;
  const groups =
    length >= 4 && isBox(field)
      ? ancestorsOf(field)
          .slice(0, 3)
          .map((group) => [...group.querySelectorAll("input")])
      : [];
  return groups.find((group) => group.length === length && group[0] === field && group.every(isBox));
}

/** The one-character boxes of a code, from this one on. @param {HTMLElement} field @returns {HTMLElement[]} */
function codeBoxes(field) {
  const isBox = (/** @type {HTMLElement} */ box) => box.getAttribute("maxlength") === "1";
  if (!isBox(field)) return [field];
  const groups = ancestorsOf(field)
    .slice(0, 4)
    .map((group) => [...group.querySelectorAll("input")].filter(isTextField));
  const isCode = (/** @type {HTMLElement[]} */ group) => group.length >= 3 && group.length <= 12 && group.every(isBox);
  const boxes = /** @type {HTMLElement[]} */ (
    groups.findLast(isCode) ?? groups.map((group) => group.filter(isBox)).findLast(isCode) ?? [field]
  );
  return boxes.slice(boxes.indexOf(field));
}

/** @param {HTMLElement} field */
function focusAndSelect(field) {
  giveFocus(field);
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.select();
  else getSelection()?.selectAllChildren(field);
  const focused = focusedElement();
  if (!focused || !(isWithin(focused, field) || (field.isContentEditable && isWithin(field, focused)))) {
    throw new Refusal("not_focusable", `${inWords(field)} does not take the focus`, true);
  }
}

/** @param {{ref: string}} options */
export function inspectField({ ref }) {
  const { element } = operable(ref, true);
  if (roleOf(element) === "slider" && !(element instanceof HTMLInputElement))
    return { kind: "slider", ref, origin: self.origin };
  const field = fieldOf(element);
  if (isDisabled(field)) throw new Refusal("disabled", `${inWords(field)} is disabled`, true);
  if (isReadOnly(field))
    throw new Refusal("read_only", `${inWords(field)} is read-only; if it opens a picker, click it and choose there`);
  const direct = field instanceof HTMLInputElement && SET_DIRECTLY.has(field.type);
  const kind = direct
    ? "direct"
    : field.isContentEditable
      ? "editor"
      : field instanceof HTMLTextAreaElement
        ? "lines"
        : "line";
  return { kind, ref: field === element ? ref : describe(field).ref, origin: self.origin };
}

/** Focuses the field with its contents selected. A secret is not `wanted` until its frame has been checked. @param {{ref: string, length: number, wanted: string}} options */
export function beginFill({ ref, length, wanted }) {
  const field = fieldOf(elementOf(ref));
  filling.fields = unmarkedBoxes(field, length) ?? codeBoxes(field);
  filling.before = rawValue(field) ?? "";
  filling.place = ancestorsOf(field).slice(0, 4);
  filling.wanted = wanted;
  forgetAlteration(field);
  for (const box of filling.fields) bridge.edited.add(box);
  focusAndSelect(field);
  guardWith(() => {
    // The page had its turn when the field took the focus, and may have changed the field's looks but not its place.
    if (
      !field.isConnected ||
      !isWithin(focusedElement() ?? document.body, field.isContentEditable ? document.documentElement : field)
    ) {
      throw new Refusal("not_focusable", `${inWords(field)} lost the focus before anything was typed`);
    }
  });
  return { empty: !filling.before, boxes: filling.fields.length };
}

/** @param {{index: number}} options */
export const focusBox = ({ index }) => focusAndSelect(filling.fields[index]);

/** Dates, colours and ranges take keys in an order that depends on the locale, so their value is set. @param {{value: string}} options */
export function setValue({ value }) {
  const field = /** @type {HTMLInputElement} */ (filling.fields[0]);
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value =
    field.type === "datetime-local" ? value.trim().replace(" ", "T") : value.trim().replace(/^(\d:\d\d)/, "0$1");
  const taken =
    field.type === "range"
      ? Number(trial.value) === Number(value)
      : field.type === "color"
        ? trial.value === value.trim().toLowerCase()
        : trial.value || !value;
  if (!taken) {
    const formats = {
      date: "2026-03-31",
      time: "14:30",
      month: "2026-03",
      week: "2026-W14",
      "datetime-local": "2026-03-31T14:30",
      color: "#ff8800",
    };
    const like = Object.entries(formats).find(([type]) => type === field.type)?.[1];
    const wanted = like
      ? `a value like ${like}`
      : `a number from ${field.min || 0} to ${field.max || 100} in steps of ${field.step || 1}`;
    throw new Refusal("invalid_value", `${inWords(field)} takes ${wanted}`);
  }
  field.value = filling.wanted = trial.value;
  announceChange(field);
}

/**
 * Types a secret from inside the document whose origin was checked. Key events would go wherever the focus is,
 * and another site's frame can take the focus at any moment.
 * @param {{text: string, origin: string}} options
 */
export async function typeSecret({ text, origin }) {
  if (self.origin !== origin) throw new Refusal("page_changed", "the page changed before the secret was typed");
  bridge.guard = null;
  filling.wanted = text;
  const boxes = filling.fields;
  for (const box of boxes) concealed.add(box);
  secretFields.push(...boxes.map((box) => new WeakRef(box)));
  for (const [index, character] of [...text].entries()) {
    const box = boxes[Math.min(index, boxes.length - 1)];
    if (index < boxes.length) focusAndSelect(box);
    if (!isWithin(focusedElement() ?? document.body, box)) return;
    const key = { key: character, bubbles: true, composed: true, cancelable: true };
    if (box.dispatchEvent(new KeyboardEvent("keydown", key)) && isWithin(focusedElement() ?? document.body, box)) {
      document.execCommand("insertText", false, character);
    }
    box.dispatchEvent(new KeyboardEvent("keyup", key));
    forget();
    if (boxes.length > 1) await nextTask();
  }
}

/** What the field holds now, or the field that a re-render put in its place; null if there is none. */
export function filledValue() {
  if (filling.fields.length === 1) watchBlur(filling.fields[0], filling.before);
  const values = filling.fields.map((field) => {
    if (field.isConnected) return rawValue(field) ?? field.innerText;
    const alike = (/** @type {Element} */ other) =>
      ["id", "name", "placeholder"].every((key) => other.getAttribute(key) === field.getAttribute(key));
    const successors = [
      ...(filling.place.find((parent) => parent.isConnected)?.querySelectorAll(field.localName) ?? []),
    ].filter(alike);
    if (successors.length !== 1) return null;
    bridge.edited.add(successors[0]);
    return rawValue(successors[0]);
  });
  if (values.includes(null)) return null;
  const [{ wanted }, value] = [filling, values.join("")];
  const dateDigits = isDate(wanted) ? wanted.replace(/\D/g, "") : undefined;
  // Bare digits are not the date that was asked for.
  const kept = compareValue(wanted, value) === "kept" && value !== dateDigits;
  return filling.fields.some(isConcealed) ? { kept } : { kept, value, dateDigits };
}

/** @param {{ref: string}} options @returns {number | null} */
export const sliderValue = ({ ref }) => {
  const value = entries.get(ref)?.node.deref()?.ariaValueNow;
  return value ? Number(value) : null;
};
