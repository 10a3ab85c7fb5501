// Reading values by learned rules. Whatever is not exactly as a rule expects is an error, never a guess.
// This file uses nothing else of the engine, because exported Playwright scripts carry it too.

/**
 * @typedef {object} FieldRule
 * @property {"string" | "number" | "boolean"} type
 * @property {"text" | "href" | "src" | "alt"} from
 * @property {string} [column] The header of its column.
 * @property {string} [row] The text of a cell in its row.
 * @property {string} [label] The text just before it.
 * @property {string} [selector]
 * @property {string} [before] Words around the value. Any number in them may change.
 * @property {string} [after]
 * @property {string} [decimal] The decimal mark, if the example showed it.
 * @property {"null" | "absent"} [missing] What an empty or missing value gives.
 *
 * @typedef {object} ListRule
 * @property {Record<string, FieldRule>} fields By key. The key "" means that each row is one value.
 * @property {string} [items] The selector of the rows. Without it, they are those of the table with these columns.
 * @property {string} [container]
 * @property {string[]} [between] The kinds of element that stood among the rows.
 * @property {string[]} surroundings The page's other text, which tells no rows from rows in new markup.
 * @property {boolean} paged Whether the page offered more rows.
 *
 * @typedef {{at: string, value?: FieldRule, list?: ListRule, input?: string}} Rule `at` is a JSON pointer.
 */

const NUMBER_PATTERN = "[-−]?\\d+(?:[.,'’\\u00a0\\u202f]\\d+| \\d{3}\\b)*";
const SAYS_EMPTY = /(^|[\s(])0 \p{L}|\b(no|zero)\b.*\b(results?|match\w*|found|items?|records?|entries|hits|data)\b|\b(nothing|not found|is empty|not match)\b/iu;

/** @param {string} text */
const oneLine = (text) => text.replace(/[\u200b\u00ad\ufeff]/g, "").replace(/\s+/g, " ").trim();

/** @param {string} text */
const shapeOf = (text) => text.toLowerCase().replace(new RegExp(NUMBER_PATTERN, "g"), "#");

/** @param {Element} element */
const isShown = (element) =>
  element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) || getComputedStyle(element).display === "contents";

/** @param {Element} root @param {Set<Element>} [except] @returns {string[]} */
function shownLines(root, except) {
  let text = "";
  /** @param {Node} node */
  const visit = (node) => {
    if (node instanceof Text) text += node.data.replace(/\s+/g, " ");
    if (!(node instanceof Element) || except?.has(node) || node.matches("select, textarea") || !isShown(node)) return;
    const gap = node.localName === "br" || !/^(inline|contents)/.test(getComputedStyle(node).display) ? "\n" : "";
    text += gap;
    for (const child of [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes]) visit(child);
    text += gap;
  };
  visit(root);
  return text.split("\n").map(oneLine).filter(Boolean);
}

/** @param {Element} element */
const shownText = (element) => shownLines(element).join(" ");

/** @param {ParentNode} root @param {string} selector */
const shownIn = (root, selector) => [...root.querySelectorAll(selector)].filter(isShown);

/** @param {Element} element */
const kindOf = (element) => [element.localName, ...[...element.classList].sort()].join(".");

/** @param {string} written @param {string} [decimal] @returns {number | undefined} */
function parseNumber(written, decimal) {
  const readings = new Set((decimal ?? ".,").split("").flatMap((mark) => {
    const [whole, fraction = "0", extra] = written.replace("−", "-").split(mark);
    const grouped = /^-?(\d+|[1-9]\d{0,2}(\D\d{2,3})*\D\d{3})$/.test(whole) && /^\d+$/.test(fraction) && extra === undefined;
    return grouped ? [Number(`${whole.replace(/[^\d-]/g, "")}.${fraction}`)] : [];
  }));
  return readings.size === 1 ? [...readings][0] : undefined;
}

/** @param {Element} element @param {FieldRule["from"]} from */
function rawFrom(element, from) {
  if (from === "text") return shownText(element);
  const written = element.getAttribute(from) ?? "";
  return from === "alt" || !written ? oneLine(written) : (URL.parse(written, element.baseURI)?.href ?? "");
}

/** @param {string} raw @param {FieldRule} rule @returns {string | number | boolean | undefined} */
function parseValue(raw, { type, before = "", after = "", decimal }) {
  const [start, end] = [before, after].map((words) =>
    words.split(new RegExp(NUMBER_PATTERN)).map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join(NUMBER_PATTERN));
  const plural = type === "number" ? `${end.replace(/s$/, "")}s?` : end;
  const inner = new RegExp(`^${start}(${type === "number" ? NUMBER_PATTERN : ".*"})${plural}$`).exec(raw)?.[1];
  if (inner === undefined || type === "string") return inner;
  if (type === "number") return parseNumber(inner, decimal);
  return /^(true|yes)$/i.test(inner) || (/^(false|no)$/i.test(inner) ? false : undefined);
}

/** @param {Element} table */
function tableParts(table) {
  const rows = [.../** @type {HTMLTableElement} */ (table).rows].filter(isShown);
  const head = rows.findLast((row) => row.parentElement?.localName === "thead") ?? rows.slice(0, 1).find((row) => !row.querySelector("td"));
  const headers = [...(head?.cells ?? [])].map((cell) => shownText(cell).replace(/^\d |\s*[↑↓▲▼]$/g, ""));
  return { headers, rows: rows.filter((row) => row !== head && !/^(thead|tfoot)$/.test(row.parentElement?.localName ?? "")) };
}

/** @param {string[]} columns */
function tableWith(columns) {
  const once = (/** @type {string[]} */ headers) => columns.every((column) => headers.filter((header) => header === column).length === 1);
  const tables = shownIn(document, "table").map((table) => ({ table, ...tableParts(table) })).filter(({ headers }) => once(headers));
  if (tables.length > 1) throw new Error(`${tables.length} tables have the columns ${columns.join(", ")}`);
  return tables.at(0);
}

/** The one value that `rule` finds in `scope`. @param {Element} scope @param {FieldRule} rule @param {string[]} shown */
function readField(scope, rule, shown) {
  let places = rule.selector ? shownIn(scope, rule.selector) : [scope];
  if (rule.label !== undefined) {
    const labels = shownIn(scope, "*").filter((element) => element.textContent.includes(rule.label?.split(" ")[0] ?? "") && element.textContent.length < 400);
    places = labels.filter((label) => shownText(label) === rule.label).flatMap((label) => label.nextElementSibling ?? []);
  }
  const isStruck = (/** @type {Element} */ place) => place.closest("s, del, strike") || getComputedStyle(place).textDecorationLine === "line-through";
  if (places.length && places.every(isStruck)) throw new Error("the value is now struck out");
  // What stands beside the content is about something else.
  if (places.some((place) => !place.closest("aside"))) places = places.filter((place) => !place.closest("aside"));
  const found = places.map((place) => ({ place, raw: rawFrom(place, rule.from) })).filter(({ raw }) => raw);
  const fitting = found.filter(({ raw }) => parseValue(raw, rule) !== undefined);
  // Words around a value can tell it from its neighbours. Nothing else can.
  const relevant = /\p{L}|\p{Sc}/u.test(`${rule.before ?? ""}${rule.after ?? ""}`) ? fitting : found;
  const innermost = relevant.filter(({ place }) => !relevant.some((other) => other.place !== place && place.contains(other.place)));
  if (innermost.length === 1 && fitting.includes(innermost[0])) {
    shown.push(innermost[0].raw);
    return parseValue(innermost[0].raw, rule);
  }
  if (!found.length && rule.missing) return rule.missing === "null" ? null : undefined;
  if (!found.length && rule.column && !rule.selector && rule.type === "string") return "";
  const name = rule.column ?? rule.label ?? rule.selector ?? "the row";
  throw new Error(`${JSON.stringify(name)} ${innermost.length > 1 ? "is there several times" : found.length ? "does not hold what it did" : "was not found"}`);
}

/** @param {FieldRule} rule @param {string[]} shown */
function readSingle(rule, shown) {
  if (!rule.column) return readField(document.body, rule, shown);
  const table = tableWith([rule.column]);
  const rows = table?.rows.filter((row) => row.cells.length === table.headers.length && [...row.cells].some((cell) => shownText(cell) === rule.row));
  if (!table || rows?.length !== 1) throw new Error(`${rows?.length ?? 0} rows under ${JSON.stringify(rule.column)} hold ${JSON.stringify(rule.row)}`);
  return readField(rows[0].cells[table.headers.indexOf(rule.column)], rule, shown);
}

const offersMoreRows = () => shownIn(document, "a[href], button:enabled").some((control) => {
  const words = oneLine(control.ariaLabel ?? control.textContent);
  const named = /^(next( page)?|(load|show|view|see) (more|all)( (results|items|rows|products|posts))?|more results|older( posts)?|[›»>→])\W*$/i.test(words) || control.matches("[rel~=next]");
  return (named || (words === "2" && /[?&/](p|page|offset|start|skip)\b/.test(control.getAttribute("href") ?? ""))) && !control.closest("[aria-disabled=true], .disabled, [class*=carousel], [class*=swiper], [aria-roledescription=carousel]");
});

/** The rows, and how to find a field's place in one. @param {ListRule} rule */
function rowsOf(rule) {
  if (rule.items) {
    const rows = shownIn(document, rule.items);
    const parents = new Set(rows.flatMap((row) => row.parentElement ?? []));
    const listed = new Set(rows);
    const others = [...parents].flatMap((parent) => [...parent.children]).filter((child) => !listed.has(child) && shownText(child));
    const container = rule.container ? shownIn(document, rule.container).at(0) : undefined;
    return { rows, others, container, place: (/** @type {Element} */ row) => row };
  }
  const found = tableWith(Object.values(rule.fields).map((field) => field.column ?? ""));
  const isWhole = (/** @type {HTMLTableRowElement} */ row) => row.cells.length === found?.headers.length && ![...row.cells].some((cell) => cell.rowSpan > 1);
  const place = (/** @type {Element} */ row, /** @type {FieldRule} */ field) => row.children[found?.headers.indexOf(field.column ?? "") ?? 0];
  return { rows: found?.rows.filter(isWhole) ?? [], others: found?.rows.filter((row) => !isWhole(row)) ?? [], container: found?.table, place };
}

/** No rows are an empty list only if the page has no new text that could be them. @param {ListRule} rule @param {boolean} hasContainer @param {string[]} shown */
function confirmEmpty(rule, hasContainer, shown) {
  const [known, shapes] = [new Set(rule.surroundings), new Set(rule.surroundings.map(shapeOf))];
  const fresh = shownLines(document.body).filter((line) => !known.has(line));
  const statement = fresh.find((line) => SAYS_EMPTY.test(line));
  const unexplained = fresh.filter((line) => !shapes.has(shapeOf(line)) && !SAYS_EMPTY.test(line) && !/^(please )?try\b/i.test(line));
  const elsewhere = document.querySelector("[aria-busy=true]") || shownIn(document, "iframe, canvas").some((box) => box.clientHeight > 100);
  if (unexplained.length || !(statement || (hasContainer && !elsewhere && !fresh.some((line) => /[1-9]/.test(line))))) {
    throw new Error("the list was not found, and the page does not show that it is empty");
  }
  if (statement) shown.push(statement);
}

/** @param {ListRule} rule @param {string[]} shown */
function readList(rule, shown) {
  const { rows, others, container, place } = rowsOf(rule);
  if (!rows.length) confirmEmpty(rule, Boolean(container), shown);
  else if (others.some((other) => !rule.between?.includes(kindOf(other)))) throw new Error("the list has a row of a new kind");
  const fresh = rows.length ? shownLines(document.body, new Set(rows)).filter((line) => !rule.surroundings.includes(line)) : [];
  if (fresh.some((line) => /^(sorry\W+)?(no|0) (results|matches)\b/i.test(line))) throw new Error("the page says that nothing was found, so its rows are something else");
  if (!rule.paged && offersMoreRows()) throw new Error("the list now goes on over more pages");
  const read = rows.map((row) => Object.entries(rule.fields).map(([key, field]) => [key, readField(place(row, field), field, shown)]));
  const lost = rule.items && Object.keys(rule.fields).find((_, index) => read.length && read.every((row) => (row[index][1] ?? null) === null));
  if (lost) throw new Error(`no row has ${JSON.stringify(lost)} any more`);
  return read.map((row) => ("" in rule.fields ? row[0][1] : Object.fromEntries(row.filter(([, value]) => value !== undefined))));
}

/**
 * One round of loading a list by scrolling past its end. Gives what the next round needs, or null if there is no more.
 * With no rule for a list, all the page's elements stand in for its rows.
 * @param {{rules: Rule[], last: {count: number, first: string, round: number} | null, patience: number}} options
 */
async function scrollForRows({ rules, last, patience }) {
  const list = rules.find((rule) => rule.list)?.list;
  const rowsNow = () => (list ? rowsOf(list).rows : [...document.querySelectorAll("body *")]);
  const pause = () => new Promise((resolve) => setTimeout(resolve, 50));
  for (let waited = 0; last && waited < patience && rowsNow().length <= last.count; waited += 50) await pause();
  const rows = rowsNow();
  // Numbers may tick while the row stays.
  const first = JSON.stringify(list ? readList({ ...list, paged: true }, []).slice(0, 1) : [], (_, value) => (typeof value === "number" ? 0 : value));
  if (last && first !== last.first) throw new Error("the list replaces its rows as it is scrolled");
  if (rows.length <= (last?.count ?? 0)) return null;
  if (last?.round === 200) throw new Error("the list goes on loading rows after 200 scrolls");
  const end = list && rows[rows.length - 1];
  const overflows = (/** @type {Element} */ area) => (end ? area.contains(end) : area.clientHeight > 200) && area.scrollHeight > area.clientHeight + 2;
  const areas = [...document.querySelectorAll("*")].filter((area) => overflows(area) && (area === document.scrollingElement || /auto|scroll/.test(getComputedStyle(area).overflowY)));
  if (!areas.length && !last) return null;
  // Some pages watch for their last row, and some for their very end.
  end?.scrollIntoView({ behavior: "instant" });
  await pause();
  for (const area of areas) area.scrollTo({ top: area.scrollHeight, behavior: "instant" });
  return { count: rows.length, first, round: (last?.round ?? 0) + 1 };
}

/** The value of each rule, and the texts that they were read from. @param {Rule[]} rules */
function applyRules(rules) {
  /** @type {string[]} */
  const shown = [];
  const values = rules.map(({ at, list, value, input }) => {
    try {
      return list ? readList(list, shown) : value ? readSingle(value, shown) : input;
    } catch (error) {
      throw new Error(`${at || "the output"}: ${error instanceof Error ? error.message : error}`, { cause: error });
    }
  });
  return { values, shown };
}
