// The lists that a run works through: their records, their pager, and whether they are as a function knows them.

import { forget } from "../dom/cache.js";
import { ancestorsOf, isWithin, queryDeep } from "../dom/tree.js";
import { knownRecords } from "../observe/containers.js";
import { beforeTick } from "../observe/locators.js";
import { elementsOf, handleOf, textOf } from "../observe/query.js";
import { linesByRecord, recordsIn, recordsWhere } from "../observe/record_list.js";
import { elementOf } from "../refs/refs.js";
import { surveyRule } from "../rules/apply.js";
import {
  blocksBeside,
  changeBeside,
  controlsIn,
  emptiness,
  MOST_SURROUNDINGS,
  surroundingsOf,
} from "../rules/beside.js";
import { mayHavePager, pagerOf } from "../rules/paging.js";
import { containerOf, itemsOf } from "../rules/selectors.js";
import { undrawnRows } from "../rules/virtual.js";
import { isShown, shownIn } from "../semantics/visibility.js";
import { shownLines } from "../semantics/visible_text.js";
import { checkedOf } from "../widgets/control.js";

/** @import {Rule} from "../pure/rule_value.js" */
/** @import {Pager} from "../rules/paging.js" */

/** @typedef {{path?: string, items: string, container?: string, surroundings: string[], empty?: string[]}} KnownList */
/** @typedef {ReturnType<typeof recordsIn>} Records */

/** @param {Pager | undefined} pager @param {Element[]} rows */
function paging(pager, rows) {
  const undrawn = undrawnRows(rows);
  return {
    has_pager: pager !== undefined,
    has_more: Boolean(pager?.hasMore || undrawn?.is_sure),
    next: pager?.next && handleOf(pager.next),
    undrawn: undrawn && { ...undrawn, area: handleOf(undrawn.area) },
  };
}

/** @param {Records} records @param {KnownList} [known] */
function surveyOf(records, known) {
  const rows = records.map(({ element }) => element);
  const pager = pagerOf(rows);
  const hasContainer = Boolean(known?.container && shownIn(document, known.container).length);
  const finding = rows.length
    ? changeBeside(rows, known?.surroundings, pager?.root)
    : known && emptiness(known, hasContainer, (line) => /[1-9]/.test(line));
  const items = known?.items ?? (rows.length ? itemsOf(rows) : undefined);
  const near = /** @type {const} */ (["previousSibling", "nextSibling"]).flatMap((side) =>
    blocksBeside(rows, side).slice(0, 1),
  );
  return {
    records: records.map(({ element, ...record }) => ({ ...record, handle: handleOf(element), text: textOf(element) })),
    list: rows.length && items ? { items, container: containerOf(rows[0]), surroundings: surroundingsOf(rows) } : known,
    near: near.filter((block) => block.lines.length < 3 && !controlsIn(block).length).flatMap(({ lines }) => lines),
    ...paging(pager, rows),
    ...finding,
  };
}

/** @param {KnownList} known @param {Element} [root] */
function knownRecordsIn({ items }, root) {
  forget();
  knownRecords.selector = items;
  try {
    return recordsWhere(({ element }) => element.matches(items) && (!root || isWithin(element, root)));
  } finally {
    knownRecords.selector = "";
    forget();
  }
}

/** The records in an element, or with none those of the page's largest list. If a list is `known` here, it is that one. @param {{handle?: string, known: KnownList[]}} options */
export function surveyList({ handle, known }) {
  const [root] = handle ? elementsOf(handle) : [];
  if (handle && !root) return [];
  const found = known.map((list) => ({ list, records: knownRecordsIn(list, root) }));
  const best = found.find(({ records }) => records.length) ?? (root ? undefined : found[0]);
  return [best ? surveyOf(best.records, best.list) : surveyOf(recordsIn(root))];
}

/** The list with a record for each of the elements. @param {Element[]} elements @param {KnownList[]} known */
function listOf(elements, known) {
  const records = [...linesByRecord().keys()];
  const byElement = new Map(records.map((record) => [record.element, record]));
  const around = elements.map((element) =>
    [element, ...ancestorsOf(element)].flatMap((outer) => byElement.get(outer) ?? []),
  );
  // Parts of a record may look like a list of their own, so the list is the one with the most text.
  const lists = (around[0] ?? [])
    .map(({ parent }) => parent?.element)
    .filter(
      (list) =>
        new Set(around.map((own) => own.find(({ parent }) => parent?.element === list))).size === elements.length,
    )
    .map((list) => recordsWhere(({ parent }) => parent?.element === list))
    .filter((list) => list.length > 1 || list[0]?.element.matches("tr, li, article"));
  const list =
    lists.find((list) => list.every(({ texts }) => texts.length > 1) || list[0].cells.length) ??
    lists.at(elements.length > 1 ? 0 : 9);
  return (
    list && {
      list,
      survey: surveyOf(
        list,
        known.find(({ items }) => list[0].element.matches(items)),
      ),
    }
  );
}

/** @param {{handles: string[], known: KnownList[]}} options */
export const surveyAround = ({ handles, known }) => [listOf(handles.flatMap(elementsOf), known)?.survey ?? []].flat();

/** The list that a control is in, and which of its records has it. @param {{ref: string}} options */
export function surveyPick({ ref }) {
  const control = elementOf(ref);
  const found = listOf([control], []);
  return found && { ...found.survey, chosen: found.list.findIndex(({ element }) => isWithin(control, element)) };
}

/** The list that has a ticked box in every row. */
export function surveyTicked() {
  const isInRow = (/** @type {Element} */ box) => isShown(box.parentElement ?? box) && !box.closest("th, thead");
  const ticked = queryDeep("input[type=checkbox], [role=checkbox]").filter(
    (box) => checkedOf(box) === true && isInRow(box),
  );
  // The box that ticked them may be among them, and a page may have one above and one below its list.
  const choices = [ticked, ticked.slice(1), ticked.slice(1, -1)].filter((boxes) => boxes.length);
  const found = choices.map((boxes) => listOf(boxes, [])).find((one, at) => one?.list.length === choices[at].length);
  if (!found?.survey.list) return [];
  const inRows = new Set(found.list.flatMap(({ element }) => shownLines(element)));
  const surroundings = [...new Set(beforeTick.lines)].filter((line) => !inRows.has(line)).slice(0, MOST_SURROUNDINGS);
  const rows = found.list.map(({ element }) => element);
  const items =
    itemsOf(rows, (selector) => !selector.includes(".") || beforeTick.classes.has(selector)) ?? found.survey.list.items;
  return [{ ...found.survey, list: { ...found.survey.list, items, surroundings } }];
}

/** The list that the rules read, or with none the page's largest. @param {{rules: Rule[], surroundings?: string[]}} options */
export function surveyRead({ rules, surroundings }) {
  const lists = rules.flatMap(({ list }) => (list ? [surveyRule(list)] : []));
  if (rules.length) {
    const { pager, rows, ...finding } =
      lists.find(({ stop, doubt, pager }) => stop ?? doubt ?? pager) ?? lists.at(0) ?? {};
    return { ...finding, ...paging(pager, rows ?? []) };
  }
  const records = recordsIn();
  const rows = records.length ? records.map(({ element }) => element) : shownIn(document, "body p").slice(-1);
  const pager = pagerOf(rows);
  const list = { items: "", surroundings: surroundingsOf(rows) };
  return { ...changeBeside(rows, surroundings, pager?.root), ...paging(pager, rows), list };
}

export const hasNextPage = () => mayHavePager() && pagerOf(recordsIn().map(({ element }) => element))?.hasMore === true;
