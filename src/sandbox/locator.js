// The part of Playwright's locators that models write unprompted.

import { eachRecord } from "./each_record.js";
import { fits, likeliest, named, pinned, pinnedByRecord, query, withText } from "./find.js";
import { host, patiently, promised, sendOutput, state, whileUnchanged } from "./host.js";

/** @import {Found, Pattern} from "./find.js" */

const [PATIENCE_MS, WAIT_MS] = [2000, 5000];
const TYPED_ROLES = /^(textbox|searchbox|spinbutton)$/;
const RECORD_ROLES = /^(row|listitem|article|dialog|alertdialog|cell|gridcell|region|group|alert|status)$/;
const STATES = /** @type {const} */ (["checked", "disabled", "expanded", "pressed", "selected"]);

/** The listeners of `page.on("dialog")`. @type {((dialog: object) => unknown)[]} */
export const dialogListeners = [];

/** @param {object} action @param {{target?: string, to?: string}} [handles] */
export function act(action, handles) {
  sendOutput(1000);
  state.counts.actions++;
  const { value, dialog, has_sent: hasSent } = host("act", { action, ...handles });
  state.counts.writes += Number(hasSent);
  const answer = (/** @type {boolean} */ accept) => (/** @type {string | undefined} */ text) =>
    promised(() => act({ type: "dialog", accept, text }));
  if (dialog)
    dialogListeners.at(-1)?.({
      type: () => dialog.type,
      message: () => dialog.message,
      accept: answer(true),
      dismiss: answer(false),
    });
  return value;
}

/** Tells the service that code goes through these elements, which may be one page of a list. @param {Found[]} found */
const noted = (found) => (found.length && host("listed", { handles: found.map(({ handle }) => handle) }), found);

/** @param {unknown[]} values */
const written = (...values) =>
  values
    .filter((value) => value !== undefined)
    .map((value) =>
      JSON.stringify(value, (_, inner) => (inner instanceof RegExp || inner instanceof Scope ? String(inner) : inner)),
    )
    .join(", ");

/** What the page and a locator share: finding things inside them. */
export class Scope {
  /** Whether the same words always stand for the same search, which is not so inside a record. */
  isPlain = false;

  /** @param {string} words @param {(within?: Found[]) => Found[] | undefined} roots */
  constructor(words, roots) {
    this.words = words;
    this.roots = roots;
  }

  toString() {
    return this.words;
  }

  /** @param {string} words @param {(roots: Found[] | undefined, withText: boolean) => Found[]} find */
  inside(words, find) {
    const locator = new Locator(`${this.words}.${words}`, (withText, within) => find(this.roots(within), withText));
    return Object.assign(locator, { isPlain: this.isPlain || !(this instanceof Locator) });
  }

  /** @param {string} role @param {{name?: Pattern, exact?: boolean} & Partial<Record<typeof STATES[number], boolean>>} [options] */
  getByRole(role, options) {
    const { name, exact } = options ?? {};
    const isInState = (/** @type {Found} */ { states }) =>
      STATES.every((state) => (options?.[state] ?? states.includes(state)) === states.includes(state));
    return this.inside(`getByRole(${written(role, options)})`, (roots, withText) => {
      const isRecord = RECORD_ROLES.test(role);
      const found = query("role", role, roots, withText || (isRecord && name !== undefined));
      const own = named(isRecord ? found : found.map((one) => ({ ...one, text: undefined })), name, exact);
      // A page's buttons are often plain elements, which a name tells well enough.
      const others = !own.length && name !== undefined && !isRecord && role !== "heading";
      const standIns = others
        ? named(query("control", "", roots, false), name, exact).filter(
            (one) => one.is_exact && (one.is_field || !TYPED_ROLES.test(role)),
          )
        : [];
      const texts = new Map(found.map((one) => [one.handle, one.text]));
      return [...own, ...standIns]
        .filter(isInState)
        .map((one) => ({ ...one, text: texts.get(one.handle) ?? one.names.at(-1) }));
    });
  }

  /** @param {Pattern} text @param {{exact?: boolean}} [options] */
  getByText(text, options) {
    return this.inside(`getByText(${written(text, options)})`, (roots) => withText(roots, text, options?.exact));
  }

  /** @param {Pattern} label @param {{exact?: boolean}} [options] */
  getByLabel(label, options) {
    return this.inside(`getByLabel(${written(label, options)})`, (roots) =>
      named(query("label", "", roots, false), label, options?.exact),
    );
  }

  /** @param {Pattern} text @param {{exact?: boolean}} [options] */
  getByPlaceholder(text, options) {
    return this.inside(`getByPlaceholder(${written(text, options)})`, (roots) =>
      named(query("placeholder", "", roots, false), text, options?.exact),
    );
  }

  /** @param {Pattern} title @param {{exact?: boolean}} [options] */
  getByTitle(title, options) {
    return this.getByLabel(title, options);
  }

  /** @param {string} id */
  getByTestId(id) {
    return this.locator(`[data-testid=${JSON.stringify(id)}]`);
  }

  /** @param {string} selector A selector or a ref. @param {Filter} [filter] @returns {Locator} */
  locator(selector, filter) {
    const ref = /^\[?(?:(?:aria-)?ref=)?(e\d+)\]?$/.exec(selector)?.[1];
    const own = this.inside(`locator(${written(selector)})`, (roots, withText) =>
      query(ref ? "ref" : "selector", ref ?? selector, roots, withText),
    );
    return filter ? own.filter(filter) : own;
  }

  /** The element to look for a list in. One that a function knows is looked for in the page if that is gone. @returns {string | undefined} */
  listRoot() {
    if (!(this instanceof Locator)) return undefined;
    return !this.find(false).length && host("knows_list") ? undefined : this.one().handle;
  }

  /** @param {Locator} [next] */
  listing(next) {
    /** @type {{records: (Found & {cells: [string, unknown][], texts: string[], urls: string[], mark?: string})[], has_more: boolean, is_addressable: boolean, next?: string, undrawn?: {area: string, up: number, down: number}}} */
    const found = host("records", { handle: this.listRoot() });
    const rows = pinned(found.records, () => host("records", { handle: this.listRoot(), is_again: true }).records);
    const records = found.records.map(({ cells, texts, urls, mark }, index) => {
      const record = { text: texts.join(" · "), texts, url: urls[0] ?? null, urls, mark, ...Object.fromEntries(cells) };
      return Object.defineProperty(record, "row", {
        value: new Locator(`the record ${written(record.text.slice(0, 60))}`, rows[index]),
      });
    });
    const isEnabled = (/** @type {Found} */ { handle }) =>
      !host("read", { handles: [handle] })[0]?.states.includes("disabled");
    const target = found.next ?? next?.find(false).find(isEnabled)?.handle;
    const turn = target ? () => promised(() => act({ type: "click" }, { target })) : undefined;
    const scroll = (/** @type {"up" | "down"} */ direction) => {
      const [amount, area] = [found.undrawn?.[direction], found.undrawn?.area];
      return amount
        ? () => promised(() => act({ type: "scroll", direction, amount }, { target: area }).moved > 0)
        : undefined;
    };
    return { ...found, records, turn, scrollUp: scroll("up"), scrollDown: scroll("down") };
  }

  records = () => promised(() => this.listing().records);

  /** @param {(record: object) => unknown} visit @param {{next?: Locator}} [options] */
  eachRecord = (visit, { next } = {}) =>
    eachRecord(
      {
        list: () => promised(() => this.listing(next)),
        url: () => host("url"),
        goto: (url) => promised(() => act({ type: "goto", url })),
        counts: state.counts,
      },
      visit,
    );
}

/** @typedef {{hasText?: Pattern, hasNotText?: Pattern, has?: Locator, hasNot?: Locator}} Filter */

export class Locator extends Scope {
  /** @param {string} words @param {(withText: boolean, within?: Found[]) => Found[]} find `within` stands in for the page. */
  constructor(words, find) {
    super(words, (within) => {
      const found = find(false, within);
      return found.some((one) => one.is_exact) ? found.filter((one) => one.is_exact) : found;
    });
    this.find = find;
  }

  /** @param {Filter} filter */
  filter({ hasText, hasNotText, has, hasNot }) {
    return new Locator(`${this.words}.filter(${written({ hasText, hasNotText, has, hasNot })})`, (withText, within) => {
      const all = this.find(withText || (hasText ?? hasNotText) !== undefined, within);
      const [holding, excluded] = [has, hasNot].map(
        (inner) => inner && new Set(inner.find(false, all).flatMap((one) => one.roots ?? [])),
      );
      const found = all.filter(
        ({ handle, text = "" }) =>
          (hasText === undefined || fits(text, hasText)) &&
          (hasNotText === undefined || !fits(text, hasNotText)) &&
          (holding?.has(handle) ?? true) &&
          !excluded?.has(handle),
      );
      return named(found, hasText);
    });
  }

  /** @param {number} index */
  nth(index) {
    return new Locator(`${this.words}.nth(${index})`, (withText, within) => {
      const find = () => this.find(withText, within);
      const all = this.isPlain && !within && index > 0 ? whileUnchanged(`${withText} ${this.words}`, find) : find();
      return [all.at(index) ?? []].flat();
    });
  }

  first = () => this.nth(0);
  last = () => this.nth(-1);

  /** @returns {Found} */
  one() {
    const look = () => {
      const some = likeliest(this.find(false));
      return some.length > 0 && some;
    };
    const found = patiently(look, PATIENCE_MS);
    if (!found) throw Object.assign(new Error(`nothing visible matches ${this.words}`), { code: "not_found" });
    if (found.length === 1) return found[0];
    const some = likeliest(this.find(true)).slice(0, 5);
    const listed = some.map(({ text, names }) =>
      JSON.stringify((text || names.at(-1) || "").replace(/\s+/g, " ").slice(0, 60)),
    );
    throw Object.assign(new Error(`${found.length} elements match ${this.words}: ${listed.join(", ")}`), {
      code: "ambiguous_selector",
    });
  }

  /** @param {object} action */
  perform = (action) => promised(() => void act(action, { target: this.one().handle }));
  /** @param {"text" | "value" | "states" | "attribute"} what @param {string} [attribute] @returns {any} */
  read = (what, attribute) => host("read", { handles: [this.one().handle], attribute })[0]?.[what] ?? null;

  /** @param {{button?: string, clickCount?: number, modifiers?: string[]}} [options] */
  click = ({ button, clickCount, modifiers } = {}) =>
    this.perform({ type: "click", button, count: clickCount, modifiers });
  dblclick = () => this.click({ clickCount: 2 });
  hover = () => this.perform({ type: "hover" });
  scrollIntoViewIfNeeded = () => this.perform({ type: "scroll" });
  /** @param {unknown} value */
  fill = (value) => this.perform({ type: "fill", value });
  clear = () => this.fill("");
  /** @param {string} key */
  press = (key) => this.perform({ type: "press", key });
  /** @param {boolean} checked */
  setChecked = (checked) => this.perform({ type: "check", checked });
  check = () => this.setChecked(true);
  uncheck = () => this.setChecked(false);
  /** @param {any} choice */
  selectOption(choice) {
    const values = [choice].flat().map((one) => one?.label ?? one?.value ?? one);
    return this.perform({ type: "select", value: Array.isArray(choice) ? values : values[0] });
  }
  /** @param {string | string[]} ids */
  setInputFiles = (ids) => this.perform({ type: "upload", file_ids: [ids].flat() });
  /** @param {Locator} other */
  dragTo = (other) => promised(() => void act({ type: "drag" }, { target: this.one().handle, to: other.one().handle }));

  innerText = () => promised(() => this.read("text"));
  textContent = this.innerText;
  inputValue = () => promised(() => this.read("value") ?? "");
  /** @param {string} name */
  getAttribute = (name) => promised(() => this.read("attribute", name));
  isChecked = () => promised(() => this.read("states").includes("checked"));
  isDisabled = () => promised(() => this.read("states").includes("disabled"));
  isEnabled = () => promised(() => !this.read("states").includes("disabled"));
  isVisible = () => promised(() => this.find(false).length > 0);
  isHidden = () => promised(() => this.find(false).length === 0);
  count = () => promised(() => this.find(false).length);
  allInnerTexts = () =>
    promised(() =>
      host("read", { handles: noted(this.find(false)).map(({ handle }) => handle) }).map(
        (/** @type {Found} */ { text }) => text,
      ),
    );
  allTextContents = this.allInnerTexts;
  all = () =>
    promised(() =>
      pinnedByRecord(noted(this.find(true)), this.find).map(
        (find, index) => new Locator(`${this.words}.all()[${index}]`, find),
      ),
    );

  /** @param {{state?: string, timeout?: number}} [options] */
  waitFor({ state = "visible", timeout = WAIT_MS } = {}) {
    const isWanted = () => this.find(false).length > 0 === /^(visible|attached)$/.test(state);
    return promised(() => {
      if (!patiently(isWanted, timeout))
        throw Object.assign(new Error(`${this.words} did not become ${state}`), { code: "timeout" });
    });
  }
}
