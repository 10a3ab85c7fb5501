// Building pages. Text only ever becomes a text node, so nothing from a page or a model can become markup.

/** @param {Content} content @returns {(Node | string)[]} */
function nodesOf(content) {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  return content === null || content === undefined || content === false
    ? []
    : [content instanceof Node ? content : String(content)];
}

/**
 * A function among the attributes is a listener. An attribute that is false or absent is left out.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} [attributes] @param {Content[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/** @param {Element} element @param {Content[]} content */
export const fill = (element, ...content) => element.replaceChildren(...nodesOf(content));

/** A part of a page that is drawn again only when its data changes, so that focus and typing survive an update. */
export function region() {
  const element = h("div", { class: "stack", hidden: true });
  /** @type {string | undefined} */
  let drawn;
  /** @param {unknown} data @param {() => Content} draw */
  const update = (data, draw) => {
    if (drawn === (drawn = JSON.stringify([data]))) return;
    const controls = () => [...element.querySelectorAll("a, button")];
    const focused = controls().find((control) => control === document.activeElement);
    const key = (/** @type {Element} */ control) =>
      control.getAttribute("href") ?? control.getAttribute("data-key") ?? control.textContent;
    fill(element, draw());
    element.hidden = !element.firstChild;
    /** @type {HTMLElement | undefined} */ (
      focused && controls().find((control) => key(control) === key(focused))
    )?.focus();
  };
  return { element, update };
}

let noticeTimer = 0;

/** @param {string} text */
export function notify(text) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
  fill(notice, text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), 6000);
}

/** @param {unknown} error */
export const messageOf = (error) => withoutRefs(error instanceof Error ? error.message : String(error));

/** Refs mean something only to the model. @param {string} message */
export const withoutRefs = (message) => message.replace(/ ?\[ref=\w+\]/g, "");

/** @param {string} label @param {() => unknown} action @param {string} [style] */
export function button(label, action, style) {
  let busy = false;
  const onclick = async () => {
    if (busy) return;
    busy = true;
    await (async () => action())().catch((error) => notify(messageOf(error)));
    busy = false;
  };
  return h("button", { type: "button", class: style, onclick }, label);
}

/** @param {string} text @param {string} [note] What its holder can do with it. */
export async function copy(text, note = "") {
  if (!navigator.clipboard) return void prompt(`Copy this. ${note}`, text);
  await navigator.clipboard.writeText(text);
  notify(`Copied. ${note}`);
}

/** The plain link only shows. @param {Run | Session} shared @param {string} what @param {string | false} controls What the other link allows, while it does. */
export const linkButtons = (shared, what, controls) => [
  button("Copy link", () =>
    copy(shared.embed_url ?? "", `For 24 hours, anyone with this link can watch ${what}. They cannot change anything.`),
  ),
  controls &&
    button("Copy control link", () =>
      copy(shared.viewer_url ?? "", `For 24 hours, anyone with this link can ${controls}.`),
    ),
];

/** @param {string} title @param {Content[]} content */
export const card = (title, ...content) => h("section", { class: "card stack tight" }, h("h2", {}, title), content);

/** @param {string} state @param {string} [label] */
export const badge = (state, label = state) => h("span", { class: `badge ${state}` }, label);

/** @param {Content[]} content */
export const quiet = (...content) => h("span", { class: "quiet" }, content);

/** @param {Content[]} content */
export const problem = (...content) => h("p", { class: "callout bad", role: "alert" }, content);

/** @param {Content[]} content */
export const code = (...content) => h("pre", { tabindex: 0 }, content);

/** @param {string} summary @param {string | null | undefined} text */
export const folded = (summary, text) => text && h("details", {}, h("summary", {}, summary), code(text));

/** @param {Record<string, Content>} pairs Those with no value are left out. */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(pairs).map(
      ([name, value]) => nodesOf(value).length > 0 && h("div", {}, h("dt", {}, name), h("dd", {}, value)),
    ),
  );

const tab = { title: "", waiting: 0 };

/** @param {Partial<typeof tab>} change */
export function nameTab(change) {
  const { title, waiting } = Object.assign(tab, change);
  document.title = `${waiting ? `(${waiting}) ` : ""}${title.slice(0, 80)} · Errand`;
}

/** @param {string} title @param {Content[]} controls */
export function heading(title, ...controls) {
  nameTab({ title });
  return h("div", { class: "row spread" }, h("h1", { class: "task" }, title), h("div", { class: "row" }, controls));
}

/** @param {string | null | undefined} moment */
export const when = (moment) =>
  moment &&
  h(
    "time",
    { datetime: moment, title: moment },
    new Date(moment).toLocaleString(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" }),
  );

/** @param {number} ms */
export const duration = (ms) =>
  ms < 1000
    ? `${ms} ms`
    : ms < 60_000
      ? `${(ms / 1000).toFixed(1)} s`
      : `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;

/** @param {Run} run */
export const timeOf = (run) =>
  run.started_at && run.finished_at && duration(Date.parse(run.finished_at) - Date.parse(run.started_at));

/** In the currency of the operator's prices. @param {number | null | undefined} cost */
export const money = (cost) => cost?.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 4 });
