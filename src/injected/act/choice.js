// The control whose choice is being changed.

import { ancestorsOf } from "../dom/tree.js";
import { changeOfFingerprint } from "../pure/fingerprint_change.js";
import { fingerprintOf } from "../refs/fingerprint.js";
import { nameOf } from "../semantics/names.js";
import { roleOf } from "../semantics/roles.js";

/** The control being changed. It is read back from here, because changing it may change what its ref means. */
export const choosing = {
  control: /** @type {Element} */ (document.documentElement),
  option: /** @type {Element | null} */ (null),
  shownBefore: /** @type {Set<Element>} */ (new Set()),
  /** The labels that the control showed as chosen at first. */
  chosenBefore: /** @type {string[]} */ ([]),
  /** Whether the list said that it takes several choices. */
  several: false,
  /** The value that the list is being scrolled through for. @type {string | undefined} */
  searched: undefined,
  /** The labels that the list offered. */
  labels: /** @type {string[]} */ ([]),
  /** Finds the control again after a re-render. @type {() => Element | undefined} */
  successor: () => undefined,
};

/** @param {Element} control */
export function beginChoosing(control) {
  const fingerprintNow = (/** @type {Element} */ element) =>
    fingerprintOf(element, roleOf(element), nameOf(element, roleOf(element)));
  const [place, fingerprint] = [ancestorsOf(control), fingerprintNow(control)];
  const successor = () => {
    const others = [
      ...(place.find((parent) => parent.isConnected)?.querySelectorAll(CSS.escape(control.localName)) ?? []),
    ].slice(0, 200);
    const same = others.filter(
      (other) =>
        other.id === control.id &&
        other.getAttribute("name") === control.getAttribute("name") &&
        !changeOfFingerprint(fingerprint, fingerprintNow(other)),
    );
    return same.length === 1 ? same[0] : undefined;
  };
  Object.assign(choosing, { control, successor, option: null, labels: [], several: false, searched: undefined });
}

export const currentControl = () => (choosing.control.isConnected ? choosing.control : choosing.successor());

/** @param {Element} element */
export const controlOf = (element) => (element instanceof HTMLLabelElement ? (element.control ?? element) : element);
