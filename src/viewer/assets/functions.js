// Functions: the list, and one function's program, versions, schedule and runs.

import { call, get, keepDoing, urlOf } from "./api.js";
import { badge, button, card, facts, h, heading, problem, quiet, region, when } from "./dom.js";
import { ask, field, form, parseJson, removal } from "./forms.js";
import { listing } from "./listing.js";
import { runTable } from "./runs.js";
import { programInWords, versionList } from "./versions.js";

/** @typedef {Schemas["Function"]} Recorded */

const EXTRACTION = {
  none: "No output",
  rules: "Learned rules, no model",
  code: "Code, no model",
  model: "One model extraction",
};

/** @param {Visit} visit */
export async function functionsPage({ signal }) {
  /** @type {Record<string, (recorded: Recorded, refresh: () => Promise<void>) => Content>} */
  const columns = {
    Name: ({ id, name }) => h("a", { href: `#/functions/${id}` }, name),
    Inputs: ({ program }) => h("code", {}, Object.keys(program.parameters).join(", ")),
    Output: ({ program }) => EXTRACTION[program.extraction],
    Version: ({ version, pinned }) => [version, pinned && [" ", badge("pinned")]],
    "Next run": ({ next_run_at: next }) => quiet(when(next)),
    Manage: ({ id, name, schedule }, refresh) =>
      removal(
        "Delete",
        `Delete ${name}?`,
        `Programs that call it will fail${schedule ? ", and its schedule will stop" : ""}.`,
        () => call("DELETE", `/functions/${id}`).then(refresh),
      ),
  };
  const whenEmpty = [
    "No functions yet. Open ",
    h("a", { href: "#/runs?status=succeeded" }, "a run that succeeded"),
    " and choose Save as function.",
  ];
  return [heading("Functions"), (await listing(signal, "/functions", columns, whenEmpty)).element];
}

/** @param {Recorded} recorded @returns {{properties: Record<string, {format?: string}>, required?: string[]}} */
const schemaOf = (recorded) => /** @type {any} */ (recorded.input_schema);

/** Field names are prefixed, since an input may be called anything. @param {Recorded} recorded @param {Record<string, unknown>} values */
const inputFields = (recorded, values) =>
  Object.entries(schemaOf(recorded).properties).map(([name, { format }]) =>
    field(name, `input.${name}`, {
      value: format === "file" ? undefined : String(values[name] ?? ""),
      type: format === "file" || format === "date" ? format : undefined,
      hint: schemaOf(recorded).required?.includes(name) ? undefined : "Optional.",
    }),
  );

/** @param {File} file */
async function asInput(file) {
  const reader = new FileReader();
  await new Promise((resolve) => ((reader.onloadend = resolve), reader.readAsDataURL(file)));
  return file.name ? { name: file.name, base64: reader.result } : null;
}

/** @param {Recorded} recorded @param {import("./forms.js").Values} values */
async function inputsIn({ program }, values) {
  const entry = async (/** @type {string} */ name, given = values[`input.${name}`] ?? "") => [
    name,
    given instanceof File ? await asInput(given) : given,
  ];
  return Object.fromEntries(await Promise.all(Object.keys(program.parameters).map((name) => entry(name))));
}

/** @param {string} path */
function batchForm(path) {
  const links = region();
  const start = async (/** @type {import("./forms.js").Values} */ { table }) => {
    const { items } = await call("POST", `${path}/batch`, table);
    const href = urlOf(`${path}/batches/${items[0].function.batch_id}?format=csv`);
    links.update(href, () =>
      h(
        "p",
        { role: "status" },
        `${items.length} calls are queued. `,
        h("a", { href }, "Their results so far, as CSV"),
      ),
    );
  };
  const hint = "CSV or JSON Lines, with one call's inputs in each row.";
  return [form("Start", start, field("File", "table", { type: "file", required: true, hint })), links.element];
}

/** @param {Recorded} recorded @param {(change: object) => Promise<void>} change */
function controls(recorded, change) {
  const { name, program, schedule, heal } = recorded;
  const edit = () =>
    ask(
      "Edit",
      "Save",
      async (values) => {
        const edited = parseJson(values.program, "The program");
        await change({
          name: values.name,
          program: JSON.stringify(edited) === JSON.stringify(program) ? undefined : edited,
        });
      },
      field("Name", "name", { value: name, required: true }),
      field("Program", "program", {
        rows: 18,
        class: "mono",
        value: JSON.stringify(program, null, 2),
        hint: "A changed program becomes a new version.",
      }),
    );
  const plan = () =>
    ask(
      "Schedule",
      "Save",
      async (values) =>
        change({
          schedule: values.cron
            ? {
                ...schedule,
                cron: values.cron,
                timezone: values.timezone,
                webhook_url: values.webhook,
                only_changes: values.report === "changes",
                inputs: await inputsIn(recorded, values),
              }
            : null,
        }),
      field("Cron", "cron", {
        value: schedule?.cron,
        class: "mono",
        placeholder: "0 9 * * MON-FRI",
        hint: "Leave it empty for no schedule.",
      }),
      field("Time zone", "timezone", { value: schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone }),
      field("Webhook", "webhook", { value: schedule?.webhook_url ?? undefined, type: "url" }),
      field("Send to it", "report", {
        value: schedule?.only_changes ? "changes" : "all",
        choices: [
          ["all", "Every run"],
          ["changes", "Only changes and failures"],
        ],
      }),
      inputFields(recorded, schedule?.inputs ?? program.parameters),
    );
  const script = (/** @type {string[]} */ [label, language, file]) =>
    h(
      "a",
      { class: "button", href: urlOf(`/functions/${recorded.id}/export?language=${language}`), download: file },
      label,
    );
  const exports = [
    ["Export Python", "python", "script.py"],
    ["Export TypeScript", "typescript", "script.mts"],
  ].map(script);
  return [
    button("Edit", edit),
    button("Schedule", plan),
    button(heal ? "Turn healing off" : "Turn healing on", () => change({ heal: !heal })),
    exports,
  ];
}

/** @param {Visit} visit */
export async function functionPage({ id, signal }) {
  const [path, body] = [`/functions/${id}`, region()];
  const runs = await runTable(signal, `function_id=${id}`, "It has not been called yet.");
  /** @param {Recorded} recorded */
  const draw = async (recorded) => {
    const { program, schedule } = recorded;
    /** @param {object} fields */
    const change = async (fields) => {
      const changed = await call("PATCH", path, { ...fields, base_version: recorded.latest_version });
      // Whoever edits or restores a pinned function wants runs to use the result.
      const movesPin = changed.pinned && changed.latest_version > recorded.latest_version;
      await draw(movesPin ? await call("PATCH", path, { pin: changed.latest_version }) : changed);
    };
    const start = async (/** @type {import("./forms.js").Values} */ values) =>
      (location.hash = `/runs/${(await call("POST", `${path}/runs`, { inputs: await inputsIn(recorded, values) })).id}`);
    const { items: versions } = await get(`${path}/versions?limit=500`);
    body.update([recorded, versions.length], () => [
      heading(recorded.name, controls(recorded, change)),
      facts({
        Output: EXTRACTION[program.extraction],
        Healing: recorded.heal ? "on" : "off",
        Schedule: schedule && [recorded.schedule_in_words, " ", h("code", { class: "quiet" }, schedule.cron)],
        "Next run": when(recorded.next_run_at),
      }),
      program.extraction_reason &&
        h("p", { class: "callout" }, `It needs a model, because ${program.extraction_reason}.`),
      recorded.schedule_error && problem(`Its schedule could not start a run: ${recorded.schedule_error}`),
      h(
        "div",
        { class: "columns" },
        h("div", { class: "stack" }, card("Program", programInWords(program)), h("h2", {}, "Runs"), runs),
        h(
          "div",
          { class: "stack" },
          card("Call", form("Run", start, inputFields(recorded, program.parameters))),
          card("Batch", batchForm(path)),
          card("Versions", versionList(recorded, versions, change)),
        ),
      ),
    ]);
  };
  const refresh = () => get(path).then(draw);
  await refresh();
  void keepDoing(signal, refresh);
  return body.element;
}
