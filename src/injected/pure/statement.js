// Comparing the lines that a checkpoint names, in an exported script.

export const wordsIn = (/** @type {string} */ line) =>
  ` ${line
    .toLowerCase()
    .replace(/\d+([.,]\d+)*/g, " 0 ")
    .match(/\b[a-z][+#-]\B|[\p{L}\p{N}]+|[\p{Sc}%]/gu)
    ?.join(" ")} `;
// "0 records updated" is not what "1 records updated" says.
export const statement = (/** @type {string} */ line) => `${wordsIn(line)}${/(?<![\d.,])0(?![.,]?\d)/.test(line)}`;
