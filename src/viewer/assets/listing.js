// A table over one of the API's lists. It pages, and keeps itself up to date.

import { get, keepDoing } from "./api.js";
import { button, h, messageOf, problem, region } from "./dom.js";

/** The query of the page's address, with some of it changed. @param {Record<string, string>} changes */
export function queryWith(changes) {
  const query = new URLSearchParams(location.hash.split("?")[1]);
  for (const [name, value] of Object.entries(changes))
    if (value) query.set(name, value);
    else query.delete(name);
  return query.size ? `?${query}` : "";
}

/**
 * @template T
 * @param {AbortSignal} signal @param {string} path
 * @param {Record<string, (item: T, refresh: () => Promise<void>) => Content>} columns
 * @param {Content} whenEmpty What to do next.
 * @param {string[]} turning The names of the buttons that lead back and on.
 */
export async function listing(signal, path, columns, whenEmpty, turning = ["Newer", "Older"]) {
  const { element, update } = region();
  // The address keeps the pages that were turned, so that Back returns to the same one.
  const kept = path.split("?")[0].split("/").at(-1) ?? "";
  const cursors = ["", ...(new URLSearchParams(queryWith({})).get(kept)?.split(" ") ?? [])];
  const turn = () => {
    history.replaceState(null, "", location.hash.split("?")[0] + queryWith({ [kept]: cursors.join(" ").trim() }));
    return refresh();
  };
  /** @param {{items: T[], next_cursor: string | null}} page */
  const draw = ({ items, next_cursor: next }) => {
    const head = h(
      "tr",
      {},
      Object.keys(columns).map((name) => h("th", {}, name)),
    );
    const rows = items.map((item) =>
      h(
        "tr",
        {},
        Object.values(columns).map((cell) => h("td", {}, cell(item, refresh))),
      ),
    );
    const turns = [
      cursors.length > 1 && button(turning[0], () => (cursors.pop(), turn()), "small"),
      next && button(turning[1], () => (cursors.push(next), turn()), "small"),
    ];
    const table = h(
      "div",
      { class: "scroller", tabindex: 0 },
      h("table", { class: "listing" }, h("thead", {}, head), h("tbody", {}, rows)),
    );
    return h(
      "div",
      { class: "card flush" },
      items.length ? table : h("p", { class: "empty" }, whenEmpty),
      turns.some(Boolean) && h("div", { class: "row pager" }, turns),
    );
  };
  const refresh = async () => {
    const cursor = cursors.at(-1);
    try {
      const page = await get(
        `${path}${path.includes("?") ? "&" : "?"}limit=25&cursor=${encodeURIComponent(cursor ?? "")}`,
      );
      // Links carry a new token each time, which is no change.
      const lasting = page.items.map((/** @type {object} */ item) => ({
        ...item,
        viewer_url: 0,
        embed_url: 0,
        cdp_url: 0,
      }));
      if (cursor === cursors.at(-1)) update([cursor, lasting], () => draw(page));
    } catch (error) {
      update(messageOf(error), () => problem(messageOf(error)));
    }
  };
  await refresh();
  void keepDoing(signal, refresh);
  return { element, refresh };
}

/** Links that filter a list by its status. @param {string} page @param {string[]} statuses @param {string | null} chosen */
export const statusFilter = (page, statuses, chosen) =>
  h(
    "nav",
    { "aria-label": "Filter by status" },
    h(
      "div",
      { class: "switch" },
      ["", ...statuses].map((status) => {
        const label = status ? status[0].toUpperCase() + status.slice(1) : "All";
        return h(
          "a",
          {
            href: `#/${page}${queryWith({ status, [page]: "" })}`,
            "aria-current": status === (chosen ?? "") && "true",
          },
          label,
        );
      }),
    ),
  );
