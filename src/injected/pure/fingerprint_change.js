// Comparing two fingerprints of one element.

import { clip, isSubsequence } from "./text.js";

/**
 * @typedef {object} Fingerprint
 * @property {string[]} identity Its role, name and address.
 * @property {string} [picture] What tells a control with no words from others like it.
 * @property {number} depth Its depth in the document.
 * @property {string} [firstClass]
 * @property {string} keys The ids that the markup gives its record.
 * @property {string[][]} records The texts of the records around it, innermost first.
 * @property {boolean} [isHovered] Whether the pointer was on its record, which may swap a text for buttons.
 * @property {{records: string[][], isHovered?: boolean}} [shown] Its records as they were last shown, if not as at first.
 * @property {string} [route] Where the app was, unless the control is a link or part of its frame.
 * @property {string[]} around The texts around a control that is in no record.
 * @property {string[]} values Those of the fields in its record that nobody typed.
 * @property {{amounts: string[], path: string}} [subject] What a lone button acts on.
 * @property {{texts: string[], address: string}} [scene] The view that a lone control stands in.
 * @property {Record<number, string>} outline The headings above it, by level.
 */

export const MOST_SEGMENTS = 24;

/** Whether one list is the other with things only added or only removed. @param {string[]} one @param {string[]} other */
const differOnlyByPresence = (one, other) =>
  one.length <= other.length ? isSubsequence(one, other) : isSubsequence(other, one);

/** @param {string[]} then @param {string[]} now */
function isSameRecord(then, now) {
  // When only the first part was read, an addition pushes the last of it out of sight.
  const kept = now.length >= MOST_SEGMENTS - 2 ? then.slice(0, MOST_SEGMENTS - 6) : then;
  return differOnlyByPresence(kept, now) && (!then.length || now.includes(then[0]));
}

/** How the fingerprint changed, in words; nothing if it did not. @param {Fingerprint} then @param {Fingerprint} now */
export function changeOfFingerprint(then, now) {
  if (then.identity[0] !== now.identity[0] || then.identity[1] !== now.identity[1]) {
    return `it is now ${now.identity[0]} ${JSON.stringify(clip(now.identity[1], 80))}`;
  }
  if (then.identity[2] !== now.identity[2]) return "it now links somewhere else";
  // A lone control is known by the first text around it, which a message that comes or goes above only shifts.
  const isShifted =
    then.around.length > 0 &&
    now.around.length > 0 &&
    then.records[0]?.length === 1 &&
    (now.around.length > then.around.length
      ? now.around.includes(then.records[0][0])
      : then.around.indexOf(now.records[0]?.[0]) > 0 && now.around.length < then.around.length);
  const changed = isShifted
    ? -1
    : then.records.findIndex((record, index) => !isSameRecord(record, now.records[index] ?? []));
  if (changed >= 0)
    return `its surroundings now show ${JSON.stringify(clip(now.records[changed]?.join(" ") ?? "", 120))}`;
  if (then.keys !== now.keys || !differOnlyByPresence(then.values, now.values))
    return "its row or form now holds another record";
  if (then.subject && now.subject) {
    if (then.subject.path !== now.subject.path) return `the page is now ${clip(now.subject.path, 80)}`;
    if (!differOnlyByPresence(then.subject.amounts, now.subject.amounts))
      return `the amounts above it are now ${clip(now.subject.amounts.join(", "), 80)}`;
  }
  const gone = Object.entries(then.outline).find(([level, heading]) => now.outline[Number(level)] !== heading);
  return gone && `it is no longer under the heading ${JSON.stringify(clip(gone[1], 80))}`;
}

/** A node that stays is evidence of itself. A new node must also show that it stands in the same view. @param {Fingerprint} then @param {Fingerprint} now */
export function isSuccessor(then, now) {
  if (changeOfFingerprint(then, now) || then.picture !== now.picture) return false;
  // A drop-down takes the name of the option that was chosen, but is built in another way.
  if (then.depth !== now.depth && then.firstClass !== now.firstClass) return false;
  if (then.scene && now.scene)
    return then.scene.address === now.scene.address && isSameScene(then.scene.texts, now.scene.texts);
  const { records, isHovered } = then.shown ?? then;
  // The last row of a list has no others beside it, and so is not known as a row.
  const [was, is] = [then.scene ? [then.around] : records, now.scene ? [now.around] : now.records];
  // What was overlooked has been put back as it was at first.
  const isSame = (/** @type {string[][]} */ earlier) =>
    earlier.length === is.length &&
    earlier.every(
      (texts, index) =>
        texts.join("\n") === is[index].join("\n") || ((isHovered || now.isHovered) && texts[0] === is[index][0]),
    );
  return then.route === now.route && (isSame(was) || (!then.scene && isSame(then.records)));
}

/** A message or two may have come or gone. @param {string[]} then @param {string[]} now */
function isSameScene(then, now) {
  const kept = (/** @type {string[]} */ texts) => texts.slice(0, MOST_SEGMENTS - 8);
  const [shorter, longer] = [then, now].sort((one, other) => one.length - other.length);
  return (
    longer.length - shorter.length <= 4 &&
    (isSubsequence(kept(shorter), longer) ||
      (isSubsequence(kept(longer), shorter) && shorter.length > kept(shorter).length))
  );
}

/** Equal for two fingerprints that have nothing to be overlooked. @param {Fingerprint} fingerprint */
export const digestOf = ({ identity, picture, keys, records, shown, values, outline }) =>
  JSON.stringify([identity, picture, keys, shown?.records ?? records, values, outline]);
