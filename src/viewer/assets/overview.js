// How the project's runs went, day by day, and how busy the service is.

import { get, keepDoing } from "./api.js";
import { badge, card, facts, h, heading, money, quiet, region } from "./dom.js";

/** @typedef {Schemas["RunCounts"]} Day */

/** @param {Day} day */
const dateOf = ({ start }) => new Date(start).toLocaleDateString(undefined, { month: "short", day: "numeric" });

/** Stacked bars. @param {Day[]} days @param {Record<string, (day: Day) => number>} series Each name is also its class. */
function chart(days, series) {
  const parts = days.map((day) => Object.entries(series).map(([name, of]) => ({ name, value: of(day) })));
  const highest = Math.max(...parts.map((day) => day.reduce((sum, { value }) => sum + value, 0)));
  const bar = (/** @type {Day} */ day, /** @type {number} */ index) => {
    const label = `${dateOf(day)}: ${parts[index].map(({ name, value }) => `${value.toLocaleString()} ${name}`).join(", ")}`;
    const pieces = parts[index].map(({ name, value }) => {
      const piece = h("span", { class: name });
      piece.style.height = `${highest && (100 * value) / highest}%`;
      return piece;
    });
    return h("div", { role: "img", title: label, "aria-label": label }, pieces);
  };
  return [
    quiet(`Highest day: ${highest.toLocaleString()}`),
    h("div", { class: "chart" }, days.map(bar)),
    h(
      "div",
      { class: "row spread quiet" },
      [days[0], days[days.length - 1]].map((day) => h("span", {}, dateOf(day))),
    ),
  ];
}

/** @param {Schemas["Overview"]} overview */
function draw({ days, now }) {
  const total = (/** @type {Exclude<keyof Day, "start">} */ name) =>
    days.reduce((sum, day) => sum + (day[name] ?? 0), 0);
  /** @type {Record<string, (day: Day) => number>} */
  const outcomes = {
    verified: (day) => day.verified,
    unverified: (day) => day.succeeded - day.verified,
    failed: (day) => day.failed,
    cancelled: (day) => day.cancelled,
  };
  const link = (/** @type {"queued" | "running" | "waiting"} */ status) =>
    h("a", { href: `#/runs?status=${status}` }, now[status]);
  return [
    card(
      "Now",
      facts({
        Running: link("running"),
        Waiting: link("waiting"),
        Queued: link("queued"),
        "Open sessions": now.sessions,
        "Free browsers": now.free_slots,
        Nodes: now.nodes,
      }),
    ),
    card(
      "Runs",
      facts({
        Succeeded: total("succeeded"),
        "Of those, verified":
          total("succeeded") > 0 && `${Math.floor((100 * total("verified")) / total("succeeded"))}%`,
        Failed: total("failed"),
        Cancelled: total("cancelled"),
      }),
      chart(days, outcomes),
      h(
        "div",
        { class: "row" },
        Object.keys(outcomes).map((name) => badge(name)),
      ),
    ),
    h(
      "div",
      { class: "columns even" },
      card("Tokens", facts({ Total: total("tokens").toLocaleString() }), chart(days, { tokens: (day) => day.tokens })),
      card(
        "Cost",
        total("cost")
          ? [facts({ Total: money(total("cost")) }), chart(days, { cost: (day) => day.cost ?? 0 })]
          : quiet("No run had a cost. The operator gives the models' prices in ERRAND_MODEL_PRICES."),
      ),
    ),
  ];
}

/** @param {Visit} visit */
export async function overviewPage({ query, signal }) {
  const [days, body] = [query.get("days") ?? "14", region()];
  const asked = new URLSearchParams({ days, timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const refresh = () => get(`/overview?${asked}`).then((overview) => body.update(overview, () => draw(overview)));
  await refresh();
  void keepDoing(signal, refresh);
  const periods = ["14", "30", "90"].map((count) =>
    h("a", { href: `#/overview?days=${count}`, "aria-current": count === days && "true" }, `${count} days`),
  );
  return [heading("Overview", h("nav", { class: "switch", "aria-label": "Period" }, periods)), body.element];
}
