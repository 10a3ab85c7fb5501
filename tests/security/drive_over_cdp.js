import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";

const [library, endpoint] = process.argv.slice(2);
const browser =
  library === "playwright"
    ? await chromium.connectOverCDP(endpoint)
    : await puppeteer.connect({ browserWSEndpoint: endpoint });
const [page] = library === "playwright" ? browser.contexts()[0].pages() : await browser.pages();
await page.locator("input").fill(library);
await page.locator("a").click();
console.log(await page.title());
await browser.close();
