// An element's fingerprint: its own name, the record that it belongs to, and the headings above it.
// A ref holds while this holds.

import { memoized, perNode } from "../dom/cache.js";
import { attributeOf, classesOf, cursorOf, dataNamesOf } from "../dom/properties.js";
import { nearestAncestors, parentOf } from "../dom/tree.js";
import { isWorded } from "../pure/text.js";
import { markupName } from "../semantics/labels.js";
import { optionLabel } from "../semantics/names.js";
import { flatRun, isRecord, isRepeated, RECORDS } from "../semantics/records.js";
import { isTextField } from "../semantics/roles.js";
import { codeEditorOf } from "../widgets/code_editor.js";
import { titlePart } from "../widgets/control.js";
import { outlineOf, SET_APART } from "./outline.js";
import { hoveredElements, readSegments, segmentsOf, textsOf } from "./segments.js";

/** @import {Fingerprint} from "../pure/fingerprint_change.js" */
/** @import {Segment} from "./segments.js" */

/**
 * @typedef {object} Context A fingerprint's texts, with the nodes that they were read from.
 * @property {Segment[][]} records
 * @property {Segment[]} around
 * @property {string[]} values
 * @property {string[]} keys
 * @property {Element} [record]
 * @property {Element} [wrapper] What is around a control that is in no record.
 */

export const holdsFields = memoized((element) => element.querySelector("input, select, textarea") !== null);
const isForm = memoized(
  (element) =>
    holdsFields(element) &&
    element.querySelector("textarea, input:not([type=checkbox], [type=radio], [type=search])") !== null,
);
const keysOf = memoized((element) =>
  dataNamesOf(element).flatMap((name) => (/-(id|key)$/.test(name) ? (attributeOf(element, name) ?? []) : [])),
);

/** @type {(element: Element) => number} */
const depthOf = perNode((element) => (element.parentElement ? depthOf(element.parentElement) + 1 : 0));

/** @param {Element} element @param {Segment} segment */
const comesBefore = (element, segment) =>
  !(element.compareDocumentPosition(segment.node) & Node.DOCUMENT_POSITION_FOLLOWING);

/** What follows a field is often computed from it, like a counter or a line total. @param {Element} element @param {Segment[]} segments */
const recordText = (element, segments) =>
  isTextField(element) && segments.some((segment) => comesBefore(element, segment))
    ? segments.map((segment) =>
        comesBefore(element, segment) ? segment : { ...segment, text: segment.text.replace(/[\d.,]+/g, "#") },
      )
    : segments;

/** The text that says what a lone control acts on. @param {Element} element @param {Element} wrapper @param {Segment[]} segments */
function wrapperText(element, wrapper, segments) {
  // A small number is the count of a stepper or a cart.
  const labels = segments.filter(({ inButton, text }) => !inButton && !/^(\D{0,20}: ?)?\d{1,2}$/.test(text));
  const before = labels.filter((segment) => comesBefore(element, segment));
  if (isTextField(element)) return before.slice(0, 1);
  const broad = wrapper.matches("body, main, form, [role=main]") || segments.length > 12 || holdsFields(wrapper);
  return broad ? before.slice(0, 1) : before.length ? before : element.matches("input") ? labels.slice(0, 1) : [];
}

/** @param {Element} element @param {string} role @returns {Context} */
export function contextOf(element, role) {
  /** @type {Context} */
  const context = { records: [], around: [], values: [], keys: [...keysOf(element)] };
  if (role === "list" || role === "table") return context;
  // The text in a code editor is its value, and no part of what is around it.
  const own = (role === "textbox" && codeEditorOf(element)) || element;
  const run = flatRun(element);
  if (run) context.records.push(readSegments(run).segments);
  // A row that is itself the control is its own record.
  const isWhole = role !== "" && titlePart(element, role) !== undefined;
  /** @type {{wrapper: Element, segments: Segment[], values: string[]} | undefined} */
  let loose;
  for (const container of [...(isWhole ? [element] : []), ...nearestAncestors(element, 14)]) {
    const { record } = context;
    const isOneOfMany = container === element || isRecord(container) || isRepeated(container, element);
    if (!record && container !== element) context.keys.push(...keysOf(container));
    if (!isOneOfMany && (record || loose)) continue;
    const read = segmentsOf(container);
    const segments =
      container === element ? read.segments : read.segments.filter((segment) => !own.contains(segment.node));
    const values = isTextField(element) ? read.values.filter((value) => value !== element.value) : read.values;
    if (!segments.some((segment) => !segment.inButton) && !values.length) {
      if (isOneOfMany && !record && container.matches("tr, [role=row]")) context.records.push(segments);
    } else if (record) {
      // An outer record is known by its title, unless that is only the first of its inner records.
      const first = segments[0] && parentOf(segments[0].node);
      const isInner = first && record.parentElement?.contains(first) && first.closest(CSS.escape(record.localName));
      const isTitle =
        first && !(isInner && (isInner.matches(RECORDS) || isInner.parentElement === record.parentElement));
      if (isTitle) context.records.push(segments.slice(0, 1));
      break;
    } else if (isOneOfMany) {
      Object.assign(context, { record: container, values });
      context.records.push(recordText(element, segments));
    } else loose = { wrapper: container, segments, values };
  }
  if (!context.record && loose && !run) {
    Object.assign(context, { wrapper: loose.wrapper, around: loose.segments });
    context.records.push(wrapperText(element, loose.wrapper, loose.segments));
    if (loose.wrapper !== document.body && !isTextField(element)) context.values = loose.values;
  }
  return context;
}

/** Where there are fields, a total follows what is typed, and its change is no surprise. @param {Element} element @param {Context} context */
function amountsAbove(element, { wrapper, around }) {
  const above = !wrapper || holdsFields(wrapper) ? [] : around.filter((segment) => comesBefore(element, segment));
  return (
    textsOf(above)
      .join(" ")
      .match(/\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?\p{Sc}/gu) ?? []
  );
}

/** The plain text around a lone control, which must be the same if the control is to be known again in a new node. @param {Context} context */
function sceneOf({ wrapper, around }) {
  const isPlain = (/** @type {Segment} */ { node, inButton }) =>
    !inButton && cursorOf(parentOf(node) ?? document.documentElement) !== "pointer";
  const texts = textsOf(around.filter(isPlain));
  return wrapper && isForm(wrapper)
    ? texts.map((text, index) => (index ? text.replace(/[\d.,]+/g, "#") : text))
    : texts;
}

/** @param {Element} element @param {string} role @param {string} name Its readable one. @returns {Fingerprint} */
export function fingerprintOf(element, role, name, context = contextOf(element, role)) {
  const href = attributeOf(element, "href") ?? "";
  // A toolbar stays as it is while an app moves from one record to the next.
  const hasSubject = context.wrapper && !/^[^#]|#./.test(href) && !element.closest(SET_APART);
  return {
    // An option gets a hint such as "Press to select" as the pointer comes over it.
    identity: [role, role === "option" ? optionLabel(element) : name, href],
    picture: isWorded(name)
      ? ""
      : [markupName(element), classesOf(element)[0], element.querySelector("path")?.getAttribute("d")].join(),
    depth: depthOf(element),
    firstClass: classesOf(element)[0],
    keys: context.keys.join(),
    records: context.records.map(textsOf),
    isHovered: context.record && hoveredElements(document).has(context.record),
    route: href || element.closest(SET_APART) ? undefined : location.pathname + location.hash,
    around: textsOf(context.around),
    values: context.values,
    subject:
      hasSubject && role === "button"
        ? { amounts: amountsAbove(element, context), path: location.pathname }
        : undefined,
    scene: hasSubject ? { texts: sceneOf(context), address: location.href } : undefined,
    outline: outlineOf(element),
  };
}
