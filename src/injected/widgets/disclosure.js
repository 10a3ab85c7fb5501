// A control that is drawn with a panel of its own, as the head of an accordion or a home-made drop-down is.

import { memoized } from "../dom/cache.js";
import { classesOf, positionOf, tagOf } from "../dom/properties.js";
import { descendants } from "../dom/tree.js";
import { isShownByRule } from "../semantics/hover.js";
import { twinsOf } from "../semantics/records.js";
import { isVisible } from "../semantics/visibility.js";

/** @param {Element} control */
const kindOf = (control) =>
  [control, control.parentElement ?? control].map((part) => `${tagOf(part)}.${classesOf(part)[0]}`).join();

/** Reads no further than the first text, since a panel may be most of the page. @param {Element} panel */
const holdsText = (panel) => descendants(panel).some((node) => node instanceof Text && node.data.trim() !== "");

/** The element after the control, if the two make a pair. @type {(control: Element) => Element | null} */
export const panelOf = memoized((control) => {
  const [panel, parent] = [control.nextElementSibling, control.parentElement];
  if (!panel || !parent || kindOf(panel) === kindOf(control) || !holdsText(panel)) return null;
  if (
    panel.matches(
      "script, style, template, dialog, a, button, select, [role=dialog], [role=tooltip], [role=alert], [role=status]",
    )
  )
    return null;
  const alternates = [panel.nextElementSibling, control.previousElementSibling?.previousElementSibling].some(
    (other) => other && kindOf(other) === kindOf(control),
  );
  const isOneOfPairs = twinsOf(parent).some(
    (twin) => twin.firstElementChild && kindOf(twin.firstElementChild) === kindOf(control),
  );
  // One lone sentence after a button is more likely its message.
  const isPair =
    parent.childElementCount === 2 &&
    parent !== document.body &&
    (isOneOfPairs || panel.getElementsByTagName("*")[1] !== undefined);
  return (alternates || isPair) && positionOf(panel) !== "fixed" ? panel : null;
});

/** The kinds of control that have been seen with their panel hidden. @type {Set<string>} */
const foldingKinds = new Set();

/** @param {Element} control */
function isFolded(control) {
  const panel = panelOf(control);
  return panel !== null && !isVisible(panel) && !isShownByRule(panel);
}

/** A panel that shows is said to be open only if it, or one like it, has been seen shut. @param {Element} control */
export function disclosureOf(control) {
  if (!panelOf(control)) return undefined;
  if (isFolded(control)) {
    foldingKinds.add(kindOf(control));
    return "collapsed";
  }
  const kin = [
    ...twinsOf(control),
    ...twinsOf(control.parentElement ?? control).flatMap((twin) => twin.firstElementChild ?? []),
  ];
  const folds =
    foldingKinds.has(kindOf(control)) || kin.some((other) => kindOf(other) === kindOf(control) && isFolded(other));
  return folds && isVisible(/** @type {Element} */ (panelOf(control))) ? "expanded" : undefined;
}
