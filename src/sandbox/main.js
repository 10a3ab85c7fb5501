// What a code step finds in its global scope, and running it.

import { fits } from "./find.js";
import { host, lineOf, patiently, promised, sendOutput, state } from "./host.js";
import { act, dialogListeners, Scope } from "./locator.js";
import { URL, URLSearchParams } from "./url.js";

/** The rejected promises that nothing waits for. @type {Map<Promise<unknown>, unknown>} */
const unhandled = new Map();
let hasReturned = false;

/** @param {object} action */
const perform = (action) => promised(() => void act(action));

class Page extends Scope {
  url = () => host("url");
  title = () => promised(() => host("observe").title);
  /** The page as a model is shown it. */
  snapshot = () => promised(() => host("observe").snapshot);
  /** @param {unknown} url */
  goto = (url) =>
    promised(
      () => void act({ type: "goto", url: /^https?:/.test(String(url)) ? String(url) : new URL(url, this.url()).href }),
    );
  goBack = () => perform({ type: "back" });
  goForward = () => perform({ type: "forward" });
  reload = () => perform({ type: "reload" });
  keyboard = { press: (/** @type {string} */ key) => perform({ type: "press", key }) };
  mouse = {
    wheel: (/** @type {number} */ _, /** @type {number} */ down) =>
      perform({ type: "scroll", direction: down < 0 ? "up" : "down", amount: Math.ceil(Math.abs(down)) }),
  };
  /** @param {string} event @param {(dialog: object) => unknown} listener */
  on = (event, listener) => void (event === "dialog" && dialogListeners.push(listener));
  once = this.on;

  click = (/** @type {string} */ selector) => this.locator(selector).click();
  fill = (/** @type {string} */ selector, /** @type {unknown} */ value) => this.locator(selector).fill(value);
  innerText = (/** @type {string} */ selector) => this.locator(selector).innerText();
  waitForSelector = (/** @type {string} */ selector, /** @type {object} */ options) =>
    this.locator(selector).waitFor(options);
  waitForTimeout = (/** @type {number} */ ms) => promised(() => host("sleep", { ms: Math.ceil(ms) }));
  /** Each action has waited for its page already. */
  waitForLoadState = () => promised(() => {});
  /** @param {string | RegExp} wanted */
  waitForURL = (wanted) =>
    promised(() => {
      const parts = wanted instanceof RegExp ? [wanted] : wanted.split(/\*+/);
      if (!patiently(() => parts.every((part) => fits(this.url(), part)), 5000))
        throw new Error(`the address is ${this.url()}`);
    });

  evaluate() {
    throw new Error("a code step cannot run scripts in the page; use locators");
  }
}

/** @param {unknown[]} values */
function log(...values) {
  const text = values.map((value) =>
    typeof value === "string" || value instanceof Error ? String(value) : JSON.stringify(value),
  );
  host("log", { text: text.join(" ").slice(0, 100_000) });
}

/** @param {unknown} error */
export function fail(error) {
  const { message = String(error), code } = Object(error);
  const line = lineOf(error);
  try {
    sendOutput();
  } finally {
    host("end", {
      line,
      error: { code: typeof code === "string" ? code : "script_error", message: String(message).slice(0, 2000) },
    });
  }
}

/** @param {() => Promise<unknown>} step @param {string} inputs As JSON. */
export async function run(step, inputs) {
  const output = (/** @type {unknown} */ value) => {
    state.output = { value, sentAt: 0 };
    sendOutput();
  };
  // Timers pause the step, which is all that code uses them for.
  const setTimeout = (/** @type {() => void} */ then, ms = 0) => (host("sleep", { ms: Math.ceil(ms) }), then());
  const console = { log, info: log, warn: log, error: log };
  Object.assign(globalThis, {
    page: new Page("page", (within) => within),
    inputs: JSON.parse(inputs),
    console,
    setTimeout,
    output,
    URL,
    URLSearchParams,
  });
  try {
    const returned = await step();
    if (returned !== undefined) log(returned);
    hasReturned = true;
  } catch (error) {
    fail(error);
  }
}

/** @param {Promise<unknown>} promise @param {unknown} reason @param {boolean} isHandled */
export const noteRejection = (promise, reason, isHandled) =>
  isHandled ? unhandled.delete(promise) : unhandled.set(promise, reason);

/** Called once nothing is left to run. A failure that nothing has caught is the step's, wherever it happened. */
export function finish() {
  if (unhandled.size) return fail([...unhandled.values()][0]);
  if (!hasReturned) return fail("it waits for something that can never happen");
  sendOutput();
  host("end");
}
