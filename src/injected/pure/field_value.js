// Whether a field kept what it was given. Masks and pickers may reformat a value, but not change it.

import { numbersIn } from "./numbers.js";
import { fold, isSubsequence } from "./text.js";

/** @param {string} text */
const lettersOf = (text) =>
  text
    .normalize("NFKC")
    .replace(/[^\p{Alphabetic}\p{N}]/gu, "")
    .toLowerCase();

/** @param {string} text */
const withoutSpace = (text) => fold(text.normalize("NFKC")).replaceAll(" ", "");

/** @param {string} text */
const digitCount = (text) => text.match(/\p{N}/gu)?.length ?? 0;

/** @param {string} text */
export const isNumber = (text) => /^[-+]?(\d+\.?\d*|\.\d+)$/.test(text.trim());

/** The numbers of a date or a time, which a mask may pad with zeros. @param {string} text */
function dateOrTime(text) {
  if (!/^\d{1,4}(([-/.:]\d{1,4}){2}|[:/]\d{1,4})$/.test(text.trim())) return undefined;
  const parts = text.trim().split(/\D/).map(Number);
  return parts.filter((part) => part > 99).length <= 1 ? parts : undefined;
}

/** @param {string} text */
export const isDate = (text) => dateOrTime(text)?.length === 3;

/** A date that begins with its year is unambiguous, so the field may put it in its own order. @param {number[]} given @param {number[]} kept */
function isSameDate(given, kept) {
  const [year, month, day] = given;
  const orders = year > 99 && given.length === 3 ? [given, [month, day, year], [day, month, year]] : [given];
  return orders.some((order) => order.join() === kept.join());
}

/** Undefined if `wanted` is not an amount, or may be a code that a mask has split. @param {string} wanted @param {string} shown */
function isSameAmount(wanted, shown) {
  const [given, kept, letters] = [numbersIn(wanted), numbersIn(shown), lettersOf(wanted)];
  const hasCents = /[.,]\d{0,2}[^\d.,]*$/.test(wanted) && !/\p{L}/u.test(wanted);
  if (hasCents && given.length === 1) return kept.some(({ value }) => value === given[0].value);
  if (!isNumber(wanted)) return undefined;
  if (kept.some(({ value, digits }) => value === Number(wanted) && digits === digitCount(shown))) {
    // A code's leading zeros are part of it.
    return !letters.startsWith("0") || wanted.includes(".") || lettersOf(shown).includes(letters);
  }
  const showsAmount = kept.length <= 2 && /[.,]/.test(shown) && letters.length < 7;
  return /[-.]/.test(wanted) || showsAmount ? false : undefined;
}

/** Masks add and drop punctuation among digits, and may put a country code in front. @param {string} wanted @param {string} shown */
function isMasked(wanted, shown) {
  const [given, kept] = [lettersOf(wanted), lettersOf(shown)];
  if (!kept.endsWith(given)) return false;
  const mostlyDigits = digitCount(given) * 2 >= given.length;
  if (kept !== given) return mostlyDigits && shown.startsWith("+") && kept.length - given.length <= 3;
  return mostlyDigits || isSubsequence([...withoutSpace(wanted)], [...withoutSpace(shown)]);
}

/** @param {string} wanted @param {string} shown */
function isReformatted(wanted, shown) {
  if (withoutSpace(wanted) === withoutSpace(shown)) return true;
  // An emptied mask still shows its skeleton.
  if (!lettersOf(wanted)) return !wanted.trim() && !lettersOf(shown);
  const [given, kept] = [dateOrTime(wanted), dateOrTime(shown)];
  if (given && kept) return isSameDate(given, kept);
  return isSameAmount(wanted, shown) ?? isMasked(wanted, shown);
}

/** Whether `shown` is surely another number or date. @param {string} wanted @param {string} shown */
function contradicts(wanted, shown) {
  if (isNumber(wanted)) return isNumber(shown) && Number(shown) !== Number(wanted) && shown.replace(".", "") !== wanted;
  if (!isDate(wanted) || wanted.includes(":")) return false;
  const [given, kept] = [wanted, shown].map((date) => date.match(/\d+/g)?.map((part) => Number(part) % 100) ?? []);
  // The month may now be a word.
  return kept.length > 1 && given.filter((part) => !kept.includes(part)).length > (kept.length === 2 ? 1 : 0);
}

/**
 * A fill succeeds only on "kept". A field that rewrites itself when it is left stops the next action only on "changed".
 * @param {string} wanted @param {string} shown @returns {"kept" | "changed" | "unclear"}
 */
export const compareValue = (wanted, shown) =>
  isReformatted(wanted, shown) ? "kept" : contradicts(wanted, shown) ? "changed" : "unclear";
