// Finding the elements that a locator stands for. Only what is visible is ever found.

import { host } from "./host.js";

/**
 * @typedef {{handle: string, names: string[], states: string[], text?: string, parent?: string, roots?: string[], in_dialog: boolean, is_field?: boolean, is_exact?: boolean}} Found
 * @typedef {(withText: boolean) => Found[]} Finder
 * @typedef {string | RegExp} Pattern
 */

/** @param {string} text */
const squeezed = (text) => text.replace(/\s+/g, " ").trim();

/** As in Playwright: a string is a part of the text in any case, unless it is to be exact. @param {string} text @param {Pattern} wanted @param {boolean} [exact] */
export function fits(text, wanted, exact) {
  if (wanted instanceof RegExp) return squeezed(text).search(wanted) >= 0;
  const [whole, part] = [squeezed(text), squeezed(String(wanted))];
  return exact ? whole === part : whole.toLowerCase().includes(part.toLowerCase());
}

/** @param {string} kind @param {string} value @param {Found[] | undefined} roots @param {boolean} withText @returns {Found[]} */
export const query = (kind, value, roots, withText) =>
  roots?.length === 0
    ? []
    : host("query", { kind, value, within: roots?.map(({ handle }) => handle), with_text: withText });

/** Those with a name that fits. A row or an item is named by its text. @param {Found[]} found @param {Pattern | undefined} wanted @param {boolean} [exact] */
export function named(found, wanted, exact) {
  if (wanted === undefined) return found;
  const namesOf = (/** @type {Found} */ { names, text }) => [...names, ...(text ? [text, ...text.split("\n")] : [])];
  const isWhole = (/** @type {string} */ name) =>
    squeezed(name).toLowerCase() === squeezed(String(wanted)).toLowerCase();
  return found
    .filter((one) => namesOf(one).some((name) => fits(name, wanted, exact)))
    .map((one) => ({ ...one, is_exact: namesOf(one).some(isWhole) }));
}

/** The innermost elements whose text fits. @param {Found[] | undefined} roots @param {Pattern} wanted @param {boolean} [exact] */
export function withText(roots, wanted, exact) {
  const all = query("text", typeof wanted === "string" ? wanted : "", roots, true);
  const found = named(
    all.filter((one) => fits(one.text ?? "", wanted, exact)),
    wanted,
  );
  const [parents, outer] = [new Map(all.map((one) => [one.handle, one.parent])), new Set()];
  for (const one of found) {
    for (let parent = one.parent; parent && !outer.has(parent); parent = parents.get(parent)) outer.add(parent);
  }
  return found.filter((one) => !outer.has(one.handle));
}

/** Of several, those in the dialog in front, then fields, and then those whose whole name fits. @param {Found[]} found */
export function likeliest(found) {
  const narrowed = (/** @type {Found[]} */ some, /** @type {(one: Found) => unknown} */ test) =>
    some.some(test) ? some.filter(test) : some;
  const inFront = narrowed(found, (one) => one.in_dialog);
  return narrowed(
    narrowed(inFront, (one) => one.is_field),
    (one) => one.is_exact,
  );
}

/**
 * A finder for each of the elements as they are now. Playwright would count again, and skip a row whenever one is
 * removed. These keep to their element, also when the page draws it anew.
 * @param {Found[]} first @param {Finder} find @returns {Finder[]}
 */
export function pinned(first, find) {
  let last = first;
  return first.map((own, at) => () => {
    const [same] = query("handle", own.handle, undefined, true);
    if (same && same.text === own.text) return [same];
    const [before, now] = [last, find(true)];
    const places = before.flatMap((one, index) => (one.text === own.text ? [index] : []));
    const place = places.find((index) => before[index].handle === own.handle) ?? (places.length > 1 ? at : places[0]);
    const alike = now.filter((one) => one.text === own.text);
    const areOthersUnchanged =
      now.length === before.length && now.every((one, index) => index === place || one.text === before[index].text);
    const isReused = same && first.some((other) => other.text === same.text);
    const isInPlace = now.length === first.length && now[at].text === own.text;
    const found = isInPlace
      ? now[at]
      : alike.length === 1
        ? alike[0]
        : same && !isReused
          ? same
          : areOthersUnchanged
            ? now[place]
            : undefined;
    [last, own] = [now, found ?? own];
    return found ? [found] : [];
  });
}

/**
 * As `pinned`, for elements that may all say the same, such as each row's button. They are known by their records.
 * @param {Found[]} first @param {Finder} find @returns {Finder[]}
 */
export function pinnedByRecord(first, find) {
  const areDistinct = (/** @type {Found[]} */ some) => new Set(some.map(({ text }) => text)).size === some.length;
  const outer = (/** @type {Found[]} */ some, /** @type {number} */ levels) =>
    query("selector", `xpath=${"../".repeat(levels)}.`, some, true);
  let [levels, records] = [0, first];
  for (let wider; !areDistinct(records) && (wider = outer(first, levels + 1)).length === first.length; levels++)
    records = wider;
  if (!levels) return pinned(first, find);
  return pinned(records, () => outer(find(false), levels)).map((findRecord, at) => () => {
    const [record] = findRecord(false);
    const isOwn = (/** @type {Found} */ one) => outer([one], levels)[0]?.handle === record?.handle;
    if (!record || isOwn(first[at])) return record ? [first[at]] : [];
    const now = find(false);
    return [now[outer(now, levels).findIndex(({ handle }) => handle === record.handle)] ?? []].flat().filter(isOwn);
  });
}
