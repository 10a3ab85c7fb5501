// Stand-ins for what the remote browser shows outside its page, and so outside the picture.

import { access, call } from "./api.js";
import { button, h, messageOf, notify } from "./dom.js";

/** @typedef {(message: {type: string, [field: string]: unknown}) => void} Send */

/** @param {Content[]} content */
const bar = (...content) => h("div", { class: "bar prompt", role: "alert" }, content);

/** @param {Schemas["Dialog"]} dialog @param {(action: object) => void} act */
export function dialogBar({ type, message, default_text: value }, act) {
  const text = type === "prompt" ? h("input", { "aria-label": "Your reply", value }) : undefined;
  const answers = [
    text,
    button("OK", () => act({ type: "dialog", accept: true, text: text?.value }), "small"),
    button("Dismiss", () => act({ type: "dialog", accept: false }), "small"),
  ];
  return bar(`The page asks: ${message}`, !access.readOnly && answers);
}

/** @param {string} session @param {boolean} multiple @param {Send} send */
export function chooserBar(session, multiple, send) {
  const upload = async (/** @type {File} */ file) => {
    const body = new FormData();
    body.set("file", file);
    return (await call("POST", `/sessions/${session}/files`, body)).id;
  };
  const input = h("input", { type: "file", multiple, "aria-label": "File for the page" });
  input.onchange = () =>
    Promise.all([...(input.files ?? [])].map(upload)).then(
      (ids) => send({ type: "files", file_ids: ids }),
      (error) => notify(messageOf(error)),
    );
  return bar(
    "The page asks for a file.",
    input,
    button("Cancel", () => send({ type: "files", file_ids: [] }), "small"),
  );
}

/** @param {string} origin @param {Send} send */
export function signInBar(origin, send) {
  const username = h("input", { "aria-label": "User name", placeholder: "User name", autocomplete: "off" });
  const password = h("input", {
    "aria-label": "Password",
    placeholder: "Password",
    type: "password",
    autocomplete: "new-password",
  });
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    send({ type: "sign_in", username: username.value, password: password.value });
    password.value = "";
  };
  return h(
    "form",
    { onsubmit },
    bar(`${origin} asks you to sign in.`, username, password, h("button", { class: "small" }, "Sign in")),
  );
}

/**
 * @param {{ref: string, type: string, value: string, options?: {label: string, value: string, selected: boolean, disabled: boolean}[]}} picker
 * @param {HTMLElement} screen @param {[number, number]} at As shares of the picture. @param {Send} send
 */
export function pickerBox({ ref, type, value, options }, screen, [left, top], send) {
  const layer = screen.querySelector("textarea");
  const pick = (/** @type {string} */ chosen) => {
    send({ type: "pick", ref, value: chosen, is_option: !input });
    layer?.focus();
  };
  const input = options?.length ? null : h("input", { type, value, "aria-label": "Value" });
  const isShared = (/** @type {string} */ label) => options?.filter((other) => other.label === label).length !== 1;
  const choices = options?.map(({ label, value, selected, disabled }) =>
    Object.assign(
      button(label, () => pick(isShared(label) ? value : label)),
      { disabled, ariaPressed: String(selected) },
    ),
  );
  const box = h(
    "div",
    { class: "picker card", role: "group", "aria-label": "Choose a value" },
    input ? [input, button("Set", () => pick(input.value), "primary")] : choices,
  );
  Object.assign(box.style, { left: `${Math.min(left, 0.7) * 100}%`, top: `${Math.min(top, 0.55) * 100}%` });
  box.onkeydown = ({ key }) => {
    if (key === "Escape") layer?.focus();
    if (key === "Enter" && input) pick(input.value);
  };
  screen.querySelector(".picker")?.remove();
  screen.append(box);
  (input ?? choices?.find((choice) => choice.ariaPressed === "true") ?? choices?.[0])?.focus();
  layer?.addEventListener("focus", () => box.remove(), { once: true });
}
