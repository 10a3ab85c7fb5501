// What a run was asked, and the whole of its checks and requests.

import { access, urlOf } from "./api.js";
import { badge, card, facts, folded, h, quiet } from "./dom.js";
import { listing } from "./listing.js";

/** @param {unknown} value */
const asText = (value) => (value && Object.keys(value).length ? JSON.stringify(value, null, 2) : null);

/** @param {Run} run */
export function requestCard({ task, request, function: called }) {
  const { url, response_format: schema, metadata } = /** @type {Partial<Schemas["RunRequest"]>} */ (request ?? {});
  return card(
    "What it was asked",
    h("p", { class: "written", tabindex: 0 }, task),
    facts({ "Start URL": url }),
    folded("Inputs", asText(called?.inputs)),
    folded("Schema", asText(schema)),
    folded("Metadata", asText(metadata)),
  );
}

/** @param {Run} run */
export const checkList = ({ checks }) =>
  checks.length > 0 &&
  h(
    "details",
    {},
    h("summary", {}, `All checks (${checks.length})`),
    facts(
      Object.fromEntries(
        checks.map(({ name, outcome }) => [name.replaceAll("_", " "), badge(outcome, outcome.replaceAll("_", " "))]),
      ),
    ),
  );

/** They are fetched only once they are asked for. @param {string} id @param {AbortSignal} signal */
export function requestLog(id, signal) {
  const path = `/runs/${id}/requests`;
  /** @type {Record<string, (request: Schemas["LoggedRequest"]) => Content>} */
  const columns = {
    Request: ({ method, url }) => h("span", { class: "mono", title: url }, `${method} ${url}`),
    Status: ({ status, error }) => status ?? quiet(error),
    Kind: ({ kind }) => quiet(kind),
    Answer: ({ number, has_body: kept }) =>
      kept && h("a", { href: urlOf(`${path}/${number}/body`), download: `${number}.json` }, "JSON"),
  };
  const details = h("details", {}, h("summary", {}, "All requests"));
  const load = async () =>
    details.append((await listing(signal, path, columns, "It made none.", ["Earlier", "Later"])).element);
  details.addEventListener("toggle", load, { once: true });
  return !access.token && details;
}

/** @param {string} name @param {{model: string, reason: string, seconds?: number, without?: string[], fallback_model?: string}} notice */
export function modelNotice(name, { model, reason, seconds, without, fallback_model: other }) {
  const text = {
    "model.waiting": `Waiting ${Math.ceil(seconds ?? 0)} s for ${model}`,
    "model.downgraded": `${model} is used without ${without?.join(", ")}`,
    "model.fallback": `${other} is used in place of ${model}`,
  }[name];
  return h("p", { class: "callout warn", role: "status" }, `${text}: ${reason}`);
}
