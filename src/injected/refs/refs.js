// Refs. Each names one control by its fingerprint, in whichever node shows that control now.

import { rectOf } from "../dom/geometry.js";
import { Refusal } from "../pure/refusal.js";
import { surfaceOf } from "../widgets/surface.js";
import { check, entries, entryOf, hasLostItsNode, newEntry, renew, sightingOf } from "./entries.js";
import { handOver, search } from "./succession.js";

/** @import {Entry, Sighting} from "./entries.js" */

/** @typedef {"page" | "dialog" | "some"} Sight Whether controls are all of the page, all of a modal dialog, or only some. */

/** Those of the last observation. @type {Entry[]} */
let lastShown = [];
/** Those that a modal dialog has covered since they were shown. @type {Entry[] | undefined} */
let covered;

/** The refs of controls that are about to be shown. @param {Sighting[]} sightings @param {Sight} sight */
export function refsOf(sightings, sight) {
  const isObservation = sight !== "some";
  for (const sighting of sightings) {
    const entry = entryOf(sighting.element);
    if (entry) renew(entry, sighting);
  }
  const unknown = isObservation && entries.size ? sightings.filter(({ element }) => !entryOf(element)) : [];
  if (unknown.length) handOver(unknown);
  const shown = sightings.map((sighting) => {
    const entry = entryOf(sighting.element) ?? newEntry(sighting);
    entry.rect = rectOf(sighting.element);
    return entry;
  });
  if (isObservation) {
    const seen = sight === "page" ? [...lastShown, ...(covered ?? [])] : covered ? lastShown : [];
    // What has been seen to be gone stays gone. A dialog that opens again is about something else.
    for (const entry of seen) entry.isEnded ||= hasLostItsNode(entry);
    covered = sight === "page" ? undefined : (covered ?? lastShown);
    lastShown = shown;
  }
  return shown.map(({ ref }) => ref);
}

/** The element that a ref names, if it still means what it meant. @param {string} ref */
export function elementOf(ref) {
  const entry = entries.get(ref);
  const stale = (/** @type {string} */ why = "that element is no longer on the page") =>
    new Refusal("stale_ref", `${ref} is stale: ${why}. Nothing was done; choose from the new observation`);
  if (!entry) throw stale();
  const element = entry.node.deref();
  // A hidden element has no text to compare. Whoever needs it visible says so, and asks again.
  if (element && !hasLostItsNode(entry) && surfaceOf(element)) check(entry, sightingOf(element));
  if (hasLostItsNode(entry) && !entry.isEnded) search(entry);
  if (hasLostItsNode(entry)) throw stale(entry.lost);
  return /** @type {Element} */ (entry.node.deref());
}
