// A function exported from Errand. Run it with its inputs as JSON: npx tsx script.mts '{"name": "value"}'
//
// It needs playwright-core. CHROMIUM names a browser other than Playwright's own, and VAULT_PASSWORD and the like stand
// in for {{vault.password}}. Where the function needs a model to extract, the output is the text of its pages.

import { chromium, type Locator, type Page, type Request } from "playwright-core";

const PARAMETERS: Record<string, string> = {}; // filled in on export
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- steps are plain JSON
type Fields = Record<string, any>;

async function steps(flow: Flow): Promise<void> {
  void flow; // the steps go here
}

class Flow {
  page: Page;
  inputs: Record<string, string>;
  result: Fields = { output: null };
  earlierReading: string | null = null;
  dialogAnswer: Fields = {};
  alerts: string[] = [];
  failures: string[] = [];
  unanswered = new Set<Request>();

  constructor(page: Page, inputs: Record<string, string>) {
    const names = (fields: object) => Object.keys(fields).sort().join(", ");
    if (names(inputs) !== names(PARAMETERS)) throw new Error(`the inputs are [${names(PARAMETERS)}]`);
    [this.page, this.inputs] = [page, inputs];
    page.context().on("page", (opened) => (this.page = opened));
    page.context().on("dialog", (dialog) => {
      const { accept, text } = this.dialogAnswer;
      this.dialogAnswer = {};
      this.alerts.push(dialog.message());
      return accept ? dialog.accept(text) : dialog.dismiss();
    });
    page.context().on("request", (request) => {
      const isOwn = new URL(request.url()).host === new URL(this.page.url()).host;
      if (isOwn && ["fetch", "xhr"].includes(request.resourceType()) && request.method() !== "GET")
        this.unanswered.add(request);
    });
    page.context().on("response", (response) => this.answered(response.request(), response.status() >= 400));
    page
      .context()
      .on("requestfailed", (request) => this.answered(request, request.failure()?.errorText !== "net::ERR_ABORTED"));
  }

  answered(request: Request, failed: boolean): void {
    if (this.unanswered.delete(request) && failed) this.failures.push(`${request.method()} ${request.url()}`);
  }

  async waitUntil(isDone: () => unknown, seconds: number): Promise<void> {
    for (let tries = 0; tries < seconds * 10 && !(await isDone()); tries++) await this.page.waitForTimeout(100);
  }

  async finish(): Promise<void> {
    await this.page.evaluate(inPage("refuseErrorPage"));
    await this.waitUntil(() => !this.unanswered.size, 8);
    if (this.failures.length) throw new Error(`the request ${this.failures[0]} failed`);
  }

  /** A page may go on showing its earlier values for a while after it is asked for others. */
  async note(rules: Fields[]): Promise<void> {
    this.earlierReading = await this.page.evaluate(inPage<string | null>("reading"), this.fill(rules));
  }

  async expect(conditions: Fields): Promise<void> {
    await this.page.waitForFunction(inPage("meets"), this.fill(conditions), { timeout: 10_000 });
  }

  fill<T>(template: T): T {
    return JSON.parse(JSON.stringify(template), (key, value) => {
      if (typeof value !== "string" || ["expression", "selector", "items", "url_matches"].includes(key)) return value;
      return value.replace(/\{\{(vault\.)?(\w+)\}\}/g, (whole, vault, name) => {
        if (vault && key !== "value") return whole;
        const text = vault ? process.env[`VAULT_${name.toUpperCase()}`] : (this.inputs[name] ?? whole);
        if (text === undefined) throw new Error(`set VAULT_${name.toUpperCase()}`);
        return key === "url" && whole !== value ? encodeURIComponent(text) : text;
      });
    });
  }

  async matches(template: Fields): Promise<Locator[]> {
    const target = this.fill(template);
    const { role, name } = target;
    const found: Locator[] = [];
    for (const frame of "frame" in target ? this.page.frames().slice(1) : [this.page.mainFrame()]) {
      let every = frame.getByRole(role, name ? { name, exact: true } : {});
      if (["date", "time", "color"].includes(role)) every = frame.getByLabel(name, { exact: true });
      if (["clickable", "scrollable"].includes(role))
        every = name ? frame.getByText(name, { exact: true }) : frame.locator("*");
      let indexes: number[] = await every.evaluateAll(inPage("narrow"), target);
      if (!indexes.length) indexes = await (every = frame.locator("*")).evaluateAll(inPage("narrowAsListed"), target);
      found.push(...indexes.map((index) => every.nth(index)));
    }
    return found;
  }

  async only(target: Fields): Promise<Locator> {
    await this.waitUntil(async () => (await this.matches(target)).length, 5);
    const found = await this.matches(target);
    if (found.length !== 1) throw new Error(`${found.length} elements fit ${JSON.stringify(this.fill(target))}`);
    return found[0];
  }

  async answer(dialog: Fields): Promise<void> {
    this.dialogAnswer = this.fill(dialog);
  }

  async act(template: Fields, target?: Fields, to?: Fields): Promise<void> {
    const [action, page] = [this.fill(template), this.page];
    this.alerts = [];
    const element = target ? await this.only(target) : page.locator(action.selector ?? "body");
    if (target) await (await element.evaluateHandle(inPage<Element>("hoverHost"))).asElement()?.hover();
    const actions: Record<string, () => Promise<unknown>> = {
      goto: () => page.goto(action.url),
      new_tab: async () => (await page.context().newPage()).goto(action.url),
      back: () => page.goBack(),
      forward: () => page.goForward(),
      reload: () => page.reload(),
      switch_tab: async () => (this.page = page.context().pages()[Number(action.tab.replace("t", "")) - 1]),
      close_tab: async () => {
        this.page = (await page.opener()) ?? page.context().pages()[0];
        await page.close();
      },
      click: () => element.click({ button: action.button, clickCount: action.count, modifiers: action.modifiers }),
      hover: () => element.hover(),
      drag: async () => element.dragTo(await this.only(to ?? {})),
      fill: async () => {
        await element.fill(action.value);
        if (action.submit) await element.press("Enter");
      },
      select: async () => {
        if (action.remove) throw new Error("an exported script cannot take a choice out of a picker");
        if ((await element.evaluate((found) => found.localName)) === "select")
          return element.selectOption(action.value);
        await element.click();
        for (const name of [action.value].flat()) {
          const option = page.getByRole("option", { name, exact: true }).or(page.getByText(name, { exact: true }));
          await option.filter({ visible: true }).last().click();
        }
      },
      check: async () => {
        const checked = action.checked ?? true;
        if (await element.evaluate((found) => found.matches("input, [aria-checked]")))
          return element.setChecked(checked);
        if ((await element.evaluate(inPage("checkedOf"))) !== checked) await element.click();
      },
      press: () => (target ? element : page.keyboard).press(action.key),
      scroll: async () => {
        if (target) await element.hover();
        const amount = (action.amount ?? 600) * (["up", "left"].includes(action.direction) ? -1 : 1);
        await (["left", "right"].includes(action.direction)
          ? page.mouse.wheel(amount, 0)
          : page.mouse.wheel(0, amount));
      },
      wait: () => {
        const text = typeof action.gone === "string" ? action.gone : action.text;
        if (!text && !action.selector) return page.waitForTimeout(action.ms);
        return (text ? page.getByText(text) : element).first().waitFor({ state: action.gone ? "hidden" : "visible" });
      },
      evaluate: () => page.evaluate(action.expression),
    };
    await actions[action.type]();
    await this.page.waitForLoadState();
  }

  async check(checkpoint: Fields): Promise<void> {
    await this.page.waitForFunction(inPage("holds"), this.fill(checkpoint), { timeout: 10_000 });
    const { alert } = this.fill(checkpoint);
    if (!alert) return;
    await this.waitUntil(() => this.alerts.length, 10);
    if (!(await this.page.evaluate(inPage("wasAlerted"), { said: this.alerts, alert })))
      throw new Error(`no alert said ${JSON.stringify(alert)}`);
  }

  async read(rules: Fields[], nextPage?: Fields | null, scroll = false, singlePage = false): Promise<void> {
    const earlier = this.earlierReading;
    this.earlierReading = null;
    if (earlier)
      await this.waitUntil(async () => (await this.page.evaluate(inPage("reading"), this.fill(rules))) !== earlier, 10);
    for (;;) {
      await this.page.waitForLoadState("networkidle");
      await this.page.evaluate(inPage("refuseErrorPage"));
      const loading: Fields = { rules: this.fill(rules), last: null, patience: 3000 };
      do loading.last = scroll && (await this.page.evaluate(inPage("scrollForRows"), loading));
      while (loading.last);
      const text = await this.page.innerText("body");
      const { values } = rules.length
        ? await this.page.evaluate(inPage<Fields>("applyRules"), this.fill(rules))
        : { values: [[text]] };
      for (const [index, value] of values.entries()) {
        const path = `output${rules[index]?.at ?? ""}`
          .split("/")
          .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
        const key = path.pop() ?? "";
        const place = path.reduce((parent, name) => (parent[name] ??= {}), this.result);
        place[key] = Array.isArray(value) ? [...(place[key] ?? []), ...value] : value;
      }
      const [more] = nextPage ? await this.matches(nextPage) : [];
      if (!more || !(await more.isEnabled())) {
        if ((nextPage || singlePage) && (await this.page.evaluate(inPage("offersMoreRows"))))
          throw new Error("the list goes on over pages that this script cannot reach");
        return;
      }
      await more.click();
      await this.page.waitForFunction((before) => document.body.innerText !== before, text);
    }
  }
}

function inPage<T>(name: string): (...given: unknown[]) => T {
  return new Function("first", "second", `${IN_PAGE}\nreturn errand.default.${name}(first, second);`) as (
    ...given: unknown[]
  ) => T;
}

const IN_PAGE = ""; // filled in on export

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
try {
  const flow = new Flow(await (await browser.newContext()).newPage(), JSON.parse(process.argv[2] ?? "{}"));
  await steps(flow);
  await flow.finish();
  console.log(JSON.stringify(flow.result.output));
} finally {
  await browser.close();
}
