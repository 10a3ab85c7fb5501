// The list of runs, and the form that starts one.

import { call, get, pageUrl } from "./api.js";
import { badge, h, heading, problem, quiet, timeOf, when } from "./dom.js";
import { field, form, parseJson } from "./forms.js";
import { listing, queryWith, statusFilter } from "./listing.js";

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

const SEARCHED = ["q", "verified", "from", "to", "function_id", "metadata"];

/** @param {URLSearchParams} query */
async function searchForm(query) {
  const value = (/** @type {string} */ name) => query.get(name) ?? "";
  const search = async (/** @type {import("./forms.js").Values} */ values) =>
    (location.hash = `/runs${queryWith(Object.fromEntries([...SEARCHED, "runs"].map((name) => [name, values[name]])))}`);
  const element = form(
    "Search",
    search,
    field("Words", "q", { type: "search", value: value("q"), placeholder: "In the task, address or inputs" }),
    field("Verified", "verified", {
      value: value("verified"),
      choices: [
        ["", "Any"],
        ["true", "Yes"],
        ["false", "No"],
      ],
    }),
    field("From", "from", { type: "date", value: value("from") }),
    field("To", "to", { type: "date", value: value("to") }),
    await choiceOf("Function", "function_id", "/functions", { none: "Any", value: value("function_id") }),
    field("Metadata", "metadata", { value: value("metadata"), placeholder: "order=1042" }),
  );
  element.className = "search";
  return element;
}

/** Days are the reader's own, and the last one counts. @param {URLSearchParams} query */
function filterOf(query) {
  const filter = new URLSearchParams(
    [...query].filter(([name]) => /^(q|status|verified|function_id|metadata)$/.test(name)),
  );
  for (const [name, bound, time] of [
    ["from", "created_after", "00:00"],
    ["to", "created_before", "24:00"],
  ])
    if (query.has(name)) filter.set(bound, new Date(`${query.get(name)}T${time}`).toJSON() ?? "");
  return filter.toString();
}

/** @param {Visit} visit */
export async function runsPage({ query, signal }) {
  const status = query.get("status");
  const whenEmpty = SEARCHED.some((name) => query.has(name))
    ? ["No run matches. ", h("a", { href: "#/runs" }, "Show all"), "."]
    : status
      ? `No run is ${status}.`
      : ["No runs yet. ", h("a", { href: "#/runs/new" }, "Give the agent its first task"), "."];
  const [search, table] = await Promise.all([searchForm(query), runTable(signal, filterOf(query), whenEmpty)]);
  return [
    heading("Runs", h("a", { class: "button primary", href: "#/runs/new" }, "New run")),
    search,
    statusFilter("runs", ["queued", "running", "waiting", "succeeded", "failed", "cancelled"], status),
    table,
  ];
}

/** A choice among the caller's own things, if there are any. @param {string} label @param {string} name @param {string} path */
export async function choiceOf(label, name, path, { none = "None", value = "" } = {}) {
  /** @type {{items: {id: string, name?: string, first_name?: string, last_name?: string}[]}} */
  const { items } = await get(`${path}?limit=500`);
  const choices = items.map(
    (item) => /** @type {[string, string]} */ ([item.id, item.name ?? `${item.first_name} ${item.last_name}`]),
  );
  return items.length > 0 && field(label, name, { value, choices: [["", none], ...choices] });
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
