// The rendered page as clean HTML, which the service turns into Markdown. Only what is visible is in it.

const KEPT_TAGS = setOf("h1 h2 h3 h4 h5 h6 p ul ol li table thead tbody tfoot tr td th caption blockquote pre code em i strong b hr br");
const ROLE_TAGS = new Map(Object.entries({ table: "table", grid: "table", treegrid: "table", row: "tr", cell: "td", gridcell: "td", rowheader: "td", columnheader: "th", list: "ul", listitem: "li" }));
const AROUND_CONTENT = "nav, [role=navigation], [role=banner], [role=contentinfo], [role=search]";
const LONGEST_HTML = 24_000_000;

/** @param {string} text */
const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** Whether the element is the site around the content. Nothing that holds the content's heading or bulk is. @param {Element} element */
function isBoilerplate(element) {
  const outside = !element.parentElement?.closest("main, article, section, [role=main]");
  if (!element.matches(AROUND_CONTENT) && !(outside && element.matches("header, footer, aside, [role=complementary]"))) return false;
  const holdsArticle = element.querySelector("main, article, [role=main]") && !element.matches("aside, nav");
  const holdsTitle = element.querySelector("h1") && document.querySelectorAll("h1").length === 1 && !element.querySelector("nav");
  return !holdsArticle && !holdsTitle;
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
function tagFor(element, style) {
  const role = element.getAttribute("role") ?? "";
  if (role === "heading") return `h${Math.min(levelOf(element), 6)}`;
  // A table used for layout would put whole articles into one cell.
  const table = element.matches("table, thead, tbody, tfoot, tr, td, th") && element.closest("table");
  if (table && isLayoutTable(table)) return "div";
  const tag = ROLE_TAGS.get(role) ?? element.localName;
  if (KEPT_TAGS.has(tag)) return tag;
  const inTable = element.matches("[role=table] *, [role=grid] *") && !element.closest("[role=cell], [role=gridcell], [role=columnheader]");
  return inTable || style.display === "inline" || style.display === "contents" ? "" : style.display.startsWith("inline") ? " " : "div";
}

const isLayoutTable = memoized((table) => table.matches("[role=presentation], [role=none]") || table.querySelector("table, h1, h2") !== null);

/** @param {{main: boolean, selector: string | null, leaveOut: string | null, plainLinks: boolean}} options */
function readPage({ main, selector, leaveOut, plainLinks }) {
  const matches = selector ? matching(selector).filter(isVisible) : [document.documentElement].filter(Boolean);
  if (selector && !matches.length) throw new Refusal("invalid_selector", `nothing visible matches ${JSON.stringify(selector)}`);
  const [roots, unwanted] = [new Set(matches), new Set(leaveOut ? matching(leaveOut) : [])];
  /** Pieces of HTML, and the frames between them. @type {(string | ReturnType<typeof describeFrame>)[]} */
  const pieces = [];
  let [html, size] = ["", 0];
  /** @param {Element} element @param {number} depth */
  const write = (element, depth) => {
    const style = getComputedStyle(element);
    if (!isDrawn(element) || unwanted.has(element) || (main && isBoilerplate(element))) return;
    if (size + html.length > LONGEST_HTML) throw new Refusal("page_too_large", "the page has more than 24 MB of text");
    if (depth > 200) return void (html += escapeHtml(visibleText(element, LONGEST_HTML)));
    if (element.matches("iframe, frame")) {
      if (!isVisible(element)) return;
      pieces.push(html, describeFrame(element));
      [html, size] = ["", size + html.length];
    } else if (element instanceof HTMLImageElement) {
      const source = /^https?:/.test(element.currentSrc || element.src) ? element.currentSrc || element.src : "";
      if (element.alt && isVisible(element)) html += source ? `<img alt="${escapeHtml(element.alt)}" src="${escapeHtml(source)}">` : escapeHtml(element.alt);
    } else if (element.matches("input, textarea, select") || isEditor(element)) {
      const label = roleOf(element) === "button" ? element.getAttribute("value") : rawValue(element);
      if (label && !isConcealed(element) && !bridge.edited.has(element) && isVisible(element)) html += ` ${escapeHtml(label)} `;
    } else if (!element.matches("video, audio, canvas, object")) {
      const url = element.localName === "a" && !plainLinks && linkTarget(element);
      const tag = url ? "a" : tagFor(element, style);
      const spans = ["colspan", "rowspan", "start"].map((name) => (Number(element.getAttribute(name)) > 1 ? ` ${name}="${Math.min(Number(element.getAttribute(name)), 1000)}"` : ""));
      html += tag.trim() ? `<${tag}${url ? ` href="${escapeHtml(url)}"` : spans.join("")}>` : tag;
      const legible = showsText(element, style);
      const breaks = style.whiteSpaceCollapse !== "collapse" && !element.closest("pre");
      for (const child of childrenOf(element)) {
        if (child instanceof Element) write(child, depth + 1);
        else if (child instanceof Text && legible) html += breaks ? escapeHtml(child.data).replaceAll("\n", "<br>") : escapeHtml(child.data);
      }
      html += tag.trim() && tag !== "br" && tag !== "hr" ? `</${tag}>` : tag === " " ? tag : "";
    }
  };
  for (const root of matches.filter((match) => !ancestorsOf(match).some((outer) => roots.has(outer)))) {
    write(root, 0);
    html += "<div></div>";
  }
  return { url: location.href, title: squeeze(document.title), pieces: [...pieces, html] };
}

/** Whether the page shows the text anywhere. @param {{text: string}} options */
function showsWords({ text }) {
  const bare = (/** @type {string} */ words) => squeeze(words).toLowerCase().replace(/\s/g, "");
  const { lines } = walkPage({ top: -Infinity, bottom: Infinity, limit: Infinity, pinned: new Set(), from: undefined }, null);
  return bare(lines.map((line) => line.plain).join("")).includes(bare(text));
}
