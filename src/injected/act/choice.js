// The control whose choice is being changed.

import { rectOf } from "../dom/geometry.js";
import { classesOf } from "../dom/properties.js";
import { ancestorsOf } from "../dom/tree.js";
import { changeOfFingerprint } from "../pure/fingerprint_change.js";
import { comparable } from "../refs/comparison.js";
import { contextOf, fingerprintOf } from "../refs/fingerprint.js";
import { isDisplayed } from "../semantics/visibility.js";

/** The control being changed. It is read back from here, because changing it may change what its ref means. */
export const choosing = {
  // A document that the action led to has none.
  control: /** @type {Element} */ (document.createElement("i")),
  option: /** @type {Element | null} */ (null),
  shownBefore: /** @type {Set<Element>} */ (new Set()),
  /** What floated near the control before it was opened. */
  popupsBefore: /** @type {Set<string>} */ (new Set()),
  /** The lines that the page showed around it at first. */
  linesBefore: /** @type {string[]} */ ([]),
  /** The labels that the control showed as chosen at first. */
  chosenBefore: /** @type {string[]} */ ([]),
  /** Whether the list said that it takes several choices. */
  several: false,
  /** The value that the list is being scrolled through for. @type {string | undefined} */
  searched: undefined,
  /** How many pictures the option showed before it was pressed. */
  marks: 0,
  /** The labels that the list last marked as chosen. */
  marked: /** @type {string[]} */ ([]),
  /** The first line of each option, and of the one that was meant. */
  titles: /** @type {string[]} */ ([]),
  title: "",
  /** The labels that the list offered. */
  labels: /** @type {string[]} */ ([]),
  /** Finds the control again after a re-render. @type {() => Element | undefined} */
  successor: () => undefined,
};

/** Finds the node that a redraw puts in the control's place, whatever it is named by then. @param {Element} control */
function successorOf(control) {
  const [place, rect, then] = [ancestorsOf(control), rectOf(control), fingerprintOf(control, "", "")];
  const isInRecord = contextOf(control, "").record !== undefined;
  const isSame = (/** @type {Element} */ other) => {
    const context = contextOf(other, "");
    return !changeOfFingerprint(then, comparable(then, fingerprintOf(other, "", "", context), other, context));
  };
  return () => {
    const others = place.find((parent) => parent.isConnected)?.querySelectorAll(CSS.escape(control.localName)) ?? [];
    const alike = [...others].filter(
      (other) =>
        ["id", "name", "role", "type"].every((key) => other.getAttribute(key) === control.getAttribute(key)) &&
        classesOf(other)[0] === classesOf(control)[0] &&
        isDisplayed(other.parentElement ?? other),
    );
    // In a list an id may only say where a row stands.
    const same = control.id && !isInRecord && alike.length === 1 ? alike : alike.slice(0, 500).filter(isSame);
    const isThere = (/** @type {Element} */ other) =>
      rectOf(other).top === rect.top && Math.abs(rectOf(other).left - rect.left) < rect.width / 2;
    return same.length === 1 ? same[0] : same.find(isThere);
  };
}

/** @param {Element} control */
export function beginChoosing(control) {
  Object.assign(choosing, {
    control,
    successor: successorOf(control),
    option: null,
    labels: [],
    titles: [],
    marked: [],
    several: false,
    searched: undefined,
  });
}

export function currentControl() {
  if (!choosing.control.isConnected) choosing.control = choosing.successor() ?? choosing.control;
  return choosing.control.isConnected ? choosing.control : undefined;
}

/** @param {Element} element */
export const controlOf = (element) => (element instanceof HTMLLabelElement ? (element.control ?? element) : element);
