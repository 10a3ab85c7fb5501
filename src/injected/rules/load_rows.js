// Loading the rest of a list by scrolling.

import { readList, rowsOf } from "./apply.js";

/** @import {Rule} from "../pure/rule_value.js" */

/**
 * One round of loading a list by scrolling past its end. Gives what the next round needs, or null if there is no more.
 * With no rule for a list, all the page's elements stand in for its rows.
 * @param {{rules: Rule[], last: {count: number, first: string, round: number} | null, patience: number, most?: number}} options
 */
export async function scrollForRows({ rules, last, patience, most = 200 }) {
  const list = rules.find((rule) => rule.list)?.list;
  const rowsNow = () => (list ? rowsOf(list).rows : [...document.querySelectorAll("body *")]);
  const pause = () => new Promise((resolve) => setTimeout(resolve, 50));
  for (let waited = 0; last && waited < patience && rowsNow().length <= last.count; waited += 50) await pause();
  const rows = rowsNow();
  // Numbers may tick while the row stays.
  const first = JSON.stringify(list ? readList(list, []).slice(0, 1) : [], (_, value) =>
    typeof value === "number" ? 0 : value,
  );
  if (last && first !== last.first) throw new Error("the list replaces its rows as it is scrolled");
  if (rows.length <= (last?.count ?? 0)) return null;
  if (last?.round === most) throw new Error(`the list goes on loading rows after ${most} scrolls`);
  const end = list && rows[rows.length - 1];
  const overflows = (/** @type {Element} */ area) =>
    (end ? area.contains(end) : area.clientHeight > 200) && area.scrollHeight > area.clientHeight + 2;
  const areas = [...document.querySelectorAll("*")].filter(
    (area) =>
      overflows(area) && (area === document.scrollingElement || /auto|scroll/.test(getComputedStyle(area).overflowY)),
  );
  if (!areas.length && !last) return null;
  // Some pages watch for their last row, and some for their very end.
  end?.scrollIntoView({ behavior: "instant" });
  await pause();
  for (const area of areas) area.scrollTo({ top: area.scrollHeight, behavior: "instant" });
  // The page learns of a scroll only when it is next drawn.
  await new Promise(
    (resolve) => (setTimeout(resolve, 500), requestAnimationFrame(() => requestAnimationFrame(resolve))),
  );
  return { count: rows.length, first, round: (last?.round ?? 0) + 1 };
}
