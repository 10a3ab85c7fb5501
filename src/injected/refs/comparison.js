// Comparing an element with what its ref meant, overlooking the changes that leave it the same thing.

import { bridge } from "../dom/bridge.js";
import { cursorOf } from "../dom/properties.js";
import { descendants, nearestAncestors, parentOf } from "../dom/tree.js";
import { hasLetter, isWorded, squeeze } from "../pure/text.js";
import { hasAmount, NUMBER, shapeOf } from "../pure/ticks.js";
import { twinsOf } from "../semantics/records.js";
import { contextOf } from "./fingerprint.js";
import { segmentsOf, textsOf } from "./segments.js";
import { isDeclaredTime, ticksOf } from "./ticking.js";

/** @import {Fingerprint} from "../pure/fingerprint_change.js" */
/** @import {Context} from "./fingerprint.js" */
/** @import {Segment} from "./segments.js" */

/** Each choice that was made here, with the title of the record that it was made in. @type {Set<string>} */
const choices = new Set();

/** @param {Segment[]} segments */
const titleAmong = (segments) => segments.find(({ text }) => hasLetter(text)) ?? segments[0];

/** @param {Element} control @param {string} label */
export function noteChoice(control, label) {
  const { record } = contextOf(control, "");
  if (record) choices.add(`${titleAmong(segmentsOf(record).segments)?.text}\n${label}`);
}

/**
 * Whether the segment only ticked. A number that rises by itself may as well be the id of a row that is used again for
 * the next record, so the rows beside it must show that it is not, or it must count as a clock does.
 * @param {string} was @param {Segment} segment @param {boolean} isTitle @param {string[][]} others
 */
function hasTicked(was, { node, text }, isTitle, others) {
  const ticks = !hasAmount(was) && ticksOf(node, text);
  if (!ticks) return false;
  const isSameShape = shapeOf(was) === shapeOf(text);
  if (!isSameShape && (isTitle || !(isDeclaredTime(node) || ticksOf(node, was)))) return false;
  if (!others.length) return ticks.keepsTime || (!isTitle && (ticks.steps || isDeclaredTime(node)));
  return !isTitle || !others.flat().some((other) => shapeOf(other) === shapeOf(text));
}

/** Whether it stands under a field that was typed in, as that field's message does. @param {Segment} segment */
const followsEditedField = ({ node }) =>
  nearestAncestors(node, 2).some((outer) => {
    const fields = outer.querySelectorAll("input, textarea");
    return (
      fields.length === 1 &&
      bridge.edited.has(fields[0]) &&
      fields[0].compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING &&
      !outer.matches("tr, li")
    );
  });

/** The texts of a record, with those that changed harmlessly put back as they were. @param {string[]} then @param {Segment[]} segments @param {Element} [record] */
function overlooking(then, segments, record) {
  const now = textsOf(segments);
  const [fresh, gone] = [
    segments.filter(({ text }) => !then.includes(text)),
    then.filter((text) => !now.includes(text)),
  ];
  const changes =
    then.length === now.length
      ? segments.flatMap((segment, index) => (segment.text === then[index] ? [] : { segment, was: then[index] }))
      : fresh.flatMap((segment) => {
          const was = gone.find((text) => shapeOf(text) === shapeOf(segment.text));
          return was === undefined ? [] : { segment, was };
        });
  if (!changes.length) return now;
  const others = record ? twinsOf(record).map((twin) => textsOf(segmentsOf(twin).segments)) : [];
  const rest = now.filter(
    (text, index) => isWorded(text) && !changes.some(({ segment }) => segment === segments[index]),
  );
  // What is left must still say which record this is.
  const isKnownByRest = rest.length > 0 && !others.some((texts) => rest.every((text) => texts.includes(text)));
  const title = titleAmong(segments);
  const isHarmless = (/** @type {{segment: Segment, was: string}} */ { segment, was }) => {
    const { node, text, inButton } = segment;
    // A record often begins with its number. A clock there keeps time, and the rest of the record is still its own.
    const leads = segment === segments[0] && !(isKnownByRest && ticksOf(node, text)?.keepsTime && text.includes(":"));
    if (hasTicked(was, segment, leads || !isKnownByRest || (segment === title && !rest.some(hasLetter)), others))
      return true;
    const isOnControl = inButton || cursorOf(parentOf(node) ?? document.body) === "pointer";
    if (!isWorded(was) && !isWorded(text)) return isOnControl;
    // A button that now says the opposite, a choice that was made here, or a field's message.
    const isSwitched = inButton && others.some((texts) => texts.includes(was) || texts.includes(text));
    const isExpected =
      isSwitched || choices.has(`${title.text}\n${text}`) || (!hasAmount(text) && followsEditedField(segment));
    return isKnownByRest && segment !== title && isExpected;
  };
  const harmless = changes.filter(isHarmless);
  return segments.map((segment) => harmless.find((change) => change.segment === segment)?.was ?? segment.text);
}

/** Whether the control's own name is a countdown. @param {Element} element @param {string} was @param {string} is */
function hasNameTicked(element, was, is) {
  if (shapeOf(was) !== shapeOf(is) || !hasLetter(is)) return false;
  const others = twinsOf(element).map((twin) => [squeeze(twin.textContent)]);
  return [...descendants(element)].some(
    (node) =>
      node instanceof Text &&
      hasTicked(squeeze(node.data), { node, text: squeeze(node.data), inButton: false }, true, others),
  );
}

/** The element's fingerprint as it compares with an earlier one. @param {Fingerprint} then @param {Fingerprint} now @param {Element} element @param {Context} context @returns {Fingerprint} */
export function comparable(then, now, element, context) {
  const [role, name, href] = now.identity;
  const isSameName = name === then.identity[1] || hasNameTicked(element, then.identity[1], name);
  const steady = (/** @type {string} */ text, /** @type {number} */ index) => {
    const [was, segment] = [then.scene?.texts[index], context.around.find((one) => one.text === text)];
    return was !== undefined && segment && hasTicked(was, segment, index === 0, []) ? was : text;
  };
  const sameHeading = (/** @type {[string, string]} */ [level, heading]) => {
    const was = then.outline[Number(level)];
    return [level, was !== undefined && heading.includes(NUMBER) && shapeOf(was) === shapeOf(heading) ? was : heading];
  };
  return {
    ...now,
    identity: [role, isSameName ? then.identity[1] : name, href],
    records: context.records.map((segments, index) =>
      overlooking(then.records[index] ?? [], segments, index ? undefined : context.record),
    ),
    scene: now.scene && { ...now.scene, texts: now.scene.texts.map(steady) },
    outline: Object.fromEntries(Object.entries(now.outline).map(sameHeading)),
  };
}
