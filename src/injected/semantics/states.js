// What a control holds, and the states that it is in.

import { attributesOf, styleOf, tagOf } from "../dom/properties.js";
import { clip, squeeze } from "../pure/text.js";
import { isEditor, isTextField, roleOf } from "./roles.js";
import { visibleText } from "./visible_text.js";

/** @param {Element} element */
export const isDisabled = (element) => element.matches(":disabled") || element.closest("[aria-disabled=true]") !== null;

/** @param {Element} element */
export const isReadOnly = (element) =>
  element.ariaReadOnly === "true" || (element.matches("input, textarea") && element.hasAttribute("readonly"));

/** @param {Element} element @returns {boolean | "mixed" | undefined} */
export function checkedState(element) {
  if (element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio")) {
    return element.indeterminate ? "mixed" : element.checked;
  }
  if (element.ariaChecked === "mixed") return "mixed";
  return element.ariaChecked || /^(checkbox|radio|switch)$/.test(roleOf(element))
    ? element.ariaChecked === "true"
    : undefined;
}

/** Fields that were given a secret, or were password fields before a "show" button changed them. @type {WeakSet<Element>} */
export const concealed = new WeakSet();

/** @param {Element} element */
export function isConcealed(element) {
  if (element instanceof HTMLInputElement && element.type === "password") concealed.add(element);
  const masked = isTextField(element) && styleOf(element).getPropertyValue("-webkit-text-security") !== "none";
  return masked || concealed.has(element);
}

/** In an editor a paragraph is a line, where `innerText` would make it two. @param {HTMLElement} editor */
function editorText(editor) {
  const lines = [...editor.childNodes];
  return (
    lines.every((line) => line instanceof HTMLParagraphElement)
      ? lines.map((line) => line.innerText.replace(/\n$/, "")).join("\n")
      : editor.innerText
  ).trim();
}

/** @param {Element} element @returns {string | undefined} */
export function rawValue(element) {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => squeeze(option.label)).join(", ");
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLInputElement) {
    if (element.type === "file") return [...(element.files ?? [])].map((file) => file.name).join(", ");
    return /^(checkbox|radio|button|submit|reset|image)$/.test(element.type) ? undefined : element.value;
  }
  if (isEditor(element)) return editorText(/** @type {HTMLElement} */ (element));
  const shown = /^(combobox|textbox)$/.test(roleOf(element)) ? visibleText(element, 200) : undefined;
  return element.ariaValueText ?? element.ariaValueNow ?? shown;
}

/**
 * @typedef {object} States
 * @property {string} [value]
 * @property {string} [url]
 * @property {string} [type]
 * @property {string} [placeholder]
 * @property {string} [range]
 * @property {string[]} [options]
 * @property {string[]} states
 */

const STATEFUL = /^(input|textarea|select|option|button|summary)$/;

/** @param {Element} element @param {string} role @param {string | undefined} value What it holds. @returns {States} */
export function statesOf(element, role, value) {
  // Most controls are plain links, which have nothing else to be asked.
  const isPlain = !STATEFUL.test(tagOf(element)) && !attributesOf(element).some((name) => /^(aria-|role$)/.test(name));
  if (isPlain && role === "link") return { states: isDisabled(element) ? ["disabled"] : [], url: linkTarget(element) };
  const checked = checkedState(element);
  const details = element.localName === "summary" && element.parentElement;
  const expanded = details ? String(details.hasAttribute("open")) : element.ariaExpanded;
  const hidden = Boolean(value) && isConcealed(element);
  const flags = {
    checked: checked === true,
    unchecked: checked === false,
    mixed: checked === "mixed",
    selected: element instanceof HTMLOptionElement ? element.selected : element.ariaSelected === "true",
    pressed: element.ariaPressed === "true",
    expanded: expanded === "true",
    collapsed: expanded === "false",
    current: Boolean(element.ariaCurrent) && element.ariaCurrent !== "false",
    disabled: isDisabled(element),
    readonly: isReadOnly(element),
    required: element.ariaRequired === "true" || element.matches(":required"),
    invalid: element.ariaInvalid === "true" || element.matches(":user-invalid"),
    multiple: element.ariaMultiSelectable === "true" || element.matches("select[multiple], input[multiple]"),
    filled: hidden,
  };
  /** @type {States} */
  const result = { states: Object.entries(flags).flatMap(([state, holds]) => (holds ? state : [])) };
  if (value && !hidden) result.value = clip(value, 1000);
  if (role === "link") result.url = linkTarget(element);
  if (element instanceof HTMLInputElement && /^(password|file|month|week|datetime-local)$/.test(element.type))
    result.type = element.type;
  if (element instanceof HTMLTextAreaElement) result.type = "textarea";
  if (role === "slider" || role === "spinbutton") {
    const [min, max] = [
      element.ariaValueMin ?? element.getAttribute("min"),
      element.ariaValueMax ?? element.getAttribute("max"),
    ];
    if (min !== null || max !== null) result.range = clip(`${min ?? ""}..${max ?? ""}`, 40);
  }
  if (role === "combobox" && element instanceof HTMLSelectElement) {
    result.options = [...element.options]
      .filter((option) => !option.hidden)
      .map((option) => clip(squeeze(option.label), 80))
      .slice(0, 1000);
  }
  if (!value) result.placeholder = clip(squeeze(element.getAttribute("placeholder")), 80) || undefined;
  return result;
}

/** @param {Element} link @returns {string | undefined} */
export function linkTarget(link) {
  const written = link.getAttribute("href");
  if (written === null || written === "#") return undefined;
  const url = link instanceof HTMLAnchorElement ? link.href : URL.parse(written, link.baseURI)?.href;
  return url && /^(https?|mailto|tel):/.test(url) ? clip(url, 2000) : undefined;
}
