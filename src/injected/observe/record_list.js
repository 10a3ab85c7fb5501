// The records of a list or a table, as an observation has them.

import { isWithin } from "../dom/tree.js";
import { squeeze } from "../pure/text.js";
import { checkedOf, valueOf } from "../widgets/control.js";
import { columnsOf } from "./containers.js";
import { APART, controlsOf, isControl } from "./line.js";
import { everyLine } from "./walk.js";

/** @import {Container} from "./containers.js" */
/** @import {Line, Span} from "./line.js" */

/** The lines of each record, with those of the records inside it. @returns {Map<Container, Line[]>} */
export function linesByRecord() {
  const records = new Map();
  for (const line of everyLine()) {
    for (let container = line.container; container; container = container.parent) {
      if (container.role === "record")
        records
          .set(container, records.get(container) ?? [])
          .get(container)
          .push(line);
    }
  }
  return records;
}

/** A cell with no words holds what its control does. @param {Span} span */
function cellValue({ words, parts }) {
  const [control] = parts.filter(isControl);
  return (
    squeeze(words.replaceAll(APART, " ")) ||
    (control ? (checkedOf(control.element) ?? valueOf(control.element)) : "") ||
    ""
  );
}

/** @param {Container} record @param {Line[]} lines */
function read({ element, parent, emphasis }, lines) {
  const [spans, columns] = [
    lines.flatMap((line) => line.spans),
    parent?.role === "table" ? columnsOf(parent.element) : [],
  ];
  const labelOf = (/** @type {Span} */ { cell }) => columns[cell?.column ?? -1]?.label;
  const links = lines.flatMap(controlsOf).map((control) => control.element);
  return {
    element,
    cells: spans.filter(labelOf).map((span) => [labelOf(span), cellValue(span)]),
    texts: spans
      .flatMap((span) => span.words.split(APART))
      .map(squeeze)
      .filter(Boolean),
    urls: [element, ...links].flatMap((link) => (link instanceof HTMLAnchorElement && link.href) || []),
    mark: emphasis && (emphasis.word ?? emphasis.state),
  };
}

/** Those of the list that is `root`, or else of the list with the most text inside it. @param {Element} [root] */
export function recordsIn(root) {
  const inside = [...linesByRecord()].filter(([{ element }]) => !root || (element !== root && isWithin(element, root)));
  const lists = [...Map.groupBy(inside, ([record]) => record.parent?.element)];
  const sizeOf = (/** @type {[Container, Line[]][]} */ records) =>
    records.length < 2 ? 0 : records.flatMap(([, lines]) => lines).reduce((sum, line) => sum + line.size, 0);
  const [, records = []] =
    lists.find(([list]) => list === root) ?? lists.sort((one, other) => sizeOf(other[1]) - sizeOf(one[1]))[0] ?? [];
  return records.map(([record, lines]) => read(record, lines));
}

/** @param {(record: Container) => boolean} isWanted */
export const recordsWhere = (isWanted) =>
  [...linesByRecord()].filter(([record]) => isWanted(record)).map(([record, lines]) => read(record, lines));
