// Refs. Each names one node with one fingerprint; a node whose fingerprint changed gets a new ref.

import { bridge } from "../dom/bridge.js";
import { boxOf, rectOf, scrolls } from "../dom/geometry.js";
import { styleOf } from "../dom/properties.js";
import { changeOfFingerprint } from "../pure/fingerprint_change.js";
import { Refusal } from "../pure/refusal.js";
import { areaBox, imageOf } from "../semantics/image_maps.js";
import { hintOf, nameOf } from "../semantics/names.js";
import { OPERABLE_ROLES, roleOf } from "../semantics/roles.js";
import { statesOf } from "../semantics/states.js";
import { surfaceOf } from "../semantics/surface.js";
import { boxesOf } from "../semantics/visibility.js";
import { fingerprintOf } from "./fingerprint.js";

/** @import {Box} from "../dom/geometry.js" */
/** @import {Fingerprint} from "../pure/fingerprint_change.js" */
/** @import {States} from "../semantics/states.js" */

/**
 * @typedef {object} Entry
 * @property {string} ref
 * @property {WeakRef<Element>} node
 * @property {string} role
 * @property {Fingerprint} fingerprint
 * @property {Box} [rect] Where it last was.
 * @property {string} [retired] Why the ref no longer holds.
 */

/** @type {Map<string, Entry>} */
export const entries = new Map();
/** @type {WeakMap<Element, Entry>} */
const currentEntry = new WeakMap();
const collected = new FinalizationRegistry((/** @type {string} */ ref) => entries.delete(ref));
/** Numbers come from the service, which makes them unique across documents and frames. */
export const refNumbers = { next: 0 };

/** @param {Element} element @param {string} role @param {string} name */
function refOf(element, role, name) {
  const fingerprint = fingerprintOf(element, role, name);
  let entry = currentEntry.get(element);
  if (entry) entry.retired ??= changeOfFingerprint(entry.fingerprint, fingerprint);
  if (!entry || entry.retired) {
    entry = { ref: `e${refNumbers.next++}`, node: new WeakRef(element), role, fingerprint };
    entries.set(entry.ref, entry);
    currentEntry.set(element, entry);
    collected.register(element, entry.ref);
  } else {
    // What appeared since has now been seen, and so is part of what the ref means.
    const grown = (/** @type {string[]} */ now, /** @type {number} */ index) =>
      now.length > (entry?.fingerprint.records[index]?.length ?? 0) && !entry?.fingerprint.records[index]?.length
        ? now
        : (entry?.fingerprint.records[index] ?? now);
    entry.fingerprint = { ...entry.fingerprint, records: fingerprint.records.map(grown), outline: fingerprint.outline };
  }
  entry.rect = rectOf(element);
  return entry.ref;
}

/** The role that an element is listed under. @param {Element} element */
export function listedRole(element) {
  const role = roleOf(element);
  if (OPERABLE_ROLES.has(role)) return role;
  return scrolls(element, styleOf(element)) ? "scrollable" : role || "clickable";
}

/** The element that a ref names, if it still means what it meant. @param {string} ref */
export function elementOf(ref) {
  const entry = entries.get(ref);
  const element = entry?.node.deref();
  const stale = (/** @type {string} */ why) =>
    new Refusal("stale_ref", `${ref} is stale: ${why}. Nothing was done; choose from the new observation`);
  if (!entry || !element?.isConnected) throw stale("that element is no longer on the page");
  if (entry.retired) throw stale(entry.retired);
  // A hidden element has no text to compare. Whoever needs it visible says so, and asks again.
  if (surfaceOf(element)) {
    const role = entry.role === "scrollable" ? entry.role : listedRole(element);
    const change = changeOfFingerprint(entry.fingerprint, fingerprintOf(element, role, nameOf(element, role)));
    if (change) throw stale(change);
  }
  return element;
}

/**
 * @typedef {States & {ref: string, role: string, name: string, hint?: string, scroll?: string, edited?: boolean, box: number[]}} Described
 */

/** @param {Element} element @param {string} [role] @param {string} [name] @returns {Described} */
export function describe(element, role = listedRole(element), name = nameOf(element, role)) {
  const image = element instanceof HTMLAreaElement && imageOf(element);
  const own = image ? areaBox(element, image) : rectOf(element);
  const rect = own.width > 1 && own.height > 1 ? own : (boxesOf(surfaceOf(element) ?? element)[0] ?? own);
  /** @type {Described} */
  const described = {
    ref: refOf(element, role, name),
    role,
    name,
    ...statesOf(element, role),
    box: boxOf(rect),
  };
  if (!name) described.hint = hintOf(element);
  if (described.placeholder === name) delete described.placeholder;
  if (bridge.edited.has(element)) described.edited = true;
  if (role === "scrollable" || role === "listbox" || element.localName === "textarea")
    described.scroll = scrollPosition(element);
  return described;
}

/** @param {Element} area */
function scrollPosition(area) {
  const span = (/** @type {number[]} */ [start, size, whole]) =>
    `${Math.round(start)}-${Math.round(start + size)} of ${whole}px`;
  if (area.scrollHeight > area.clientHeight + 2) return span([area.scrollTop, area.clientHeight, area.scrollHeight]);
  return area.scrollWidth > area.clientWidth + 2
    ? `sideways ${span([area.scrollLeft, area.clientWidth, area.scrollWidth])}`
    : undefined;
}
