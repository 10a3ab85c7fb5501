// Crawls, and the pages of one.

import { call, get, keepDoing, urlOf } from "./api.js";
import { badge, button, card, facts, folded, h, heading, problem, quiet, region, when } from "./dom.js";
import { ask, field, parseJson, removal } from "./forms.js";
import { listing } from "./listing.js";

/** @param {Schemas["Crawl"]} crawl */
function startOf({ request }) {
  const { scrape, crawl } = /** @type {{scrape: {url?: string}, crawl: {urls?: string[]}}} */ (request);
  return scrape.url ?? `${crawl.urls?.length} addresses`;
}

/** @param {Schemas["Crawl"]} crawl */
const progressOf = (crawl) =>
  `${crawl.pages_done} of ${crawl.pages_found}${crawl.pages_failed ? `, ${crawl.pages_failed} failed` : ""}`;

const start = () =>
  ask(
    "Crawl a site",
    "Start",
    async ({ url, limit, include, schema }) => {
      const options = {
        limit: Number(limit),
        include: include ? [include] : null,
        response_format: schema ? parseJson(schema, "The schema") : null,
      };
      location.hash = `#/crawls/${(await call("POST", "/crawls", { url, only_main_content: true, ...options })).id}`;
    },
    field("Address", "url", { required: true }),
    field("Most pages", "limit", { type: "number", value: "100", min: 1, required: true }),
    field("Only under", "include", { hint: "A path such as /docs/." }),
    field("JSON Schema", "schema", { rows: 4, hint: "What to extract from each page, if anything." }),
  );

/** @param {Visit} visit */
export async function crawlsPage({ signal }) {
  /** @type {Record<string, (crawl: Schemas["Crawl"]) => Content>} */
  const columns = {
    Site: (crawl) => h("a", { href: `#/crawls/${crawl.id}` }, startOf(crawl)),
    Status: ({ status }) => badge(status),
    Pages: progressOf,
    Started: (crawl) => quiet(when(crawl.created_at)),
  };
  const { element } = await listing(
    signal,
    "/crawls",
    columns,
    "No crawls yet. A crawl reads each page of a site as Markdown or JSON.",
  );
  return [heading("Crawls", button("New crawl", start, "primary")), element];
}

/** @param {Visit} visit */
export async function crawlPage({ id, signal }) {
  const [path, { element, update }] = [`/crawls/${id}`, region()];
  const download = (/** @type {string} */ format) =>
    h("a", { href: urlOf(`${path}/pages?format=${format}`), download: "" }, format.toUpperCase());
  /** @param {Schemas["Crawl"]} crawl */
  const draw = (crawl) =>
    h(
      "div",
      { class: "stack" },
      heading(
        startOf(crawl),
        crawl.finished_at
          ? removal(
              "Delete",
              "Delete this crawl and its pages?",
              "Its download links will stop working.",
              () => call("DELETE", path),
              () => void (location.hash = "#/crawls"),
            )
          : button("Cancel", () => call("POST", `${path}/cancel`).then(refresh)),
      ),
      crawl.error && problem(crawl.error.message),
      card(
        "Crawl",
        facts({
          Status: badge(crawl.status),
          Pages: progressOf(crawl),
          "Left out": crawl.limited_by && `More pages lie past its ${crawl.limited_by}.`,
          "Model calls": String(crawl.model_calls),
          Download: h("div", { class: "row" }, ["jsonl", "csv"].map(download)),
        }),
      ),
    );
  /** @returns {Promise<void>} */
  const refresh = () => get(path).then((crawl) => update(crawl, () => draw(crawl)));
  await refresh();
  void keepDoing(signal, refresh);
  /** @type {Record<string, (page: Schemas["CrawledPage"]) => Content>} */
  const columns = {
    Page: ({ title, url, markdown, output }) => [
      h("div", {}, title),
      quiet(url),
      folded("Markdown", markdown),
      output !== null && folded("Output", JSON.stringify(output, null, 2)),
    ],
    Result: ({ error, missing, output, verified }) => [
      error
        ? badge("failed")
        : output === null
          ? badge("succeeded", "read")
          : verified
            ? badge("succeeded", "verified")
            : badge("waiting", "not verified"),
      [error?.message, ...missing].map((line) => line && h("div", {}, quiet(line))),
    ],
  };
  return [
    element,
    (await listing(signal, `${path}/pages`, columns, "No page is done yet.", ["Earlier", "Later"])).element,
  ];
}
