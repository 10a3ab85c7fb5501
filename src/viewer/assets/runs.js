// The list of runs, and the form that starts one.

import { call, get, pageUrl } from "./api.js";
import { badge, h, heading, problem, quiet, timeOf, when } from "./dom.js";
import { field, form, parseJson } from "./forms.js";
import { listing, statusFilter } from "./listing.js";

/** @param {Run} run */
export const verdict = (run) =>
  run.status === "succeeded" && (run.verified ? badge("verified") : badge("unverified", "not verified"));

/** @type {Record<string, (run: Run) => Content>} */
const COLUMNS = {
  Task: (run) => h("a", { href: pageUrl(`/runs/${run.id}`) }, run.task),
  Status: (run) => badge(run.status),
  Result: (run) => verdict(run) || (run.status === "failed" && quiet(run.error?.code.replaceAll("_", " "))),
  Steps: (run) => run.steps,
  Tokens: (run) => run.usage.total_tokens.toLocaleString(),
  Time: timeOf,
  Started: (run) => quiet(when(run.created_at)),
};

/** @param {AbortSignal} signal @param {string} filter @param {Content} whenEmpty */
export const runTable = async (signal, filter, whenEmpty) =>
  (await listing(signal, `/runs?${filter}`, COLUMNS, whenEmpty)).element;

/** @param {Visit} visit */
export async function runsPage({ query, signal }) {
  const status = query.get("status");
  const whenEmpty = status
    ? `No run is ${status}.`
    : ["No runs yet. ", h("a", { href: "#/runs/new" }, "Give the agent its first task"), "."];
  return [
    heading("Runs", h("a", { class: "button primary", href: "#/runs/new" }, "New run")),
    statusFilter("runs", ["queued", "running", "waiting", "succeeded", "failed", "cancelled"], status),
    await runTable(signal, status ? new URLSearchParams({ status }).toString() : "", whenEmpty),
  ];
}

/** A choice among the caller's own things, if there are any. @param {string} label @param {string} name @param {string} path */
export async function choiceOf(label, name, path) {
  /** @type {{items: {id: string, name?: string, first_name?: string, last_name?: string}[]}} */
  const { items } = await get(`${path}?limit=500`);
  const choices = items.map(
    (item) => /** @type {[string, string]} */ ([item.id, item.name ?? `${item.first_name} ${item.last_name}`]),
  );
  return items.length > 0 && field(label, name, { choices: [["", "None"], ...choices] });
}

export async function newRunPage() {
  const [{ model }, ...identities] = await Promise.all([
    get("/project"),
    choiceOf("Vault", "vault_id", "/vaults"),
    choiceOf("Persona", "persona_id", "/personas"),
    choiceOf("Profile", "profile", "/profiles"),
  ]);
  /** @param {import("./forms.js").Values} values */
  const start = async ({ schema, max_steps, approval, ...rest }) => {
    const run = await call("POST", "/runs", {
      ...rest,
      ...(approval === "read_only" ? { read_only: true } : { approval }),
      max_steps: max_steps && Number(max_steps),
      response_format: parseJson(schema, "The schema"),
    });
    location.hash = `/runs/${run.id}`;
  };
  const more = [
    field("Approval", "approval", {
      choices: [
        ["", "Never ask"],
        ["consequential", "Ask before each write"],
        ["every_step", "Ask before every step"],
        ["read_only", "Read only: send no write"],
      ],
    }),
    field("Most steps", "max_steps", { type: "number", min: 1, max: 500, placeholder: "25" }),
    identities,
  ];
  const fields = [
    field("Task", "task", { rows: 3, required: true, placeholder: "Find the three cheapest desk lamps" }),
    field("Start URL", "url", { placeholder: "https://example.com", inputmode: "url" }),
    field("Output schema", "schema", {
      rows: 5,
      class: "mono",
      spellcheck: "false",
      hint: "Optional. A JSON Schema that the output must fit.",
    }),
    field("Model", "model", { placeholder: model ?? "provider/name" }),
    more,
  ];
  const unset =
    !model &&
    problem(
      "This service has no default model. Start it with ERRAND_MODEL=provider/name, or name a model whose key it has.",
    );
  return h(
    "div",
    { class: "stack narrow" },
    heading("New run"),
    unset,
    h("div", { class: "card" }, form("Start run", start, fields)),
  );
}
