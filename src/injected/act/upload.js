// Finding a file input.

import { handleOf } from "../dom/frames.js";
import { Refusal } from "../pure/refusal.js";
import { elementOf } from "../refs/refs.js";
import { inWords } from "../semantics/names.js";
import { isDisabled } from "../semantics/states.js";
import { controlOf } from "./choice.js";

/** The file input that the element is or stands for; null if it has to be clicked to open one. @param {{ref: string, count: number}} options */
export function fileInput({ ref, count }) {
  const element = controlOf(elementOf(ref));
  const inside = element.querySelectorAll("input[type=file]");
  const input = element.matches("input[type=file]") ? element : inside.length === 1 ? inside[0] : null;
  if (!(input instanceof HTMLInputElement)) return null;
  if (isDisabled(input)) throw new Refusal("disabled", `${inWords(input)} is disabled`);
  if (count > 1 && !input.multiple) throw new Refusal("invalid_value", `${inWords(input)} takes only one file`);
  return handleOf(input);
}
