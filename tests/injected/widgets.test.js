import assert from "node:assert/strict";
import { test } from "node:test";

import { formatOfExample, formatOfPattern, holdsDay, monthNamedIn, written } from "../../src/injected/pure/dates.js";
import { isSuccessor } from "../../src/injected/pure/fingerprint_change.js";
import { paragraphsHtml } from "../../src/injected/pure/paragraphs.js";
import { apart } from "../../src/injected/pure/selectors.js";
import { hasAmount, isStep, keepsTime } from "../../src/injected/pure/ticks.js";
import { seeded } from "./seeded.js";

const DAY = { year: 2027, month: 3, day: 4 };

test("a date is written as a field's pattern or example asks", () => {
  const patterns = {
    "dd/mm/yyyy": "04/03/2027",
    "Datum (TT.MM.JJJJ)": "04.03.2027",
    "MM-DD-YY": "03-04-27",
    "%Y/%m/%d": "2027/03/04",
    "ДД.ММ.ГГГГ": "04.03.2027",
  };
  for (const [pattern, text] of Object.entries(patterns)) assert.equal(written(DAY, formatOfPattern(pattern)), text);
  assert.equal(written(DAY, formatOfExample("e.g. 12/25/2026")), "03/04/2027");
  assert.equal(formatOfExample("01/02/2026"), undefined);
  assert.equal(formatOfPattern("a/b/c"), undefined);
});

test("any day is read back in any format, and no other day is", () => {
  const random = seeded(2);
  for (let round = 0; round < 200; round++) {
    const day = { year: 1950 + random(120), month: 1 + random(12), day: 1 + random(27) };
    const next = { ...day, day: day.day + 1 };
    for (const format of ["dd.mm.yyyy", "mm/dd/yyyy", "yyyy-mm-dd"].map(formatOfPattern)) {
      assert.equal(holdsDay(written(day, format), day, format, []), "yes");
      assert.equal(holdsDay(written(next, format), day, format, []), "no");
    }
    const language = ["en", "de", "fr", "pl", "ru", "ja"][random(6)];
    const text = new Date(day.year, day.month - 1, day.day).toLocaleDateString(language, { dateStyle: "long" });
    assert.equal(holdsDay(text, day, undefined, [language]), "yes", text);
    assert.equal(holdsDay(text, next, undefined, [language]), "no", text);
  }
  assert.equal(holdsDay("04/03/2027", DAY, undefined, []), "either");
});

test("a calendar's month is its title's, not a weekday's", () => {
  assert.equal(monthNamedIn("janvier 2027 lun. mar. mer.", ["fr"]), 1);
  assert.equal(monthNamedIn("2027年11月", []), 11);
  assert.equal(monthNamedIn("Summary", []), undefined);
});

test("a clock keeps time, and an id that rises does not", () => {
  assert.ok(keepsTime("10:59:59", "11:00:00", 1));
  assert.ok(keepsTime("vor 4 Min.", "vor 5 Min.", 60));
  assert.ok(keepsTime("1798886919345", "1798886919375", 0.03));
  assert.ok(!keepsTime("Order 1041", "Order 1042", 1));
  assert.ok(!keepsTime("0:10", "0:30", 1));
  assert.ok(isStep("7 viewers", "8 viewers") && !isStep("7", "8") && !isStep("Order 1041", "Order 1042"));
  assert.ok(hasAmount("€5") && hasAmount("12,50") && !hasAmount("10:30") && !hasAmount("04.03.2027"));
});

test("a new node succeeds a control only in the same record, view and picture", () => {
  const then = {
    identity: ["button", "", ""],
    picture: "trash",
    keys: "7",
    records: [["Ada", "Rome"]],
    route: "/people",
    around: [],
    values: [],
    outline: {},
  };
  assert.ok(isSuccessor(then, structuredClone(then)));
  for (const change of [{ picture: "pen" }, { keys: "8" }, { records: [["Ada"]] }, { route: "/bin" }])
    assert.ok(!isSuccessor(then, { ...then, ...change }), JSON.stringify(change));
});

test("text stays text in paragraphs", () => {
  assert.equal(paragraphsHtml("a\nb"), "<p>a</p><p>b</p>");
  assert.equal(paragraphsHtml("a\nb\n\n<i> & c"), "<p>a<br>b</p><p>&#60;i&#62; &#38; c</p>");
});

test("a list of selectors is split only between them", () => {
  assert.deepEqual(apart(':is(a, b) c, [title="x, y"], .w-\\,'), [":is(a, b) c", '[title="x, y"]', ".w-\\,"]);
  assert.deepEqual(apart("a, b:not(c"), ["a"]);
});
