// What is kept for each ref, and checking it against its node.

import { keepingCaches } from "../dom/cache.js";
import { changes, followChanges } from "../dom/changes.js";
import { tagOf } from "../dom/properties.js";
import { changeOfFingerprint } from "../pure/fingerprint_change.js";
import { AREAS, listedRole, readableName } from "../widgets/control.js";
import { comparable } from "./comparison.js";
import { contextOf, fingerprintOf, holdsFields } from "./fingerprint.js";

/** @import {Box} from "../dom/geometry.js" */
/** @import {Fingerprint} from "../pure/fingerprint_change.js" */

/** @typedef {{element: Element, role: string, readable: string}} Sighting A control as it is now. */

/**
 * @typedef {object} Entry
 * @property {string} ref
 * @property {WeakRef<Element>} node
 * @property {string} tag
 * @property {string} role
 * @property {Fingerprint} [fingerprint] Absent only until the observation that made the ref has been sent.
 * @property {number} madeAt The count of the document's changes when it was made.
 * @property {number} seenAt The count when it was last found to hold.
 * @property {boolean} [hasFields] Whether its fingerprint has values, which change with no change of the markup.
 * @property {Box} [rect] Where it last was.
 * @property {string} [lost] Why its node no longer shows it.
 * @property {boolean} [isEnded] Whether no other node may take it on.
 */

/** @type {Map<string, Entry>} */
export const entries = new Map();
/** @type {WeakMap<Element, Entry>} */
export const lastEntryOf = new WeakMap();
/** Numbers come from the service, which makes them unique across documents and frames. */
export const refNumbers = { next: 0 };
/** New refs whose fingerprints are still to be read. @type {{entry: Entry, sighting: Sighting}[]} */
const unread = [];

/** @param {Element} element @param {string} [role] @returns {Sighting} */
export const sightingOf = (element, role = listedRole(element)) => ({
  element,
  role,
  readable: readableName(element, role),
});

/** The entry that the element stands for now. @param {Element} element */
export function entryOf(element) {
  const entry = lastEntryOf.get(element);
  return entry && entry.lost === undefined && entry.node.deref() === element ? entry : undefined;
}

/** @param {Entry} entry */
export const hasLostItsNode = (entry) => entry.lost !== undefined || !entry.node.deref()?.isConnected;

/** @param {Sighting} sighting */
export function read({ element, role, readable }) {
  const context = contextOf(element, role);
  const [fingerprint, holder] = [fingerprintOf(element, role, readable, context), context.record ?? context.wrapper];
  return {
    fingerprint,
    hasFields: holder !== undefined && holdsFields(holder),
    against: (/** @type {Fingerprint} */ then) => comparable(then, fingerprint, element, context),
  };
}

/** Runs once the answer has left, and before the page runs again, so it reads the very page that was shown. */
function readFingerprints() {
  for (const { entry, sighting } of unread.splice(0)) {
    try {
      const { fingerprint, hasFields } = read(sighting);
      Object.assign(entry, { fingerprint, hasFields });
    } catch (error) {
      Object.assign(entry, { isEnded: true, lost: `its surroundings could not be read (${error})` });
    }
  }
}

/** @param {Entry} entry */
export function fingerprintIn(entry) {
  if (!entry.fingerprint) readFingerprints();
  return /** @type {Fingerprint} */ (entry.fingerprint);
}

/** @param {Sighting} sighting */
export function newEntry(sighting) {
  const [{ element, role }, { count }] = [sighting, changes];
  /** @type {Entry} */
  const entry = {
    ref: `e${refNumbers.next++}`,
    node: new WeakRef(element),
    tag: tagOf(element),
    role,
    madeAt: count,
    seenAt: count,
  };
  entries.set(entry.ref, entry);
  lastEntryOf.set(element, entry);
  followChanges(element.getRootNode());
  if (unread.push({ entry, sighting }) === 1) keepingCaches(readFingerprints);
  return entry;
}

/** Checks an entry against its own node, and returns that node's fingerprint. @param {Entry} entry @param {Sighting} sighting */
export function check(entry, sighting) {
  // Whether an area scrolls depends on how much is in it, which is not what it is.
  const [then, now] = [
    fingerprintIn(entry),
    read(AREAS.has(entry.role) ? sightingOf(sighting.element, entry.role) : sighting),
  ];
  entry.lost = changeOfFingerprint(then, now.fingerprint) && changeOfFingerprint(then, now.against(then));
  return now.fingerprint;
}

/** The same for a control that is being shown again. What has come since is now seen, and so part of what its ref means. @param {Entry} entry @param {Sighting} sighting */
export function renew(entry, sighting) {
  const then = entry.fingerprint;
  if (!then || (entry.seenAt === changes.count && !entry.hasFields && then.identity[1] === sighting.readable)) return;
  const now = check(entry, sighting);
  if (entry.lost) return;
  const records = now.records.map((record, index) => (then.records[index]?.length ? then.records[index] : record));
  const { outline, scene, picture, route } = now;
  const shown = { records: now.records, isHovered: now.isHovered };
  Object.assign(entry, {
    fingerprint: { ...then, records, shown, outline, scene, picture, route },
    seenAt: changes.count,
  });
}
