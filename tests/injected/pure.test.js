import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { compareValue } from "../../src/injected/pure/field_value.js";
import { changeOfFingerprint } from "../../src/injected/pure/fingerprint_change.js";
import { numbersIn, parseNumber } from "../../src/injected/pure/numbers.js";
import { parseValue } from "../../src/injected/pure/rule_value.js";
import { statement } from "../../src/injected/pure/statement.js";
import { gridHtml } from "../../src/injected/pure/table_grid.js";
import { bestMatches, containsText, holdsWords } from "../../src/injected/pure/text.js";
import { seeded } from "./seeded.js";

test("numbers are read as the service reads them", () => {
  for (const [text, values] of JSON.parse(readFileSync(new URL("numbers.json", import.meta.url)))) {
    assert.deepEqual(
      numbersIn(text)
        .map(({ value }) => value)
        .sort((one, other) => one - other),
      values,
      text,
    );
  }
});

test("any amount is read back from any locale, given its decimal mark", () => {
  const random = seeded(1);
  for (let round = 0; round < 500; round++) {
    const amount = (random(2_000_000_000) - 1_000_000_000) / 100;
    for (const [locale, mark] of Object.entries({ en: ".", de: ",", fr: ",", "de-CH": ".", "en-IN": ".", sv: "," })) {
      assert.equal(parseNumber(amount.toLocaleString(locale), mark), amount, locale);
    }
  }
  assert.equal(parseNumber("1.200"), undefined);
});

const FIELDS = {
  kept: [
    ["5551234567", "(555) 123-4567"],
    ["555-123-4567", "+1 (555) 123 4567"],
    ["4242424242424242", "4242 4242 4242 4242"],
    ["1249.5", "$1,249.50"],
    ["12", "12.00"],
    ["ab12cd", "AB12 CD"],
    ["1231", "12/31"],
    ["9:30", "09:30"],
    ["2027-03-04", "04.03.2027"],
    ["4/3/2027", "04/03/2027"],
    ["one\ntwo", "one\n\ntwo"],
    ["", "(___) ___-____"],
    ["12,50", "12,50 €"],
    ["-5", "-$5.00"],
    [".5", "0.50"],
  ],
  changed: [
    ["1249.5", "12495"],
    ["-5", "5"],
    ["1.05", "1.5"],
    ["120", "99"],
    ["31/02/2027", "28/02/2027"],
    ["2027-03-04", "20/27/0304"],
  ],
  unclear: [
    ["東京都1-2-3", "1-2-3"],
    ["abcdef", "abcd"],
    ["1250", "12.50"],
    ["12,50", "1250"],
    ["$12.50", "1250"],
    ["2027-03-04", "4 March 2027"],
    ["ada@example.com", "adaexamplecom"],
    ["01234", "1234"],
    ["new", "oldnew"],
    ["hi 😀", "hi"],
    ["", "old"],
    ["x", ""],
  ],
};

for (const [verdict, cases] of Object.entries(FIELDS)) {
  test(`a field's value is ${verdict}`, () => {
    for (const [wanted, shown] of cases) assert.equal(compareValue(wanted, shown), verdict, `${wanted} as ${shown}`);
  });
}

test("text is matched without case, and whole words end where the page's do", () => {
  assert.ok(containsText("Add  to\nCART", "to cart") && !containsText("Car tax", "art"));
  assert.ok(holdsWords("Größe: 1 2 cm", "GRÖßE: 12", true) && holdsWords("東京都港区", "港区", true));
  assert.ok(
    !holdsWords("unpaid", "paid", true) && !holdsWords("1,249.50", "249", true) && holdsWords("unpaid", "paid", false),
  );
});

test("an exact match beats one in another case, which beats a longer text", () => {
  const best = (items, wanted) => bestMatches(items, (item) => item, wanted);
  assert.deepEqual(best(["Save all", "save", "Save"], "Save"), ["Save"]);
  assert.deepEqual(best(["Save all", "save"], "Save"), ["save"]);
  assert.deepEqual([best(["Save all"], "Save"), best(["Save all"], '"Save"')], [["Save all"], []]);
});

test("a rule takes its value from between its words, whose numbers may change", () => {
  const rule = { type: "number", before: "Seite 1: ", after: " €", decimal: "," };
  assert.equal(parseValue("Seite 12: 1.249,50 €", rule), 1249.5);
  assert.equal(parseValue("Seite 12: 1.249,50 $", rule), undefined);
  assert.equal(parseValue("(a.b) Lamp", { type: "string", before: "(a.b) " }), "Lamp");
  assert.equal(parseValue("(axb) Lamp", { type: "string", before: "(a.b) " }), undefined);
});

test("a fingerprint survives a message, but not another record, name or heading", () => {
  const then = {
    identity: ["button", "Löschen", ""],
    keys: "",
    records: [["Ada", "Admin"]],
    around: [],
    values: [],
    outline: { 1: "Team" },
  };
  assert.equal(changeOfFingerprint(then, { ...then, records: [["Ada", "Gespeichert", "Admin"]] }), undefined);
  assert.match(changeOfFingerprint(then, { ...then, records: [["Bo", "Admin"]] }), /Bo Admin/);
  assert.match(changeOfFingerprint(then, { ...then, identity: ["button", "Zurück", ""] }), /Zurück/);
  assert.match(changeOfFingerprint(then, { ...then, keys: "7" }), /another record/);
  assert.match(changeOfFingerprint(then, { ...then, outline: { 1: "Archiv" } }), /Team/);
});

test("a cell that spans rows is in each of them", () => {
  const cell = (html, down = 1) => ({ html, header: false, across: 1, down });
  assert.match(
    gridHtml([[cell("A", 2), cell("1")], [cell("2")]]),
    /<tr><td>A<\/td><td>1<\/td><\/tr><tr><td>A<\/td><td>2<\/td><\/tr>/,
  );
});

test("a checkpoint's numbers may change, but not to zero", () => {
  assert.equal(statement("3 records updated"), statement("12 Records updated."));
  assert.notEqual(statement("3 records updated"), statement("0 records updated"));
});

test("a date is read from the words beside its day", () => {
  const read = (text) => parseValue(text, { type: "date" });
  for (const text of [
    "12 March 2026 Sold out",
    "12 March 2026 (a day ago)",
    "mar. 12 mars 2026",
    "Thu, March 12th, 2026",
    "12 de marzo de 2026",
  ])
    assert.equal(read(text), "2026-03-12", text);
  assert.equal(read("12 March 2026 (2 days ago)"), undefined);
});

test("a word may change its ending with its number, and a unit may not", () => {
  const read = (text, after) => parseValue(text, { type: "number", after });
  assert.deepEqual([read("1 item", " items"), read("2 Kommentare", " Kommentar"), read("3 days", " day")], [1, 2, 3]);
  assert.deepEqual([read("3 m", " ms"), read("3 min/h", " min")], [undefined, undefined]);
});
