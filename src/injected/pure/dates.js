// The order in which a field writes a date, and whether it holds the one that was meant.

/**
 * @typedef {{year: number, month: number, day: number}} Day
 * @typedef {{order: ("year" | "month" | "day")[], separator: string, shortYear?: boolean}} Format
 */

/** @type {Format} */
export const ISO = { order: ["year", "month", "day"], separator: "-" };

/** Reads a pattern such as `dd/mm/yyyy`, `TT.MM.JJJJ` or `d/m/Y`. @param {string} text @returns {Format | undefined} */
export function formatOfPattern(text) {
  const found = /(?<![\p{L}\d])((\p{L})\2{0,3})( ?[-./] ?)((\p{L})\5{0,3})\3((\p{L})\7{0,3})(?![\p{L}\d])/u.exec(
    text.replaceAll("%", ""),
  );
  const runs = found ? [found[1], found[4], found[6]] : [];
  // Each language has its own letters, but the year is the longest run or a y, and nearly all have m for the month.
  const [month, longest] = [
    runs.findIndex((run) => /^[mм]{1,2}$/i.test(run)),
    runs.findIndex((run) => run.length === 4),
  ];
  const year = longest >= 0 ? longest : runs.findIndex((run) => /^y/i.test(run));
  if (!found || month < 0 || year < 0 || year === month || year === 1) return undefined;
  const order = runs.map((_, index) => (index === year ? "year" : index === month ? "month" : "day"));
  return { order, separator: found[3], shortYear: runs[year].length === 2 };
}

/** Reads a date that can be taken in only one way, such as `25/12/2026`. @param {string} text @returns {Format | undefined} */
export function formatOfExample(text) {
  const [, first, separator, second, third] = /(?<!\d)(\d{1,4})( ?[-./] ?)(\d\d?)\2(\d{1,4})(?!\d)/.exec(text) ?? [];
  if (first?.length === 4) return Number(second) <= 12 ? { order: ["year", "month", "day"], separator } : undefined;
  if (third?.length !== 4 || Number(first) > 12 === Number(second) > 12) return undefined;
  return { order: Number(first) > 12 ? ["day", "month", "year"] : ["month", "day", "year"], separator };
}

/** @param {Day} day @param {Format} format */
export const written = (day, { order, separator, shortYear }) =>
  order
    .map((part) =>
      part === "year"
        ? String(day.year)
            .padStart(4, "0")
            .slice(shortYear ? 2 : 0)
        : String(day[part]).padStart(2, "0"),
    )
    .join(separator);

/** A page need not say what language its picker speaks. */
const LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs ro hu tr el ru uk ar he hi th vi id ja ko zh".split(" ");
/** @type {Map<string, string[][]>} */
const monthNames = new Map();

/** For long and then short names, the forms of each month's name. @param {string} language */
function monthsIn(language) {
  const forms = (/** @type {"long" | "short"} */ month) => {
    const formats = [{ month }, { month, day: /** @type {const} */ ("numeric") }].map(
      (parts) => new Intl.DateTimeFormat(language, { ...parts, calendar: "gregory" }),
    );
    return Array.from({ length: 12 }, (_, index) => {
      const date = new Date(2001, index, 15);
      return [
        formats[0].format(date),
        formats[1].formatToParts(date).find((part) => part.type === "month")?.value ?? "",
      ]
        .map((name) => name.toLowerCase().replace(/\.$/, ""))
        .filter((name) => /\p{L}/u.test(name));
    });
  };
  if (!monthNames.has(language)) monthNames.set(language, [...forms("long"), ...forms("short")]);
  return monthNames.get(language) ?? [];
}

/** How a language writes dates and numbers. @param {{language: string}} options It may be empty. */
export function localeOf({ language }) {
  const names = [language, ...LANGUAGES]
    .filter(Boolean)
    .flatMap((one) => monthsIn(one).flatMap((forms, index) => forms.map((name) => [name, (index % 12) + 1])));
  const months = Object.fromEntries(names.reverse());
  if (!language) return { months };
  const parts = new Intl.DateTimeFormat(language).formatToParts(new Date(2001, 0, 15)).map(({ type }) => type);
  // English with no region is written in both orders.
  const day_first = language === "en" ? undefined : parts.indexOf("day") < parts.indexOf("month");
  const clock = new Intl.DateTimeFormat(language, { hour: "numeric", hour12: true });
  const halves = [0, 12].map((hours) => {
    const word = clock.formatToParts(new Date(2001, 0, 15, hours + 3)).find(({ type }) => type === "dayPeriod");
    return [word?.value.toLowerCase(), hours];
  });
  return {
    months,
    halves: Object.fromEntries(halves),
    day_first,
    decimal_comma: (1.5).toLocaleString(language).includes(","),
  };
}

/** The month, from 1, that a text names. @param {string} text @param {string[]} preferred The page's languages. */
export function monthNamedIn(text, preferred) {
  const lower = text.toLowerCase();
  const at = (/** @type {string} */ name) => {
    const spelled = name.replace(/[^\p{L}\p{M}\d ]/gu, ".");
    return lower.search(
      new RegExp(/\d/.test(name) ? `(?<!\\d)${spelled}(?!\\d)` : `(?<!\\p{L})${spelled}(?!\\p{L})`, "u"),
    );
  };
  const known = Intl.DateTimeFormat.supportedLocalesOf(
    preferred.filter((tag) => /^[a-z]{2,3}(-[a-z]{2})?$/i.test(tag)),
  );
  const found = [...known, ...LANGUAGES].flatMap((language) =>
    monthsIn(language).flatMap((names, index) =>
      names
        .filter((name) => lower.includes(name))
        .map((name) => ({ month: (index % 12) + 1, at: at(name), length: name.length })),
    ),
  );
  // The title comes before the weekdays, whose short names can be a month's too.
  return found.filter(({ at }) => at >= 0).sort((one, other) => one.at - other.at || other.length - one.length)[0]
    ?.month;
}

/** Whether the text is that day. "either" is for numbers that fit in one order, when the field's own is not known. @param {string} text @param {Day} day @param {Format | undefined} format @param {string[]} languages @returns {"yes" | "no" | "either"} */
export function holdsDay(text, day, format, languages) {
  const numbers = text.match(/\d+/g)?.map(Number) ?? [];
  const fits = (/** @type {Format["order"]} */ order) =>
    order.every(
      (part, index) => numbers[index] === day[part] || (part === "year" && numbers[index] === day.year % 100),
    );
  // A weekday's short name may come first, and be a month's too.
  const words = text.match(/\p{L}{3,}/gu) ?? [];
  const month = words.map((word) => monthNamedIn(word, languages)).findLast(Boolean);
  if (month)
    return month === day.month && (fits(["day", "year"]) || fits(["year", "day"]) || numbers.join() === String(day.day))
      ? "yes"
      : "no";
  if (numbers[0] > 31 || format)
    return fits(numbers[0] > 31 ? ["year", "month", "day"] : (format?.order ?? [])) ? "yes" : "no";
  if (!fits(["day", "month", "year"]) && !fits(["month", "day", "year"])) return "no";
  return day.day > 12 || day.day === day.month ? "yes" : "either";
}

/** The one date in a text, as `2027-03-26`. @param {string} text @param {boolean} [dayFirst] @returns {string | undefined} */
export function dayIn(text, dayFirst) {
  const bare = text.replace(/\d\d?:\d\d(:\d\d)?/g, " ");
  const numbers = bare.match(/\d+/g) ?? [];
  const at = numbers.findIndex((number) => number.length === 4);
  const rest = numbers.filter((_, index) => index !== at).map(Number);
  let [month, day] = rest;
  if (rest.length === 1) {
    // Only a word beside the day counts: "out", "ago" and "mar" are months in some languages, and words in others.
    const parts = bare.match(/\d+|[\p{L}\p{M}]{3,}/gu) ?? [];
    const place = parts.findIndex((part) => Number(part) === rest[0]);
    const [after, before] = [parts[place + 1], parts[place - 1]].map((word) => monthNamedIn(word ?? "", []));
    [month, day] = [after ?? before ?? NaN, rest[0]];
  } else if (at === 1) return undefined;
  else if (at === 2 && (dayFirst ?? month > 12)) [month, day] = [day, month];
  else if (at === 2 && dayFirst === undefined && day <= 12 && day !== month) return undefined;
  const date = new Date(Date.UTC(Number(numbers[at]), month - 1, day));
  const isDay = rest.length <= 2 && date.getUTCMonth() === month - 1;
  return isDay ? date.toISOString().slice(0, 10) : undefined;
}
