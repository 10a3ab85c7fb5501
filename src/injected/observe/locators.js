// Describing an element in words that outlast its ref, and finding it again by them.

import { ancestorsOf } from "../dom/tree.js";
import { squeeze } from "../pure/text.js";
import { fingerprintOf } from "../refs/fingerprint.js";
import { describe, elementOf, entries } from "../refs/refs.js";
import { hintOf } from "../semantics/names.js";
import { flatRun, isRecord, isRepeated } from "../semantics/records.js";
import { controlsOf } from "./line.js";
import { everyLine } from "./walk.js";

/** @import {Fingerprint} from "../pure/fingerprint_change.js" */
/** @import {Entry} from "../refs/refs.js" */

/** Where an element stands, in words that outlast its ref. @param {Fingerprint} fingerprint */
const settingOf = ({ records, outline }) => ({
  row: records.flat().slice(0, 30),
  section: Object.values(outline).at(-1),
});

/** @param {{ref: string}} options */
export function describeTarget({ ref }) {
  const element = elementOf(ref);
  const described = describe(element);
  const { fingerprint } = /** @type {Entry} */ (entries.get(described.ref));
  const isInRecord =
    flatRun(element) ||
    ancestorsOf(element)
      .slice(0, 14)
      .some((outer) => isRecord(outer) || isRepeated(outer, element));
  return [described, { ...settingOf(fingerprint), ...(isInRecord ? {} : { row: [] }) }];
}

/** The elements that fit a locator. @param {{role: string, name: string, hint?: string, row?: string, section?: string}} wanted */
export function findByLocator({ role, name, hint, row, section }) {
  const lines = everyLine();
  const controls = lines
    .flatMap(controlsOf)
    .filter((control) => control.role === role && control.name === squeeze(name));
  const fitting = controls.filter(({ element }) => {
    const setting = settingOf(fingerprintOf(element, role, name));
    return (
      (!hint || hintOf(element) === hint) &&
      (!row || setting.row.includes(squeeze(row))) &&
      (!section || setting.section === squeeze(section))
    );
  });
  return fitting.slice(0, 8).map((control) => describe(control.element, control.role, control.name));
}
