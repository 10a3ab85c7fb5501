// Looking for text anywhere on the page.

import { descendants, parentOf } from "../dom/tree.js";
import { containsText, fold, holdsWords, matchTiers } from "../pure/text.js";
import { describe } from "../refs/description.js";
import { isDrawn } from "../semantics/visibility.js";
import { controlsOf, exportLines, wordsOf } from "./line.js";
import { everyLine } from "./walk.js";

/** @import {Line} from "./line.js" */

/** The control of a line that has the text in its name, or else the element that shows it. @param {Line} line @param {string} wanted */
function placeIn(line, wanted) {
  const controls = controlsOf(line);
  const tiers = matchTiers(controls, (control) => control.readable, wanted);
  const named = tiers.flat()[0] ?? controls.find((control) => containsText(control.plain, wanted));
  if (named) return named.element;
  const start = line.mark.node instanceof Element ? line.mark.node : parentOf(line.mark.node);
  const block = (line.lead === "row" ? line.container?.element : undefined) ?? start;
  const text =
    block && [...descendants(block, isDrawn)].find((node) => node instanceof Text && containsText(node.data, wanted));
  return (text && parentOf(text)) || (controls[0]?.element ?? start);
}

/** The lines of the whole page that hold `text`, with a ref for each place. @param {{text: string}} options */
export function findText({ text }) {
  const wanted = fold(text);
  const lines = everyLine();
  const texts = lines.map((line) =>
    fold(
      [wordsOf(line), ...controlsOf(line).map((control) => (control.plain.trim() ? "" : control.readable))].join(" "),
    ),
  );
  // A phrase can run over into the next line.
  const holds = (/** @type {number} */ index) => {
    const at = `${texts[index]} ${texts[index + 1] ?? ""}`.indexOf(wanted);
    return at >= 0 && at < texts[index].length;
  };
  const matches = lines.filter((_, index) => holds(index));
  const shown = matches.slice(0, 20);
  const exported = exportLines(shown, new Map(), "some").map((line, index) => {
    const place = placeIn(shown[index], wanted);
    return { ...line, place: place ? describe(place).ref : undefined };
  });
  return { total: matches.length, lines: exported };
}

/** Whether the page shows the text anywhere; if `whole`, not just inside longer words or numbers. @param {{text: string, whole: boolean}} options */
export function showsWords({ text, whole }) {
  const lines = everyLine();
  return holdsWords(lines.map(wordsOf).join(" "), text, whole);
}
