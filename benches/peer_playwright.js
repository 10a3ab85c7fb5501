// Playwright's figures as JSON. Usage: peer_playwright.js SITE PAGES_AS_JSON CHROMIUM FLAG...

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [site, pages, executablePath, ...args] = process.argv.slice(2);
/** @type {Record<string, number[]>} */
const figures = {};

/** @template T @param {string} name @param {() => Promise<T>} work @param {(result: T) => unknown} [after] */
async function measure(name, work, after) {
  figures[name] = [];
  for (let repeat = 0; repeat < 8; repeat++) {
    const started = performance.now();
    const result = await work();
    if (repeat) figures[name].push(performance.now() - started);
    await after?.(result);
  }
}

async function openForm() {
  const page = await (await chromium.launch({ executablePath, args })).newPage();
  await page.goto(`${site}/form`);
  return page;
}

await measure("start", openForm, (page) => page.context().browser()?.close());
const page = await openForm();
const observe = () => page.ariaSnapshot({ mode: "ai" });
const ref = /"Add" \[ref=(\w+)/.exec(await observe())?.[1];
await measure("click", () => page.locator(`aria-ref=${ref}`).click().then(observe));
assert.equal(await page.textContent("#count"), "8");
for (const [name, path] of Object.entries(JSON.parse(pages))) {
  await page.goto(site + path);
  await measure(`observe ${name}`, observe);
}
figures.memory = [Number(/Pss:\s+(\d+)/.exec(readFileSync("/proc/self/smaps_rollup", "utf8"))?.[1]) / 1024];
await page.context().browser()?.close();
console.log(JSON.stringify(figures));
