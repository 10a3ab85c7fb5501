// What a run sends: a request that waits for approval, and the list of its writes.

import { access, urlOf } from "./api.js";
import { badge, h, quiet } from "./dom.js";

/** @param {Schemas["FailedRequest"]} request */
export const failureInWords = ({ method, url, error, status }) =>
  `${method} ${url}: ${error ?? `failed with ${status}`}`;

/** @param {Schemas["RequestField"][]} fields */
function fieldTable(fields) {
  const row = (/** @type {Schemas["RequestField"]} */ { name, value, was }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td", {}, was && [h("del", {}, was), " → "], value ?? quiet("left out"), value === "" && quiet("empty")),
    );
  return h("div", { class: "scroller output fields", tabindex: 0 }, h("table", {}, h("tbody", {}, fields.map(row))));
}

/** @param {Schemas["HeldRequest"]} request @returns {Content} */
export function heldRequest({ method, url, fields, complete }) {
  const [changed, kept] = [true, false].map((wanted) => fields.filter((field) => field.changed === wanted));
  return [
    h("p", { class: "mono" }, h("strong", {}, method), " ", url),
    changed.length > 0 && [h("h3", {}, "Changed"), fieldTable(changed)],
    kept.length > 0 &&
      h(
        "details",
        { open: kept.length <= 10 || !changed.length },
        h("summary", {}, `${changed.length ? "Other fields" : "Fields"} (${kept.length})`),
        fieldTable(kept),
      ),
    !complete && h("p", {}, h("strong", {}, "It holds more than can be shown here.")),
  ];
}

/** @param {Run} run */
export function writesCard({ id, writes, finished_at }) {
  if (!writes || !finished_at) return null;
  const [own, background] = [false, true].map((wanted) => writes.filter((write) => write.background === wanted));
  const item = (/** @type {Schemas["Write"]} */ { method, url, operation, outcome, status, error }) =>
    h(
      "li",
      {},
      badge(outcome),
      " ",
      h("span", { class: "mono" }, `${method} ${url}`, operation && ` ${operation}`),
      outcome !== "accepted" && (error || status) && h("p", { class: "quiet" }, error ?? `Status ${status}`),
    );
  const list = (/** @type {Schemas["Write"][]} */ some) => h("ul", { class: "writes", tabindex: 0 }, some.map(item));
  return h(
    "section",
    { class: "card stack tight" },
    h(
      "div",
      { class: "row spread" },
      h("h2", {}, "Writes"),
      !access.token && h("a", { class: "button small", href: urlOf(`/runs/${id}/har`) }, "Download HAR"),
    ),
    own.length ? list(own) : quiet("It made no write."),
    background.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, `The page's own polling and telemetry (${background.length})`),
        list(background),
      ),
  );
}
