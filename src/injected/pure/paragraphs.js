// Plain text as the paragraphs of a rich editor.

/** @param {string} text */
const escaped = (text) =>
  text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`).replace(/(?<=^| ) /g, "&nbsp;");

/** A blank line parts paragraphs, and other line ends break a line. In a text with no blank line, each line is a paragraph. @param {string} text */
export function paragraphsHtml(text) {
  const paragraphs = text.trim().split(/\n\s*\n/.test(text.trim()) ? /\n\s*\n/ : "\n");
  return paragraphs.map((paragraph) => `<p>${paragraph.split("\n").map(escaped).join("<br>")}</p>`).join("");
}
