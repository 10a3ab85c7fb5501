// Looking for text anywhere on the page.

import { parentOf } from "../dom/tree.js";
import { fold, holdsWords } from "../pure/text.js";
import { describe } from "../refs/refs.js";
import { controlsOf, exportLine, wordsOf } from "./line.js";
import { everyLine } from "./walk.js";

/** The lines of the whole page that hold `text`, with a ref for each place. @param {{text: string}} options */
export function findText({ text }) {
  const wanted = fold(text);
  const lines = everyLine();
  const texts = lines.map((line) =>
    fold([wordsOf(line), ...controlsOf(line).map((control) => (control.plain ? "" : control.name))].join(" ")),
  );
  // A phrase can run over into the next line.
  const holds = (/** @type {number} */ index) => {
    const at = `${texts[index]} ${texts[index + 1] ?? ""}`.indexOf(wanted);
    return at >= 0 && at < texts[index].length;
  };
  const matches = lines.filter((_, index) => holds(index));
  const exported = matches.slice(0, 20).map((line) => {
    const place = line.mark.node instanceof Element ? line.mark.node : parentOf(line.mark.node);
    const hasRef = controlsOf(line).length > 0;
    return { ...exportLine(line, 0, new Map()), place: place && !hasRef ? describe(place).ref : undefined };
  });
  return { total: matches.length, lines: exported };
}

/** Whether the page shows the text anywhere; if `whole`, not just inside longer words or numbers. @param {{text: string, whole: boolean}} options */
export function showsWords({ text, whole }) {
  const lines = everyLine();
  return holdsWords(lines.map(wordsOf).join(" "), text, whole);
}
