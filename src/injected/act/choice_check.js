// Reading back what a select, a list box or a drop-down holds.

import { rectOf } from "../dom/geometry.js";
import { isRoot } from "../dom/properties.js";
import { ancestorsOf, nearestAncestors } from "../dom/tree.js";
import { fold, holdsWords, lettersOf, squeeze } from "../pure/text.js";
import { emphasisOf } from "../semantics/emphasis.js";
import { optionLabel } from "../semantics/names.js";
import { roleOf } from "../semantics/roles.js";
import { rawValue } from "../semantics/states.js";
import { isVisible } from "../semantics/visibility.js";
import { shownLines, visibleText } from "../semantics/visible_text.js";
import { backingSelect } from "../widgets/combobox.js";
import { valueOf } from "../widgets/control.js";
import { popupsAt } from "../widgets/popup.js";
import { chosenIn, tagFor } from "../widgets/tags.js";
import { choosing, currentControl } from "./choice.js";
import { isListOpen, optionFor, signatureOf } from "./options.js";

/** The lines in the part of the page that the control is in. @param {Element} control */
export function linesAround(control) {
  const part =
    nearestAncestors(control, 4).findLast((outer) => !isRoot(outer) && rectOf(outer).height < innerHeight * 2) ??
    control.parentElement ??
    control;
  return shownLines(
    part,
    new Set(popupsAt(control).filter((popup) => !choosing.popupsBefore.has(signatureOf(popup)))),
  ).slice(0, 2000);
}

/** Whether the label has come to stand by itself near the control, as a chip or in a list of what is chosen. @param {Element} control @param {string} label */
function hasComeBeside(control, label) {
  const inParts = (/** @type {string} */ text) =>
    text
      .split(/[,;:\p{Sm}\p{So}]/u)
      .map(lettersOf)
      .filter(Boolean)
      .map((part) => `(${part})`)
      .join("");
  const countIn = (/** @type {string[]} */ lines) =>
    lines
      .map(inParts)
      .join("\n")
      .split(inParts(label) || "()").length;
  return countIn(linesAround(control)) > countIn(choosing.linesBefore);
}

export const markedLabels = () => choosing.marked;

/** What the control holds once these have been taken out; null if it has left the page. @param {{labels: string[]}} options */
export function lacksChoice({ labels }) {
  const control = currentControl();
  if (!control) return null;
  const chosen =
    control instanceof HTMLSelectElement ? [...control.selectedOptions].map(optionLabel) : chosenIn(control);
  const isLeft = (/** @type {string} */ label) =>
    chosen.some((held) => fold(held) === fold(label)) || (!chosen.length && tagFor(control, label) !== undefined);
  return {
    holds: !labels.some(isLeft),
    shown: chosen.join(", ") || visibleText(control, 200),
    kept: chosen.length ? chosen : choosing.marked,
  };
}

/** Whether the control now shows the choice; null if it has left the page. @param {{labels: string[]}} options */
export function showsChoice({ labels }) {
  const [former, control, option] = [choosing.control, currentControl(), choosing.option];
  if (!control || (control !== former && roleOf(control) === "listbox")) return null;
  if (control instanceof HTMLSelectElement)
    return { holds: rawValue(control) === labels.join(", "), shown: rawValue(control) };
  const [chosen, select] = [chosenIn(control), backingSelect(control)];
  if (select?.length || labels.every((label) => chosen.includes(label))) {
    const kept = chosen.filter(
      (label) =>
        select?.multiple ||
        (choosing.chosenBefore.includes(label) &&
          (!option || choosing.several || choosing.labels.includes(label) || tagFor(control, label)?.cross)),
    );
    // A drawn option may say more than the native one that it stands for.
    const isHeld = (/** @type {string} */ label) =>
      chosen.includes(label) ||
      (!optionFor([...(select?.options ?? [])], label) && chosen.some((held) => holdsWords(label, held, true)));
    return {
      holds: labels.every(isHeld),
      shown: chosen.join(", "),
      kept: kept.filter((label) => !labels.includes(label)),
    };
  }
  const marked = option?.isConnected && (option.ariaSelected === "true" || option.ariaChecked === "true");
  if (roleOf(control) === "listbox") return { holds: Boolean(marked || (option && emphasisOf(option))), shown: "" };
  // Many comboboxes show the choice beside their input, and some show only a part of its label.
  const own = squeeze(valueOf(control) ?? visibleText(control, 400));
  const around =
    own || isListOpen()
      ? []
      : ancestorsOf(control)
          .slice(0, 3)
          .map((parent) => visibleText(parent, 400));
  const isShown = (/** @type {string} */ label) => lettersOf(label) === lettersOf(own);
  const isAnother = choosing.labels.some(isShown) || choosing.titles.some(isShown);
  if (lettersOf(own) && isAnother && !labels.some(isShown) && !isShown(choosing.title))
    return { holds: false, shown: own };
  const bare = own.replace(/[^\p{L}\p{N}]+$/u, "");
  const shows = (/** @type {string} */ label) =>
    (bare !== "" && bare === option?.getAttribute("data-value") && !choosing.linesBefore.includes(own)) ||
    [own, ...around].some((text) => holdsWords(text, label, true)) ||
    (bare.length > 1 && holdsWords(label, bare, true) && !choosing.linesBefore.includes(own)) ||
    hasComeBeside(control, label);
  return {
    holds: labels.every(shows) || Boolean(marked && isVisible(/** @type {Element} */ (option))),
    shown: own,
    kept: choosing.marked.filter((label) => !labels.some((named) => named.startsWith(label))),
  };
}
