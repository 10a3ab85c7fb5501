// A function exported from Errand. Run it with its inputs as JSON: npx tsx script.mts '{"name": "value"}'
//
// It needs playwright-core. CHROMIUM names a browser other than Playwright's own, and VAULT_PASSWORD and the like stand
// in for {{vault.password}}. A file input is a path, and downloads are saved in the working folder. Where the function
// needs a model to extract, the output is the text of its pages.

import { basename } from "node:path";
import { chromium, selectors, type Download, type Locator, type Page, type Request } from "playwright-core";

/** The default of each input, or null if it must be given. */
const INPUTS: Fields = {}; // filled in on export
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- steps are plain JSON
type Fields = Record<string, any>;

async function steps(page: Page, inputs: Fields, errand: Errand): Promise<void> {
  void [page, inputs, errand]; // the steps go here
}

export function secret(name: string): string {
  if (!process.env[name]) throw new Error(`set ${name}`);
  return process.env[name];
}

/** What RUNTIME defines in each page. */
declare const errand: Fields;

/** Passes calls on to RUNTIME, which does the finding, checking and reading in the page. */
class Errand {
  page: Page;
  output: unknown = null;
  reply: Fields = {};
  alerts: string[] = [];
  writes: Request[] = [];
  downloads: Download[] = [];

  constructor(page: Page) {
    this.page = page;
    page.context().on("page", (opened) => (this.page = opened));
    page.context().on("dialog", (dialog) => {
      const { accept, text } = this.reply;
      this.reply = {};
      this.alerts.push(dialog.message());
      // A code step may have answered it already.
      setTimeout(() => (accept ? dialog.accept(text) : dialog.dismiss()).catch(() => {}));
    });
    page.context().on("request", (request) => request.method() !== "GET" && this.writes.push(request));
    page.on("download", (download) => this.downloads.push(download));
  }

  async answer(reply: Fields): Promise<void> {
    this.reply = reply;
  }

  find(role: string, name: string, place: Fields = {}): Locator {
    const scope = place.frame ? this.page.frameLocator("iframe") : this.page;
    return scope.locator(`errand=${JSON.stringify({ role, name, ...place })}`);
  }

  async tab(tab: string | null): Promise<Page> {
    const pages = this.page.context().pages();
    return (this.page = tab ? pages[Number(tab.slice(1)) - 1] : ((await this.page.opener()) ?? pages[0]));
  }

  async select(field: Locator, value: string | string[]): Promise<void> {
    if ((await field.evaluate((field) => field.localName)) === "select") return void (await field.selectOption(value));
    await field.click();
    for (const label of [value].flat())
      await this.page.getByText(label, { exact: true }).filter({ visible: true }).last().click();
  }

  async setChecked(box: Locator, checked: boolean): Promise<void> {
    if ((await box.evaluate((box) => errand.checkedOf(box))) !== checked) await box.click();
  }

  async check(checkpoint: Fields): Promise<void> {
    await this.page.waitForFunction((wanted) => errand.holds(wanted), checkpoint);
    if (!checkpoint.alert) return;
    if (!this.alerts.length) await this.page.context().waitForEvent("dialog");
    await this.page.evaluate((given) => errand.checkAlert(given), { ...checkpoint, said: this.alerts });
  }

  async expect(conditions: Fields): Promise<void> {
    await this.page.waitForFunction((wanted) => errand.meets(wanted), conditions);
  }

  async note(rules: Fields[]): Promise<void> {
    await this.page.evaluate((rules) => errand.note(rules), rules);
  }

  async turn(text: string): Promise<void> {
    await this.page.locator("errand=next").click();
    await this.page.waitForFunction((text) => document.body.innerText !== text, text);
  }

  async read(step: Fields): Promise<void> {
    for (let state: Fields = { output: this.output }; ; await this.turn(state.text)) {
      await this.page.waitForLoadState("networkidle");
      state = await this.page.evaluate(([step, state]) => errand.read(step, state), [step, state]);
      this.output = state.output;
      if (!state.next) return;
    }
  }

  /** Runs a code step, whose page also has `records` and `eachRecord`. */
  async code(lists: Fields[], step: (page: Page, output: (value: unknown) => void) => Promise<void>): Promise<void> {
    const [page, goto, writes] = [this.page, this.page.goto.bind(this.page), this.writes];
    const open = new Set<unknown>();
    page.on("request", (request) => open.add(request));
    page.on("requestfinished", (request) => open.delete(request));
    page.on("requestfailed", (request) => open.delete(request));
    const list = async () => {
      await page.waitForLoadState("networkidle");
      // Playwright is idle once for each document, but a change may redraw the list with no new one.
      for (let [quiet, left] = [0, 100]; quiet < 3; quiet = open.size ? 0 : quiet + 1) {
        if (!left--) open.clear();
        await page.waitForTimeout(50);
      }
      const { records, items, next, text, has_more } = await page.evaluate((lists) => errand.list(lists), lists);
      for (const [index, record] of records.entries())
        Object.defineProperty(record, "row", { value: page.locator(items).filter({ visible: true }).nth(index) });
      return { records, has_more, is_addressable: true, turn: next ? () => this.turn(text) : undefined };
    };
    let looks = 0;
    // Any visit may have acted.
    const counts = {
      get actions() {
        return looks++;
      },
      get writes() {
        return writes.length;
      },
    };
    Object.assign(page, {
      goto: (url: string) => goto(new URL(url, page.url()).href),
      records: async () => (await list()).records,
      eachRecord: (visit: () => unknown) => eachRecord({ list, url: () => page.url(), goto, counts }, visit),
    });
    await step(page, (value) => (this.output = value));
  }

  async finish(downloads: number): Promise<void> {
    await this.page.evaluate(() => errand.refuseErrorPage());
    for (const request of this.writes) {
      const status = (await request.response())?.status() ?? 0;
      if (["fetch", "xhr"].includes(request.resourceType()) && status >= 400)
        throw new Error(`${request.method()} ${request.url()} answered with status ${status}`);
    }
    while (this.downloads.length < downloads) await this.page.waitForEvent("download");
    for (const download of this.downloads) await download.saveAs(basename(download.suggestedFilename()));
  }
}

import { eachRecord } from "../../sandbox/each_record.js"; // written out on export

const RUNTIME = ""; // filled in on export

const inputs = { ...INPUTS, ...JSON.parse(process.argv[2] ?? "{}") };
if (Object.entries(inputs).some(([name, value]) => !(name in INPUTS) || value === null))
  throw new Error(`the inputs are [${Object.keys(INPUTS).join(", ")}]`);
await selectors.register("errand", `(() => { ${RUNTIME}; return errand.default.selectorEngine })()`);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
try {
  const context = await browser.newContext();
  await context.addInitScript(`(() => { ${RUNTIME}; window.errand = errand.default })()`);
  context.setDefaultTimeout(10_000);
  const helper = new Errand(await context.newPage());
  await steps(helper.page, inputs, helper);
  console.log(JSON.stringify(helper.output));
} finally {
  await browser.close();
}
