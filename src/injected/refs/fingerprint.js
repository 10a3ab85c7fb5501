// An element's fingerprint: its own name, the record that it belongs to, and the headings above it.
// A ref holds while this holds. Messages that come and go and clocks that tick are not part of it.

import { memoized } from "../dom/cache.js";
import { attributeOf } from "../dom/properties.js";
import { ancestorsOf, parentOf } from "../dom/tree.js";
import { optionLabel } from "../semantics/names.js";
import { flatRun, isRecord, isRepeated, RECORDS, twinsOf } from "../semantics/records.js";
import { isTextField } from "../semantics/roles.js";
import { outlineOf, SET_APART } from "./outline.js";
import { readSegments, segmentsOf, TICKING, withoutTimes } from "./segments.js";

/** @import {Fingerprint} from "../pure/fingerprint_change.js" */
/** @import {Segment} from "./segments.js" */

const KEYS = ["data-id", "data-key", "data-row-id", "data-row-key", "data-item-id"];
const holdsFields = memoized((element) => element.querySelector("input, select, textarea") !== null);
const keysOf = memoized((element) => KEYS.flatMap((key) => attributeOf(element, key) ?? []));

/** @param {Element} element @param {Segment} segment */
const comesBefore = (element, segment) =>
  !(element.compareDocumentPosition(segment.node) & Node.DOCUMENT_POSITION_FOLLOWING);

/** @param {Element} element @param {Element} record @param {Segment[]} segments */
function recordText(element, record, segments) {
  // What follows a field is often computed from it, like a counter or a line total.
  const lasting =
    isTextField(element) && segments.some((segment) => comesBefore(element, segment))
      ? segments.map((segment) =>
          comesBefore(element, segment) ? segment : { ...segment, text: segment.text.replace(/[\d.,]+/g, "#") },
        )
      : segments;
  const text = withoutTimes(lasting);
  if (!text.some((segment) => segment.includes("⏱"))) return text;
  const own = withoutTimes(segmentsOf(record).segments).join();
  const onlyTimeDiffers = twinsOf(record).some((twin) => withoutTimes(segmentsOf(twin).segments).join() === own);
  return onlyTimeDiffers ? lasting.map((segment) => segment.text) : text;
}

/** The text that says what a lone control acts on. @param {Element} element @param {Element} wrapper @param {Segment[]} segments */
function wrapperText(element, wrapper, segments) {
  const isOutput = (/** @type {Segment} */ { node, text }) =>
    /^(\D{0,20}: ?)?\d{1,2}$/.test(text) ||
    /\b(status|msg|message|out|output|result|log|count|counter)\b/i.test(parentOf(node)?.id ?? "");
  const labels = segments.filter((segment) => !segment.inButton && !isOutput(segment));
  const before = labels.filter((segment) => comesBefore(element, segment));
  if (isTextField(element)) return withoutTimes(before.slice(0, 1));
  const broad = wrapper.matches("body, main, form, [role=main]") || segments.length > 12 || holdsFields(wrapper);
  return withoutTimes(
    broad ? before.slice(0, 1) : before.length ? before : element.matches("input") ? labels.slice(0, 1) : [],
  );
}

/** @param {Element} element @returns {{records: string[][], values: string[], keys: string[], around: string[], amounts?: string[]}} */
function contextOf(element) {
  const context = {
    records: /** @type {string[][]} */ ([]),
    values: /** @type {string[]} */ ([]),
    keys: /** @type {string[]} */ ([]),
    around: /** @type {string[]} */ ([]),
  };
  const run = flatRun(element);
  if (run) context.records.push(withoutTimes(readSegments(run).segments));
  /** @type {Element | undefined} */
  let record;
  /** @type {{wrapper: Element, segments: Segment[], values: string[]} | undefined} */
  let loose;
  for (const container of ancestorsOf(element).slice(0, 14)) {
    const isOneOfMany = isRecord(container) || isRepeated(container, element);
    if (!record) context.keys.push(...keysOf(container));
    if (!isOneOfMany && (record || loose)) continue;
    const read = segmentsOf(container);
    const segments = read.segments.filter((segment) => !element.contains(segment.node));
    const values = isTextField(element) ? read.values.filter((value) => value !== element.value) : read.values;
    if (!segments.some((segment) => !segment.inButton) && !values.length) {
      if (isOneOfMany && !record && container.matches("tr, [role=row]")) context.records.push(withoutTimes(segments));
    } else if (record) {
      // An outer record is known by its title, unless that is only the first of its inner records.
      const first = segments[0] && parentOf(segments[0].node);
      if (first && !record.parentElement?.contains(first)) context.records.push(withoutTimes(segments.slice(0, 1)));
      else if (first && !first.closest(CSS.escape(record.localName))?.matches(RECORDS) && container.contains(first)) {
        context.records.push(withoutTimes(segments.slice(0, 1)));
      }
      break;
    } else if (isOneOfMany) {
      record = container;
      context.records.push(recordText(element, container, segments));
      context.values = values;
    } else loose = { wrapper: container, segments, values };
  }
  if (!record && loose && !run) {
    context.records.push(wrapperText(element, loose.wrapper, loose.segments));
    context.around = withoutTimes(loose.segments);
    if (loose.wrapper !== document.body && !isTextField(element)) context.values = loose.values;
    // Where there are fields, a total follows what is typed, and its change is no surprise.
    const above = holdsFields(loose.wrapper) ? [] : loose.segments.filter((segment) => comesBefore(element, segment));
    return {
      ...context,
      amounts:
        above
          .map(({ text }) => text)
          .join(" ")
          .match(/\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?\p{Sc}/gu) ?? [],
    };
  }
  return context;
}

/** @param {Element} element @param {string} role @param {string} name @returns {Fingerprint} */
export function fingerprintOf(element, role, name) {
  // An option gets a hint such as "Press to select" as the pointer comes over it.
  const timeless = (role === "option" ? optionLabel(element) : name).replace(TICKING, "⏱");
  const { records, values, keys, around, amounts } = contextOf(element);
  // A toolbar stays as it is while an app moves from one record to the next.
  const subject =
    role === "button" && amounts && !element.closest(SET_APART) ? { amounts, path: location.pathname } : undefined;
  // Whether an area scrolls depends on how much is in it, which is not what it is.
  const identity = [role, /\p{L}{3}/u.test(timeless) ? timeless : name, element.getAttribute("href") ?? ""];
  return {
    identity,
    keys: [...keysOf(element), ...keys].join(),
    records,
    around,
    values,
    subject,
    outline: outlineOf(element),
  };
}
