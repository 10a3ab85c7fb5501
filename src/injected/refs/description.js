// Controls as callers are told of them.

import { bridge } from "../dom/bridge.js";
import { boxOf, rectOf } from "../dom/geometry.js";
import { tagOf } from "../dom/properties.js";
import { ancestorsOf } from "../dom/tree.js";
import { hiddenUntilHover } from "../semantics/hover.js";
import { areaBox, imageOf } from "../semantics/image_maps.js";
import { boxesOf } from "../semantics/visibility.js";
import { codeEditorOf } from "../widgets/code_editor.js";
import { hintFor, listedName, listedStates } from "../widgets/control.js";
import { surfaceOf } from "../widgets/surface.js";
import { sightingOf } from "./entries.js";
import { refsOf } from "./refs.js";

/** @import {Sighting} from "./entries.js" */
/** @import {States} from "../semantics/states.js" */

/** @typedef {States & {ref: string, role: string, name: string, hint?: string, mark?: string, name_from_markup?: boolean, scroll?: string, edited?: boolean, box: number[]}} Described */

/** Where a person would look for it. @param {Element} element */
function placeOf(element) {
  const image = element instanceof HTMLAreaElement && imageOf(element);
  const own = image ? areaBox(element, image) : rectOf((tagOf(element) !== "a" && codeEditorOf(element)) || element);
  if (own.width > 1 && own.height > 1) return own;
  const [face] = boxesOf(surfaceOf(element) ?? element);
  return (
    face ??
    ancestorsOf(element)
      .map(rectOf)
      .find((around) => around.height > 1) ??
    own
  );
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

/** @param {Sighting & {onHover?: boolean}} sighting @param {string} ref @returns {Described} */
export function describeAs({ element, role, readable, onHover }, ref) {
  const described = /** @type {Described} */ (listedStates(element, role));
  described.ref = ref;
  described.role = role;
  described.name = listedName(element, role, readable);
  described.box = boxOf(placeOf(element));
  described.hint = hintFor(element, role, readable);
  if (described.name && !readable) described.name_from_markup = true;
  if (onHover) described.states.push("on_hover");
  if (described.placeholder === described.name) described.placeholder = undefined;
  if (bridge.edited.has(element)) described.edited = true;
  if (role === "scrollable" || role === "listbox" || tagOf(element) === "textarea")
    described.scroll = scrollPosition(element);
  return described;
}

/** @param {Element} element @param {string} [role] */
export function describe(element, role) {
  const sighting = {
    ...sightingOf(element, role),
    onHover: !surfaceOf(element) && hiddenUntilHover(element) !== undefined,
  };
  return describeAs(sighting, refsOf([sighting], "some")[0]);
}
