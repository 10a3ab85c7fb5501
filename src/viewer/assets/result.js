// How a run ended: its answer, its output with the unverified values marked, and its evidence.

import { access, urlOf } from "./api.js";
import { button, code, copy, h, problem, quiet, withoutRefs } from "./dom.js";
import { checkList } from "./run_details.js";
import { verdict } from "./runs.js";
import { failureInWords } from "./writes.js";

/** A table draws this many rows at first, and more as it is scrolled. */
const ROWS_AT_ONCE = 40;

/** @param {string} pointer @param {string | number} key */
const below = (pointer, key) => `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** @param {Content} text @param {string} pointer @param {Set<string>} unverified */
const marked = (text, pointer, unverified) =>
  unverified.has(pointer) || unverified.has(pointer.replace(/\/[^/]*$/, ""))
    ? h("mark", { title: "A check did not pass this value" }, text)
    : text && h("button", { type: "button", class: "value", "data-pointer": pointer, title: "Show its source" }, text);

/** @param {unknown} value @param {string} pointer @param {Set<string>} unverified @param {string} indent @returns {Content} */
function asJson(value, pointer, unverified, indent = "") {
  if (!value || typeof value !== "object" || JSON.isRawJSON?.(value) || !Object.keys(value).length)
    return marked(JSON.stringify(value), pointer, unverified);
  const isList = Array.isArray(value);
  const entries = Object.entries(value).map(([key, item], index) => [
    `${index ? "," : ""}\n${indent}  ${isList ? "" : `${JSON.stringify(key)}: `}`,
    asJson(item, below(pointer, key), unverified, `${indent}  `),
  ]);
  return [isList ? "[" : "{", entries, `\n${indent}${isList ? "]" : "}"}`];
}

/** @param {unknown} value @param {string} pointer @param {Set<string>} unverified @returns {HTMLElement[]} A table for each list. */
function asTables(value, pointer, unverified) {
  if (!value || typeof value !== "object") return [];
  if (!Array.isArray(value))
    return Object.entries(value).flatMap(([key, item]) => asTables(item, below(pointer, key), unverified));
  const keys = value.every((row) => row?.constructor === Object) ? [...new Set(value.flatMap(Object.keys))] : null;
  const cell = (/** @type {unknown} */ item, /** @type {string} */ at) =>
    h(
      "td",
      {},
      typeof item === "string" ? marked(item, at, unverified) : item !== undefined && asJson(item, at, unverified),
    );
  const line = (/** @type {any} */ row, /** @type {string} */ at) =>
    h("tr", {}, keys?.map((key) => cell(row[key], below(at, key))) ?? cell(row, at));
  const body = h("tbody");
  const drawMore = () => {
    const start = body.rows.length;
    const rows = value.slice(start, start + Math.max(ROWS_AT_ONCE, Math.min(start, 1000)));
    body.append(...rows.map((row, index) => line(row, below(pointer, start + index))));
  };
  drawMore();
  const table = h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        (keys ?? ["value"]).map((key) => h("th", {}, key)),
      ),
    ),
    body,
  );
  const title = `${pointer.slice(1) || "Output"}: ${value.length} ${value.length === 1 ? "row" : "rows"}`;
  const onscroll = () => scroller.scrollTop + scroller.clientHeight * 2 > scroller.scrollHeight && drawMore();
  /** @type {HTMLElement} */
  const scroller = h("div", { class: "scroller output", tabindex: 0, onscroll }, table);
  return [h("h3", {}, title), ...(value.length ? [scroller] : [])];
}

/** @param {Run} run @returns {Content} */
function outputOf({ output, unverified }) {
  if (output === null) return null;
  const doubted = new Set(unverified);
  const tables = asTables(output, "", doubted);
  const isAllLists = Array.isArray(output) || Object.values(Object(output)).every(Array.isArray);
  const json = h("details", { open: !tables.length || !isAllLists }, h("summary", {}, "Output as JSON"));
  // A long output has an element for each value, so it is drawn only once it is opened.
  const draw = () => json.append(code(asJson(output, "", doubted)));
  if (json.hasAttribute("open")) draw();
  else json.addEventListener("toggle", draw, { once: true });
  return [tables, json];
}

/** Where a value was shown, with its text marked in its record. @param {Schemas["ValueSource"] | null} source */
export function sourceCard(source) {
  if (!source) return h("p", { class: "callout", role: "status" }, "No place on a page is known for this value.");
  const { pointer, step, url, record, text } = source;
  const at = record.indexOf(text);
  const shown =
    at < 0
      ? [record, " ", h("mark", {}, text)]
      : [record.slice(0, at), h("mark", {}, text), record.slice(at + text.length)];
  return h(
    "div",
    { class: "callout stack tight", role: "status" },
    quiet(`${pointer || "The output"} was shown in step ${step}, at ${url}`),
    h("p", {}, shown),
  );
}

/** @param {Run} run @param {(step: number) => void} choose @param {(pointer: string) => void} showSource */
export function resultCard(run, choose, showSource) {
  if (!run.finished_at) return null;
  const quote = (/** @type {Schemas["Evidence"]} */ { quote, step }) =>
    h(
      "li",
      { class: "row spread" },
      h("q", {}, quote),
      button(`Step ${step}`, () => choose(step), "small"),
    );
  const download = (/** @type {string} */ format) =>
    h(
      "a",
      {
        class: "button small",
        href: urlOf(`/runs/${run.id}/output?format=${format}`),
        download: `${run.id}.${format}`,
      },
      format.toUpperCase(),
    );
  const copying =
    run.output !== null &&
    h(
      "div",
      { class: "row" },
      button("Copy JSON", () => copy(JSON.stringify(run.output, null, 2)), "small"),
      ["json", "csv"].map(download),
    );
  const { healed_version: healed, not_kept: notKept } = run.function ?? {};
  const repair = healed ? ` Its repair is version ${healed}.` : notKept ? ` Its repair is not in use: ${notKept}.` : "";
  const fileLink = (/** @type {Schemas["File"]} */ { id, name }) =>
    h("li", {}, access.token ? name : h("a", { href: urlOf(`/sessions/${run.session_id}/files/${id}`) }, name));
  const card = h(
    "section",
    { class: "card stack tight" },
    h("div", { class: "row spread" }, h("div", { class: "row" }, h("h2", {}, "Result"), verdict(run)), copying),
    run.error
      ? problem(h("strong", {}, `${run.error.code}: `), withoutRefs(run.error.message))
      : run.answer && h("p", { class: "written" }, run.answer),
    run.fallback &&
      h("p", { class: "callout" }, `The agent took over, because ${withoutRefs(run.fallback.message)}.${repair}`),
    run.failed_requests.slice(0, 5).map((request) => h("p", { class: "callout warn" }, failureInWords(request))),
    run.partial && h("p", { class: "callout warn" }, "The run did not finish. This is only what it had by then."),
    run.checks
      .filter(({ outcome }) => outcome === "failed" || outcome === "unproven")
      .map(({ name, outcome, reason }) =>
        h("p", { class: "callout warn" }, h("strong", {}, `${name} ${outcome}: `), reason),
      ),
    outputOf(run),
    run.files.length > 0 && [h("h3", {}, "Files"), h("ul", {}, run.files.map(fileLink))],
    run.evidence.length
      ? [h("h3", {}, "Evidence"), h("ul", { class: "quotes" }, run.evidence.map(quote))]
      : !run.error && quiet("No evidence was given."),
    checkList(run),
  );
  card.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.dataset.pointer !== undefined) showSource(target.dataset.pointer);
  });
  return card;
}
