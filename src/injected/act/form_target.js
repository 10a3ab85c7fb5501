// Where a press would send a form.

import { focusedElement } from "../dom/tree.js";
import { elementOf } from "../refs/refs.js";

/** Where a press or Enter on the element would send a form by POST, if anywhere. @param {{ref?: string, enter: boolean}} options */
export function postTarget({ ref, enter }) {
  const element = ref ? elementOf(ref) : focusedElement();
  const button = element?.closest("button, input");
  if (!(button instanceof HTMLButtonElement || button instanceof HTMLInputElement) || !button.form) return null;
  if (!/^(submit|image)$/.test(button.type) && !(enter && button instanceof HTMLInputElement)) return null;
  const setting = (/** @type {string} */ name) =>
    button.getAttribute(`form${name}`) ?? button.form?.getAttribute(name) ?? "";
  return setting("method").toLowerCase() === "post"
    ? (URL.parse(setting("action"), document.baseURI)?.href ?? null)
    : null;
}
