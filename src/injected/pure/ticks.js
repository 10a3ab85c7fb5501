// Telling a text that ticks, as a clock or a counter does, from one that has become another thing's.

import { hasLetter } from "./text.js";

export const NUMBER = "⏱";

/** The text without its numbers. @param {string} text */
export const shapeOf = (text) => text.replace(/\p{Nd}+/gu, NUMBER);

/** The numbers of a text as one, read as a clock's are. @param {string} text */
const reading = (text) => (text.match(/\d+(?:[.,]\d+)?/g) ?? []).map((part) => Number(part.replace(",", ".")));

/** Whether a number in the text moved by the time that passed, in some unit of time. @param {string} was @param {string} is @param {number} seconds */
export function keepsTime(was, is, seconds) {
  const [before, after] = [reading(was), reading(is)];
  const last = after.findLastIndex((number, index) => number !== before[index]);
  if (shapeOf(was) !== shapeOf(is) || last < 0) return false;
  // A larger number that rises by one each second is more likely an id, unless it is a timestamp.
  const units = after[last] < 1000 ? [1, 60, 3600] : after[last] > 1e12 ? [0.001] : [];
  const sixtieths = (/** @type {number[]} */ numbers) =>
    numbers.slice(0, last + 1).reduce((sum, number) => sum * 60 + number, 0);
  const moved = Math.abs(sixtieths(after) - sixtieths(before));
  return units.some((unit) => Math.abs(moved * unit - seconds) <= seconds * 0.15);
}

/** Whether one small number went up or down by one, as a counter's does. @param {string} was @param {string} is */
export function isStep(was, is) {
  const [before, after] = [reading(was), reading(is)];
  const moved = after.flatMap((number, index) => (number === before[index] ? [] : [[number, before[index]]]));
  return hasLetter(is) && moved.length === 1 && moved[0][0] < 100 && Math.abs(moved[0][0] - moved[0][1]) === 1;
}

/** A price that changes is news, however often it does. @param {string} text */
export const hasAmount = (text) => /\p{Sc}|(?<![\d:.,])\d+[.,]\d\d(?![\d:.,])/u.test(text);
