// Passing a ref on to the node that shows its control after a redraw.

import { changes, isInsertedSince } from "../dom/changes.js";
import { queryDeep } from "../dom/tree.js";
import { digestOf, isSuccessor } from "../pure/fingerprint_change.js";
import { shapeOf } from "../pure/ticks.js";
import { hiddenUntilHover } from "../semantics/hover.js";
import { isDisplayed } from "../semantics/visibility.js";
import { AREAS, listedRole } from "../widgets/control.js";
import { isOperable } from "../widgets/pressable.js";
import { surfaceOf } from "../widgets/surface.js";
import { check, entries, entryOf, fingerprintIn, hasLostItsNode, lastEntryOf, read, sightingOf } from "./entries.js";

/** @import {Entry, Sighting} from "./entries.js" */
/** @typedef {Sighting & ReturnType<typeof read>} Heir */

const MOST_LOST = 5000;
/** Past this many comparisons at once, controls simply get new refs. */
const MOST_PAIRS = 10_000;

/** @param {Entry} entry @param {Heir} heir */
function fits(entry, heir) {
  // A node that stood beside the lost one all along is another control.
  const isReused = lastEntryOf.has(heir.element) && !entryOf(heir.element);
  const then = fingerprintIn(entry);
  return (isReused || isInsertedSince(heir.element, entry.seenAt)) && isSuccessor(then, heir.against(then));
}

/** Two refs that were never on the page together may both have named the one control. @param {Entry} one @param {Entry} other */
const areRivals = (one, other) => one !== other && one.madeAt <= other.seenAt && other.madeAt <= one.seenAt;

/** It must be one for one: of two like rows, of which one is gone, nobody can say which is left. @param {Entry[]} lost @param {Heir[]} heirs @returns {(Entry | Heir)[]} Those that are dealt with. */
function pair(lost, heirs) {
  if (lost.length * heirs.length > MOST_PAIRS) return [...lost, ...heirs];
  const pairs = lost.flatMap((entry) => heirs.filter((heir) => fits(entry, heir)).map((heir) => ({ entry, heir })));
  const [ofEntry, ofHeir] = [Map.groupBy(pairs, ({ entry }) => entry), Map.groupBy(pairs, ({ heir }) => heir)];
  const sure = pairs.filter(
    ({ entry, heir }) =>
      ofEntry.get(entry)?.length === 1 && !ofHeir.get(heir)?.some((other) => areRivals(entry, other.entry)),
  );
  for (const { entry } of pairs)
    Object.assign(entry, { isEnded: true, lost: "the page was redrawn, and it cannot be told from another like it" });
  for (const { entry, heir } of sure) {
    const owner = entryOf(heir.element);
    Object.assign(entry, { node: new WeakRef(heir.element), lost: undefined, isEnded: false, seenAt: changes.count });
    lastEntryOf.set(heir.element, owner ?? entry);
  }
  return pairs.flatMap(({ entry, heir }) => [entry, heir]);
}

/** The refs that wait for a node. The oldest are let go. */
function waitingEntries() {
  const lost = [...entries.values()].filter(hasLostItsNode);
  for (const { ref } of lost.slice(0, -MOST_LOST)) entries.delete(ref);
  return lost.slice(-MOST_LOST).filter((entry) => !entry.isEnded && fingerprintIn(entry));
}

/** Gives lost refs to those of the controls that show the same thing now. @param {Sighting[]} sightings */
export function handOver(sightings) {
  const kindOf = (/** @type {string} */ role, /** @type {string} */ name) => `${role} ${shapeOf(name)}`;
  const lostByKind = Map.groupBy(waitingEntries(), (entry) => kindOf(entry.role, fingerprintIn(entry).identity[1]));
  for (const [kind, found] of Map.groupBy(lostByKind.size ? sightings : [], ({ role, readable }) =>
    kindOf(role, readable),
  )) {
    const lost = lostByKind.get(kind);
    if (!lost) continue;
    const heirs = found.map((sighting) => ({ ...sighting, ...read(sighting) }));
    const exact = Map.groupBy(heirs, (heir) => digestOf(heir.fingerprint));
    const byDigest = [...Map.groupBy(lost, (entry) => digestOf(fingerprintIn(entry)))];
    const settled = new Set(byDigest.flatMap(([digest, some]) => pair(some, exact.get(digest) ?? [])));
    pair(
      lost.filter((entry) => !settled.has(entry)),
      heirs.filter((heir) => !settled.has(heir)),
    );
  }
}

/** Looks over the whole document for the control that a lost ref named. @param {Entry} entry */
export function search(entry) {
  const name = shapeOf(fingerprintIn(entry).identity[1]);
  const isReachable = (/** @type {Element} */ element) =>
    isDisplayed(element) || surfaceOf(element) || hiddenUntilHover(element);
  const sightings = queryDeep(CSS.escape(entry.tag))
    .filter((element) => lastEntryOf.has(element) || isInsertedSince(element, entry.seenAt))
    .filter((element) => isReachable(element) && (AREAS.has(entry.role) || listedRole(element) === entry.role))
    .map((element) => sightingOf(element, entry.role))
    .filter(({ readable }) => shapeOf(readable) === name);
  // The text of a row is in several wrappers, of which one is the control.
  const operable = sightings.filter(({ element }) => isOperable(element));
  const candidates = operable.length ? operable : sightings;
  for (const sighting of candidates) {
    const own = entryOf(sighting.element);
    if (own?.role === entry.role) check(own, sighting);
  }
  handOver(candidates.filter(({ element }) => (entryOf(element)?.madeAt ?? Infinity) > entry.seenAt));
}
