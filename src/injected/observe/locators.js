// Describing an element in words that outlast its ref, and finding it again by them.

import { ancestorsOf } from "../dom/tree.js";
import { squeeze } from "../pure/text.js";
import { describe } from "../refs/description.js";
import { contextOf } from "../refs/fingerprint.js";
import { outlineOf } from "../refs/outline.js";
import { entries } from "../refs/entries.js";
import { elementOf } from "../refs/refs.js";
import { textsOf } from "../refs/segments.js";
import { isDeclaredTime, ticksOf } from "../refs/ticking.js";
import { hintOf } from "../semantics/labels.js";
import { nameOf } from "../semantics/names.js";
import { roleOf } from "../semantics/roles.js";
import { isShown } from "../semantics/visibility.js";
import { shownLines } from "../semantics/visible_text.js";
import { listedName } from "../widgets/control.js";
import { controlsOf } from "./line.js";
import { reachable } from "./selectors.js";
import { everyLine } from "./walk.js";

/** @import {Segment} from "../refs/segments.js" */
/** @import {Control} from "./line.js" */

/** A stored name may say a word twice, where the page has a hidden copy of it. @param {string} name */
const wordsIn = (name) => [...new Set(name.split(" "))].join(" ");

/** @param {Element} element */
const sectionOf = (element) => Object.values(outlineOf(element)).at(-1);

/** The page before a box above a list was last used, since ticking may swap its toolbar and mark its rows. */
export const beforeTick = { lines: /** @type {string[]} */ ([]), classes: /** @type {Set<string>} */ (new Set()) };

/** For a box that is in no row of the next box's list, that box's row. It tells one page of a list from another. @param {Element} box */
function rowBelow(box) {
  const boxes = [...document.querySelectorAll("input[type=checkbox], [role=checkbox]")].filter(
    (one) => one === box || isShown(one.parentElement ?? one),
  );
  const [previous, next] = [-1, 1].map((step) => boxes[boxes.indexOf(box) + step]);
  const [list, { record, records }] = [
    contextOf(box, "checkbox").record?.parentElement,
    contextOf(next ?? box, "checkbox"),
  ];
  const isRow =
    !box.closest("th, thead") && list && (list === record?.parentElement || list.contains(previous ?? null));
  return next && !isRow ? textsOf(records.flat()).join(" ") || undefined : undefined;
}

/** @param {{ref: string}} options */
export function describeTarget({ ref }) {
  const [element, { role } = { role: undefined }] = [elementOf(ref), entries.get(ref)];
  const described = describe(element, role);
  const { records, wrapper } = contextOf(element, described.role);
  // A time is the last thing to know a row by on another day.
  const isTime = (/** @type {Segment} */ { node, text }) =>
    Number(Boolean(ticksOf(node, text) ?? isDeclaredTime(node)));
  const row = wrapper ? [] : records.flat().sort((one, other) => isTime(one) - isTime(other));
  const heads = described.role === "checkbox" ? rowBelow(element) : undefined;
  if (heads) {
    const around = [...document.querySelectorAll("input[type=checkbox], [role=checkbox]")].flatMap(ancestorsOf);
    Object.assign(beforeTick, {
      lines: shownLines(document.body),
      classes: new Set(
        around.flatMap((outer) => [...outer.classList].map((name) => `${outer.localName}.${CSS.escape(name)}`)),
      ),
    });
  }
  return [described, { row: textsOf(row).slice(0, 30), section: sectionOf(element), heads }];
}

/** The elements that fit a locator, by the role and name that they are listed with or by those of their markup. @param {{role: string, name: string, hint?: string, row?: string, section?: string}} wanted */
export function controlsByLocator({ role, name, hint, row, section }) {
  const isPlaced = (/** @type {Control} */ { element, role: listed }) =>
    (!hint || hintOf(element) === hint) &&
    (!row || textsOf(contextOf(element, listed).records.flat()).includes(squeeze(row))) &&
    (!section || sectionOf(element) === squeeze(section));
  const asListed = (/** @type {Control} */ control) =>
    control.role === role && listedName(control.element, role, control.readable) === squeeze(name);
  const asDeclared = (/** @type {Control} */ control) =>
    (control.role === role || (roleOf(control.element) || "clickable") === role) &&
    wordsIn(nameOf(control.element, role)) === wordsIn(squeeze(name));
  const controls = everyLine().flatMap(controlsOf);
  const listed = controls.filter(asListed).filter(isPlaced);
  const fitting = listed.length ? listed : controls.filter(asDeclared).filter(isPlaced);
  const reached = new Set(reachable(fitting.map(({ element }) => element)));
  return fitting.filter(({ element, onHover }) => !onHover || reached.has(element));
}

/** @param {Parameters<typeof controlsByLocator>[0]} wanted */
export const findByLocator = (wanted) =>
  controlsByLocator(wanted)
    .slice(0, 8)
    .map((control) => describe(control.element, control.role));
