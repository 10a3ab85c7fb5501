// What a page says about itself, and what it is known not to show.

import { bridge } from "../dom/bridge.js";
import { queryDeep } from "../dom/tree.js";
import { squeeze } from "../pure/text.js";
import { isVisible, shownIn } from "../semantics/visibility.js";
import { sourceOf } from "./notation.js";

/** @param {string} selector */
const all = (selector) => [...document.querySelectorAll(selector)];

/** @param {Element} script */
function parsed(script) {
  try {
    return [JSON.parse(script.textContent)];
  } catch {
    return [];
  }
}

/** Also those in shadow roots, drawings and frames of the same origin. @param {Document} page @returns {{url: string, text: string}[]} */
const linksIn = (page) =>
  queryDeep("a[*|href], area[href], iframe, frame", page).flatMap((element) => {
    const { href, contentDocument } = /** @type {any} */ (element);
    if (href === undefined) return contentDocument ? linksIn(contentDocument) : [];
    const url = href.baseVal === undefined ? href : URL.parse(href.baseVal, element.baseURI)?.href;
    return /^https?:/.test(url) ? [{ url, text: squeeze(element.textContent).slice(0, 200) }] : [];
  });

export function aboutPage() {
  const named = all("meta[content]").map((meta) => [
    meta.getAttribute("name") ?? meta.getAttribute("property"),
    meta.getAttribute("content"),
  ]);
  const canonical = /** @type {HTMLLinkElement | undefined} */ (all("link[rel~=canonical]")[0])?.href;
  const images = [...document.images].filter(isVisible).map((image) => ({ url: sourceOf(image), text: image.alt }));
  return {
    metadata: Object.fromEntries(
      [["language", document.documentElement.lang], ["canonical", canonical], ...named].filter(
        ([name, value]) => name && value,
      ),
    ),
    json_ld: all('script[type="application/ld+json"]').flatMap(parsed),
    links: linksIn(document),
    images: images.filter(({ url }) => url),
  };
}

/** A scrolling area that draws only the rows in sight leaves most of its height empty. @param {Element} area */
function isVirtual(area) {
  if (area.scrollHeight < area.clientHeight * 3 || area.clientHeight < 100) return false;
  const walker = document.createTreeWalker(area, NodeFilter.SHOW_TEXT, (text) => (text.nodeValue?.trim() ? 1 : 3));
  const [first, last] = [walker.firstChild(), ((walker.currentNode = area), walker.lastChild())];
  if (!first?.parentElement || !last?.parentElement || area.querySelectorAll("img, canvas, video").length > 3)
    return false;
  const drawn = last.parentElement.getBoundingClientRect().bottom - first.parentElement.getBoundingClientRect().top;
  return area !== document.scrollingElement && first !== last && Math.abs(drawn) < area.scrollHeight / 3;
}

/** Opens the closed sections that hold a table, if it may, and says whether any is still closed. @param {{may: boolean}} options */
export function unfoldTables({ may }) {
  const folded = all("details:not([open]):has(table)").filter((section) => !section.closest("nav, aside, [hidden]"));
  for (const section of may ? folded : []) {
    // Of the sections that share a name, only one can be open.
    section.removeAttribute("name");
    section.setAttribute("open", "");
  }
  return !may && folded.length > 0;
}

export function pageState() {
  const refresh = /^\s*(\d+)[^;,]*[;,]\s*\S/.exec(all("meta[http-equiv=refresh i]")[0]?.getAttribute("content") ?? "");
  const areas = all("body *").filter(
    (area) => area.scrollHeight > 600 && /auto|scroll/.test(getComputedStyle(area).overflowY),
  );
  const counted = shownIn(document, "[aria-rowcount]").some(
    (table) => Number(table.ariaRowCount) > table.querySelectorAll("tr, [role=row]").length,
  );
  const files = all("embed[src], object[data]")
    .filter(isVisible)
    .map((one) => one.getAttribute("src") ?? one.getAttribute("data") ?? "");
  return {
    refresh_seconds: refresh && Number(refresh[1]),
    // A timer may be about anything, but on a page with little else it is what the page waits for.
    is_busy:
      shownIn(document, "[aria-busy=true], progress:not([value]), [role=progressbar]:not([aria-valuenow])").length >
        0 ||
      (performance.now() < bridge.loadDue && (document.body?.innerText.length ?? 0) < 500),
    has_virtual_rows: counted || areas.some(isVirtual),
    scrolls: areas.length > 0 || document.documentElement.scrollHeight > innerHeight + 2,
    loaded_from: performance.getEntriesByType("navigation")[0]?.name ?? location.href,
    has_scripts: document.scripts.length > 0,
    embedded: files.map((file) => URL.parse(file, document.baseURI)?.href ?? file),
    has_canvas: shownIn(document, "canvas").some((canvas) => canvas.clientWidth * canvas.clientHeight > 100_000),
  };
}
