// `URL` and `URLSearchParams`, which the engine lacks. The parsing is the service's own.

import { native } from "./host.js";

export class URLSearchParams {
  /** @param {string | Record<string, unknown> | [string, string][]} [init] */
  constructor(init = "") {
    const given =
      typeof init === "string" ? JSON.parse(native.parseUrl(`?${init.replace(/^\?/, "")}`, "http://a/")).pairs : init;
    /** @type {[string, string][]} */
    this.pairs = (Array.isArray(given) ? given : Object.entries(given)).map(([name, value]) => [name, String(value)]);
  }

  getAll = (/** @type {string} */ name) => this.pairs.filter(([own]) => own === name).map(([, value]) => value);
  get = (/** @type {string} */ name) => this.getAll(name)[0] ?? null;
  has = (/** @type {string} */ name) => this.get(name) !== null;
  append = (/** @type {string} */ name, /** @type {unknown} */ value) => void this.pairs.push([name, String(value)]);
  delete = (/** @type {string} */ name) => void (this.pairs = this.pairs.filter(([own]) => own !== name));
  set = (/** @type {string} */ name, /** @type {unknown} */ value) => (this.delete(name), this.append(name, value));
  toString = () => this.pairs.map((pair) => pair.map(encodeURIComponent).join("=")).join("&");
  [Symbol.iterator] = () => this.pairs.values();
}

export class URL {
  origin = "";
  pathname = "";
  hash = "";

  /** @param {unknown} url @param {unknown} [base] */
  constructor(url, base = "") {
    const parsed = JSON.parse(native.parseUrl(String(url), String(base)));
    if (!parsed) throw new TypeError(`${JSON.stringify(String(url))} is not a URL`);
    Object.assign(this, parsed.parts);
    this.searchParams = new URLSearchParams(parsed.pairs);
    // A query that is not changed stays as it was written.
    this.first = { search: parsed.search, pairs: String(this.searchParams) };
  }

  get search() {
    const pairs = String(this.searchParams);
    return pairs === this.first.pairs ? this.first.search : pairs && `?${pairs}`;
  }

  get href() {
    return this.origin + this.pathname + this.search + this.hash;
  }

  toString = () => this.href;
  toJSON = () => this.href;
}
