// Tidying text, and the one way that text is matched in a page.

/** @param {string} words @returns {Set<string>} */
export const setOf = (words) => new Set(words.split(" "));

/** @param {string | null | undefined} text */
export function squeeze(text) {
  if (!text) return "";
  // Most text is tidy already, and one test is quicker than two replacements.
  if (!/[^\S ]| {2}|[\u200b\u00ad]/.test(text)) return text.trim();
  return text
    .replace(/[\u200b\u00ad\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** @param {string} text @param {number} limit */
export const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1).trimEnd()}…` : text);

/** @param {string} text */
export const hasLetter = (text) => /\p{L}/u.test(text);

/** Whether it is more than symbols and punctuation. @param {string} text */
export const isWorded = (text) => /[\p{L}\p{N}]/u.test(text);

/** Its letters and digits alone, in lower case. @param {string} text */
export const lettersOf = (text) => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();

/** @param {string} text */
export const fold = (text) => squeeze(text).toLowerCase();

/** Case and the amount of white space do not count. @param {string} text @param {string} wanted */
export const containsText = (text, wanted) => fold(text).includes(fold(wanted));

/** The items whose text is `wanted`: those that are so exactly, those that are but for case, and those that contain it. @template T @param {T[]} items @param {(item: T) => string} textOf @param {string} wanted */
export function matchTiers(items, textOf, wanted) {
  const [text, folded] = [squeeze(wanted), fold(wanted)];
  const containing = items
    .map((item) => ({ item, found: squeeze(textOf(item)) }))
    .filter(({ found }) => found.toLowerCase().includes(folded));
  const [exact, anyCase] = [
    containing.filter(({ found }) => found === text),
    containing.filter(({ found }) => found.toLowerCase() === folded),
  ];
  return [exact, anyCase, containing].map((tier) => tier.map(({ item }) => item));
}

/** The best tier that has any match. Text in quotes must match whole. @template T @param {T[]} items @param {(item: T) => string} textOf @param {string} wanted */
export function bestMatches(items, textOf, wanted) {
  const quoted = /^(["'])(.*)\1$/s.exec(wanted.trim());
  return (
    matchTiers(items, textOf, quoted?.[2] ?? wanted)
      .slice(0, quoted ? 2 : 3)
      .find((tier) => tier.length) ?? []
  );
}

/** Case does not count, nor where the page breaks the words. If `whole`, they may not be part of a longer word or number. @param {string} text @param {string} words @param {boolean} whole */
export function holdsWords(text, words, whole) {
  const characters = [...squeeze(words).replace(/\s/g, "")];
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}]";
  const edge = (/** @type {string} */ character, /** @type {string} */ digits) =>
    whole && /\d/.test(character) ? digits : whole && new RegExp(letter, "u").test(character) ? letter : "[]";
  const spelled = characters.map((character) => `\\u{${character.codePointAt(0)?.toString(16)}}`).join("\\s*");
  return new RegExp(
    `(?<!${edge(characters[0] ?? "", "\\d[.,]?")})${spelled}(?!${edge(characters.at(-1) ?? "", "[.,]?\\d")})`,
    "iu",
  ).test(squeeze(text));
}

/** Whether `longer` is `shorter` with things only added. @param {string[]} shorter @param {string[]} longer */
export function isSubsequence(shorter, longer) {
  let matched = 0;
  for (const item of longer) if (item === shorter[matched]) matched++;
  return matched >= shorter.length;
}
