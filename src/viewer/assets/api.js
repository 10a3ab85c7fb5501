// Calls of the public API, with the sign-in cookie or the token of a link.

import { fill } from "./dom.js";

/** `token` is set while a link is shown. */
export const access = { token: "", readOnly: false };

export class Refused extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** For pictures, videos and streams, which cannot send a header. @param {string} path */
export function urlOf(path) {
  const url = new URL(`v1${path}`, location.href);
  if (access.token) url.searchParams.set("token", access.token);
  return url.href;
}

/** An integer that a double cannot hold keeps its digits. @param {string} text @returns {any} */
export const readJson = (text) =>
  JSON.parse(text, (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && context && /^-?\d+$/.test(context.source)
      ? JSON.rawJSON(context.source)
      : value,
  );

let lastAnswered = new Date();

/** @param {string | false} why The page cannot be kept current. */
function reportOutdated(why) {
  if (!why) lastAnswered = new Date();
  const text = why ? `${why} This page shows how things were at ${lastAnswered.toLocaleTimeString()}.` : "";
  const banner = /** @type {HTMLElement} */ (document.getElementById("outdated"));
  if (banner.textContent !== text) fill(banner, text);
}

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export async function call(method, path, body) {
  /** @type {Record<string, string>} */
  const headers = access.token ? { authorization: `Bearer ${access.token}` } : {};
  const answer = await fetch(`v1${path}`, {
    method,
    headers,
    body: body instanceof Blob || body instanceof FormData ? body : JSON.stringify(body),
    signal: method === "GET" ? AbortSignal.timeout(30_000) : null,
  }).catch(() => {
    reportOutdated("Offline.");
    throw new Refused("The service does not answer. Check that errand serve is running.", 0);
  });
  if (method === "GET") {
    const shutOut = answer.status === 401 && (access.token ? "This link has expired." : "You are signed out.");
    reportOutdated(shutOut || (answer.status >= 500 && "The service cannot answer."));
  }
  const text = await answer.text();
  const content = answer.headers.get("content-type")?.includes("json") ? readJson(text) : text;
  if (!answer.ok)
    throw new Refused(
      content.detail?.replace(/^./, (/** @type {string} */ first) => first.toUpperCase()) ?? answer.statusText,
      answer.status,
    );
  return content;
}

/** @param {string} path */
export const get = (path) => call("GET", path);

/** Deletes something that functions may need. The first try names them, and the second goes ahead. @param {string} path */
export function deletionOf(path) {
  let isWarned = false;
  return () =>
    call("DELETE", `${path}?force=${isWarned}`).catch((/** @type {Refused} */ error) => {
      isWarned = error.message.includes("force=true");
      throw isWarned ? new Error(error.message.replace("With `force=true` it", "Press Delete again, and it")) : error;
    });
}

/** Repeats `work` while the page is open and in sight. @param {AbortSignal} signal @param {() => Promise<unknown>} work */
export async function keepDoing(signal, work) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (signal.aborted) return;
    if (!document.hidden) await work().catch(() => {});
  }
}

/** A link to a page of the viewer that keeps a link's token. @param {string} path */
export const pageUrl = (path) => `#${path}${access.token ? `?token=${access.token}` : ""}`;
