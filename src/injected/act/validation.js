// A form that the browser itself refuses to send, with a bubble that no page shows.

import { focusedElement } from "../dom/tree.js";
import { inWords } from "../semantics/names.js";
import { isConcealed } from "../semantics/states.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

const attempt = {
  stop: new AbortController(),
  invalid: /** @type {Field[]} */ ([]),
  wasTried: false,
  wasPressed: false,
  wasSent: false,
};

/** @param {Node[]} roots */
export function watchForms(roots) {
  attempt.stop.abort();
  Object.assign(attempt, {
    stop: new AbortController(),
    invalid: [],
    wasTried: false,
    wasPressed: false,
    wasSent: false,
  });
  const listening = { capture: true, signal: attempt.stop.signal };
  for (const root of roots) {
    root.addEventListener("invalid", (event) => attempt.invalid.push(/** @type {Field} */ (event.target)), listening);
    root.addEventListener("submit", () => (attempt.wasSent = true), listening);
    root.addEventListener(
      "keydown",
      (event) => (attempt.wasPressed ||= /** @type {KeyboardEvent} */ (event).key === "Enter"),
      listening,
    );
    // Enter in a field clicks its form's button too.
    root.addEventListener(
      "click",
      ({ target }) => {
        const button = target instanceof Element && target.closest("button, input");
        attempt.wasPressed ||= !(
          target instanceof Element &&
          target.closest("input:not([type=submit], [type=button]), textarea, select, label")
        );
        attempt.wasTried ||=
          (button instanceof HTMLButtonElement || button instanceof HTMLInputElement) &&
          /^(submit|image)$/.test(button.type) &&
          button.form !== null;
      },
      listening,
    );
  }
}

/** A script that only checks a form fires the same event. One that reports to the person also moves the focus there. */
export function whyFormWasStopped() {
  const fields = [...new Set(attempt.invalid)].filter((field) => field.isConnected && !field.validity.valid);
  const isStopped =
    !attempt.wasSent &&
    (attempt.wasTried || (attempt.wasPressed && fields.some((field) => field === focusedElement())));
  // The browser's words may quote a part of the value.
  const reason = (/** @type {Field} */ field) =>
    isConcealed(field) && field.value ? "its value is not accepted" : field.validationMessage;
  return isStopped && fields.length
    ? fields
        .slice(0, 5)
        .map((field) => `${inWords(field)}: ${reason(field)}`)
        .join(" ")
    : null;
}
