// Forms, whose errors are shown beside them and which keep what was typed.

import { readJson } from "./api.js";
import { button, fill, h, messageOf, problem } from "./dom.js";

/** @typedef {Record<string, any>} Values By field name; a field left empty is absent. */

/**
 * @param {string} label @param {string} name
 * @param {{hint?: string, rows?: number, value?: string, choices?: [string, string][], [attribute: string]: unknown}} [options]
 */
export function field(label, name, { hint, rows, value, choices, ...rest } = {}) {
  const attributes = { name, autocomplete: "off", ...rest };
  const options = choices?.map(([choice, text]) => h("option", { value: choice, selected: choice === value }, text));
  const control = options
    ? h("select", attributes, options)
    : rows
      ? h("textarea", { rows, ...attributes }, value)
      : h("input", { value, ...attributes });
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", { class: "quiet" }, hint));
}

/** The API names a field as a program would. @param {string} message @param {HTMLFormElement} element */
const withLabels = (message, element) =>
  message.replace(/`([\w.]+)`/g, (whole, name) => {
    const control = element.querySelector(`[name="${name}"], [name="input.${name}"]`);
    return control ? `“${control.previousElementSibling?.textContent}”` : whole;
  });

/** @param {string} action @param {(values: Values, form: HTMLFormElement) => Promise<unknown>} submit @param {Content[]} fields */
export function form(action, submit, ...fields) {
  const [errors, send] = [h("div", { hidden: true }), h("button", { class: "primary" }, action)];
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    [send.disabled, errors.hidden] = [true, true];
    await submit(Object.fromEntries([...new FormData(element)].filter(([, value]) => value !== "")), element).catch(
      (error) => {
        fill(errors, problem(withLabels(messageOf(error), element)));
        errors.hidden = false;
      },
    );
    send.disabled = false;
  };
  const element = h("form", { class: "stack", onsubmit }, fields, errors, h("div", { class: "row" }, send));
  return element;
}

/** A form in a modal dialog, which closes once it has been taken. @param {string} title @param {string} action @param {(values: Values) => Promise<unknown>} submit @param {Content[]} fields */
export function ask(title, action, submit, ...fields) {
  const content = form(action, (values) => submit(values).then(() => dialog.close()), h("h2", {}, title), fields);
  content.lastElementChild?.append(button("Close", () => dialog.close()));
  const dialog = h("dialog", { class: "card", "aria-label": title }, content);
  dialog.onclose = () => dialog.remove();
  document.getElementById("page")?.append(dialog);
  dialog.showModal();
}

/** @param {string} label @param {string} question @param {string} breaks @param {() => Promise<unknown>} remove @param {() => unknown} [then] */
export const removal = (label, question, breaks, remove, then) =>
  button(
    label,
    () => ask(question, label, () => remove().then(then), h("p", {}, `${breaks} This cannot be undone.`)),
    "small danger",
  );

/** @param {string | undefined} text @param {string} what */
export function parseJson(text, what) {
  try {
    return text === undefined ? undefined : readJson(text);
  } catch (error) {
    throw new Error(`${what} is not JSON: ${messageOf(error)}`, { cause: error });
  }
}
