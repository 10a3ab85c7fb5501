// Numbers as pages write them. The service reads them by the same cases: tests/injected/numbers.json.

export const NUMBER_PATTERN = "[-−]?\\d+(?:[.,'’\\u00a0\\u202f]\\d+| \\d{3}\\b)*";

/** Every value that a number can have: "1,249" is 1249 or 1.249. @param {string} written @param {string} [marks] The possible decimal marks. */
function readingsOfNumber(written, marks = ".,") {
  const readings = [...marks].flatMap((mark) => {
    const [whole, fraction = "0", extra] = written.replace("−", "-").split(mark);
    // Groups of two before the last are the Indian way.
    const grouped =
      /^-?(\d+|[1-9]\d{0,2}(\D\d{2,3})*\D\d{3})$/.test(whole) && /^\d+$/.test(fraction) && extra === undefined;
    return grouped ? [Number(`${whole.replace(/[^\d-]/g, "")}.${fraction}`)] : [];
  });
  return [...new Set(readings)];
}

/** The value, if there is just one. @param {string} written @param {string} [decimal] @returns {number | undefined} */
export function parseNumber(written, decimal) {
  const readings = readingsOfNumber(written, decimal ?? undefined);
  return readings.length === 1 ? readings[0] : undefined;
}

/** Every reading of every number in a text, with how many digits it was written in. @param {string} text */
export function numbersIn(text) {
  const plain = text
    .normalize("NFKC")
    .replace(/([-−])\p{Sc}/gu, "$1")
    .replace(/(\w)[-−]/g, "$1;")
    .replace(/(?<![\w.])\.(?=\d)/g, "0.");
  return [...plain.matchAll(new RegExp(NUMBER_PATTERN, "g"))].flatMap(([written]) =>
    readingsOfNumber(written).map((value) => ({ value, digits: written.replace(/\D/g, "").length })),
  );
}
