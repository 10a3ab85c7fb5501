// Getting a field ready for text, and reading back what it holds.

import { bridge } from "../dom/bridge.js";
import { forget } from "../dom/cache.js";
import { nextTask } from "../dom/timing.js";
import { ancestorsOf, focusedElement, isWithin, queryDeep } from "../dom/tree.js";
import { secretFields } from "../observe/masks.js";
import { compareValue, isDate } from "../pure/field_value.js";
import { Refusal } from "../pure/refusal.js";
import { setOf } from "../pure/text.js";
import { describe } from "../refs/description.js";
import { entries } from "../refs/entries.js";
import { elementOf } from "../refs/refs.js";
import { noteTyped } from "../refs/segments.js";
import { inWords } from "../semantics/names.js";
import { isTextField, roleOf } from "../semantics/roles.js";
import { checkedState, concealed, isConcealed, isDisabled, isReadOnly, rawValue } from "../semantics/states.js";
import { boxesInRow, codeBoxes } from "../widgets/code_boxes.js";
import { codeEditorOf } from "../widgets/code_editor.js";
import { datePartsOf } from "../widgets/date_field.js";
import { surfaceOf } from "../widgets/surface.js";
import { operable } from "./aim.js";
import { forgetAlteration, watchBlur } from "./blur_check.js";
import { announceChange, giveFocus } from "./focus.js";
import { guardWith } from "./guard.js";

/** How many ancestors of a field count as its own part of the page. */
const NEAR = 4;
const SET_DIRECTLY = setOf("date time month week datetime-local range color");

/** The field that the element is, labels or wraps. @param {Element} element @returns {HTMLElement} */
export function fieldOf(element) {
  const takesText = (/** @type {Element} */ field) =>
    isTextField(field) ||
    codeEditorOf(field) !== null ||
    (field instanceof HTMLInputElement && SET_DIRECTLY.has(field.type)) ||
    (field instanceof HTMLElement && field.isContentEditable);
  const own = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  const inside = takesText(own)
    ? [own]
    : queryDeep("input, textarea, [contenteditable], [role=textbox]", own).filter(
        (field) => takesText(field) && surfaceOf(field),
      );
  // A click on an editor's text finds no field, which lies beside it.
  const carets =
    inside.length || own.matches("button, a, select")
      ? []
      : queryDeep("textarea, [role=textbox]").filter((caret) => codeEditorOf(caret)?.contains(own));
  inside.push(...carets);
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
  /** Narrow fields that may turn out to share the value. @type {HTMLElement[] | undefined} */
  row: undefined,
};

/** @param {HTMLElement} field */
function focusAndSelect(field) {
  giveFocus(field);
  if (field.isContentEditable) getSelection()?.selectAllChildren(field);
  else if (!codeEditorOf(field)) /** @type {HTMLInputElement} */ (field).select();
  const focused = focusedElement();
  if (!focused || !(isWithin(focused, field) || (field.isContentEditable && isWithin(field, focused)))) {
    throw new Refusal("not_focusable", `${inWords(field)} does not take the focus`, true);
  }
}

/** @param {{ref: string, isDate: boolean}} options */
export function inspectField({ ref, isDate }) {
  const { element } = operable(ref, true);
  if (roleOf(element) === "slider" && !(element instanceof HTMLInputElement))
    return { kind: "slider", ref, origin: self.origin };
  if (isDate && datePartsOf(element)) return { kind: "date", ref, origin: self.origin };
  const field = fieldOf(element);
  const takesDate = isDate && field instanceof HTMLInputElement && /^(text|tel)$/.test(field.type);
  if (isDisabled(field)) throw new Refusal("disabled", `${inWords(field)} is disabled`, true);
  if (isReadOnly(field) && !takesDate)
    throw new Refusal("read_only", `${inWords(field)} is read-only; if it opens a picker, click it and choose there`);
  const kinds = {
    date: takesDate,
    direct: field instanceof HTMLInputElement && SET_DIRECTLY.has(field.type),
    code: codeEditorOf(field) !== null,
    editor: field.isContentEditable,
    lines: field instanceof HTMLTextAreaElement,
  };
  const kind = Object.entries(kinds).find(([, holds]) => holds)?.[0] ?? "line";
  return { kind, ref: field === element ? ref : describe(field).ref, origin: self.origin };
}

/** Focuses the field with its contents selected. A secret is not `wanted` until its frame has been checked. @param {{ref: string, length: number, wanted: string}} options */
export function beginFill({ ref, length, wanted }) {
  const field = fieldOf(elementOf(ref));
  filling.fields = codeBoxes(field, length);
  filling.row = filling.fields.length === 1 ? boxesInRow(field, length) : undefined;
  if (wanted) noteTyped(field, wanted);
  filling.before = rawValue(field) ?? "";
  filling.place = ancestorsOf(field);
  filling.wanted = wanted;
  forgetAlteration(field);
  for (const box of filling.fields) bridge.edited.add(box);
  focusAndSelect(field);
  guardWith(
    () => {
      // The page had its turn when the field took the focus, and may have changed the field's looks but not its place.
      if (
        !field.isConnected ||
        !isWithin(focusedElement() ?? document.body, field.isContentEditable ? document.documentElement : field)
      ) {
        throw new Refusal("not_focusable", `${inWords(field)} lost the focus before anything was typed`);
      }
    },
    () => !field.isConnected && focusedElement() === document.body && filling.fields.length === 1 && !filling.row,
  );
  return { empty: !filling.before && !codeEditorOf(field), boxes: filling.fields.length };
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
  const conceal = (/** @type {HTMLElement} */ box) => (concealed.add(box), secretFields.push(new WeakRef(box)));
  for (const box of [...boxes, ...(filling.row ?? [])]) conceal(box);
  for (const [index, character] of [...text].entries()) {
    // Boxes that do not declare their size pass the focus along by themselves.
    const next = filling.row?.[index] === focusedElement() ? filling.row?.[index] : undefined;
    const box = next ?? boxes[Math.min(index, boxes.length - 1)];
    if (index < boxes.length) focusAndSelect(box);
    if (!isWithin(focusedElement() ?? document.body, box)) return;
    const key = { key: character, bubbles: true, composed: true, cancelable: true };
    if (box.dispatchEvent(new KeyboardEvent("keydown", key)) && isWithin(focusedElement() ?? document.body, box)) {
      document.execCommand("insertText", false, character);
    }
    box.dispatchEvent(new KeyboardEvent("keyup", key));
    forget();
    if (boxes.length > 1 || filling.row) await nextTask();
  }
}

/** The field that a redraw put in this one's place. @param {HTMLElement} field */
function successorOf(field) {
  const alike = (/** @type {Element} */ other) =>
    ["id", "name", "placeholder"].every((key) => other.getAttribute(key) === field.getAttribute(key));
  const distance = filling.place.findIndex((parent) => parent.isConnected);
  const [successor, ...more] = [...(filling.place[distance]?.querySelectorAll(field.localName) ?? [])].filter(alike);
  // Where much was drawn anew, an empty field may be the next view's.
  const isSure = successor && !more.length && (distance < NEAR || rawValue(successor));
  return isSure ? /** @type {HTMLElement} */ (successor) : undefined;
}

/** Selects the text of the field that was drawn anew in the middle of typing, and says whether there is one. */
export function resumeFill() {
  const successor = filling.fields.length === 1 && !filling.fields[0].isConnected && successorOf(filling.fields[0]);
  if (successor) focusAndSelect((filling.fields[0] = successor));
  return Boolean(successor);
}

/** Whether a key would go to the field, or to one that a redraw left with the same text. */
export function stillFilling() {
  const [field] = filling.fields;
  const successor = field?.isConnected === false && successorOf(field);
  if (successor && rawValue(successor) === filling.wanted) giveFocus(successor);
  const focused = focusedElement() ?? document.body;
  return (
    focused === successor ||
    filling.place.slice(0, NEAR).some((parent) => parent.isConnected && isWithin(focused, parent))
  );
}

/** What the field holds now, or the field that a re-render put in its place; null if there is none. */
export function filledValue() {
  if (filling.row?.every((box) => rawValue(box)?.length === 1)) filling.fields = filling.row;
  if (filling.fields.length === 1) watchBlur(filling.fields[0], filling.before);
  const fields = filling.fields.flatMap((field) => (field.isConnected ? field : (successorOf(field) ?? [])));
  if (fields.length < filling.fields.length) return null;
  for (const box of fields) bridge.edited.add(box);
  const values = fields.map((field) => rawValue(field) ?? field.innerText);
  const isSecret = fields.some(isConcealed) || filling.fields.some((field) => concealed.has(field));
  const [{ wanted }, value] = [filling, values.join("")];
  const dateDigits = isDate(wanted) ? wanted.replace(/\D/g, "") : undefined;
  // Bare digits are not the date that was asked for.
  const linesIn = (/** @type {string} */ text) => text.split("\n").filter((line) => line.trim()).length;
  const kept = compareValue(wanted, value) === "kept" && value !== dateDigits && linesIn(value) >= linesIn(wanted);
  if (fields.length === 1 && !isSecret) noteTyped(fields[0], value);
  return isSecret ? { kept } : { kept, value, dateDigits };
}

/** @param {{ref: string}} options @returns {number | null} */
export const sliderValue = ({ ref }) => {
  const value = entries.get(ref)?.node.deref()?.ariaValueNow;
  return value ? Number(value) : null;
};
