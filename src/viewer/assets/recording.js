// Making a function: of a run, or of what a person does in a session.

import { call, get } from "./api.js";
import { badge, button, h, region } from "./dom.js";
import { ask, field } from "./forms.js";
import { actionInWords } from "./steps.js";

/** @param {string} path @param {object} source @param {Content} [summary] */
export function saveAsFunction(path, source, summary) {
  /** @param {import("./forms.js").Values} values */
  const save = async ({ name, parameters = "" }) => {
    const lines = String(parameters)
      .split("\n")
      .filter((line) => line.trim());
    if (lines.some((line) => !line.includes("="))) throw new Error("Write each parameter as name=value.");
    const pairs = lines.map((line) => [
      line.slice(0, line.indexOf("=")).trim(),
      line.slice(line.indexOf("=") + 1).trim(),
    ]);
    location.hash = `/functions/${(await call("POST", path, { ...source, name, parameters: Object.fromEntries(pairs) })).id}`;
  };
  const hint = "One per line, with the value that was used this time.";
  ask(
    "Save as function",
    "Save",
    save,
    summary,
    field("Name", "name", { required: true }),
    field("Parameters", "parameters", { rows: 3, class: "mono", placeholder: "query=desk lamp", hint }),
  );
}

/** The buttons that start, save and discard a demonstration. @param {string} session Its path. */
export function recorder(session) {
  const [path, buttons] = [`${session}/demonstration`, region()];
  const save = async () => {
    /** @type {Schemas["Demonstrated"]} */
    const { actions } = await get(path);
    const lines = actions.map(({ action, target }) => h("li", {}, actionInWords(action, target, 60)));
    saveAsFunction(`${path}/function`, {}, h("ol", { class: "actions" }, lines));
  };
  /** @type {(isOn: boolean) => void} */
  const show = (isOn) =>
    buttons.update(isOn, () =>
      h(
        "div",
        { class: "row" },
        isOn
          ? [
              badge("running", "recording"),
              button("Save as function", save, "primary"),
              button("Discard", () => call("DELETE", path).then(() => show(false))),
            ]
          : button("Record a function", () => call("POST", path).then(() => show(true))),
      ),
    );
  show(false);
  get(path).then(
    () => show(true),
    () => {},
  );
  return buttons.element;
}
