// The frame around every page, signing in, and which page an address shows.

import { access, call, get, Refused } from "./api.js";
import { forgetWaiting, watchWaiting } from "./attention.js";
import { crawlPage, crawlsPage } from "./crawls.js";
import { button, card, fill, h, heading, messageOf, nameTab, problem } from "./dom.js";
import { field, form } from "./forms.js";
import { functionPage, functionsPage } from "./functions.js";
import { keysPage } from "./keys.js";
import { overviewPage } from "./overview.js";
import { personaPage, personasPage } from "./personas.js";
import { profilePage, profilesPage } from "./profiles.js";
import { runPage } from "./run.js";
import { newRunPage, runsPage } from "./runs.js";
import { sessionPage, sessionsPage } from "./sessions.js";
import { vaultPage, vaultsPage } from "./vaults.js";

/** For each section, its list and the page of one item. @type {Record<string, ((visit: Visit) => Promise<Content>)[] | undefined>} */
const SECTIONS = {
  runs: [runsPage, (visit) => (visit.id === "new" ? newRunPage() : runPage(visit))],
  overview: [overviewPage],
  sessions: [sessionsPage, sessionPage],
  functions: [functionsPage, functionPage],
  crawls: [crawlsPage, crawlPage],
  vaults: [vaultsPage, vaultPage],
  personas: [personasPage, personaPage],
  profiles: [profilesPage, profilePage],
  keys: [keysPage],
};
const [top, main] = ["top", "page"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
const brand = () =>
  h("span", { class: "brand" }, h("img", { src: "assets/icon.svg", alt: "", width: 22, height: 22 }), "Errand");
let visit = new AbortController();

/** @param {string} current */
function navigation(current) {
  const link = (/** @type {string} */ name) =>
    h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, name[0].toUpperCase() + name.slice(1));
  const signOut = button("Sign out", () => call("DELETE", "/login").then(show), "small");
  return [
    brand(),
    h("nav", { "aria-label": "Sections" }, Object.keys(SECTIONS).map(link), h("a", { href: "docs/" }, "API")),
    signOut,
  ];
}

function signInPage() {
  nameTab({ title: "Sign in" });
  const key = field("API key", "key", {
    type: "password",
    required: true,
    hint: "errand serve prints it at its first start, and errand key create makes another.",
  });
  return h(
    "div",
    { class: "stack sign-in" },
    h("h1", {}, brand()),
    card(
      "Sign in",
      form("Sign in", (values) => call("POST", "/login", values).then(show), key),
    ),
  );
}

/** @param {unknown} error */
function failurePage(error) {
  const next =
    access.token || access.readOnly
      ? "Ask whoever sent this link for a new one."
      : [button("Try again", show), h("a", { href: "#/runs" }, "Go to the runs")];
  return h(
    "div",
    { class: "stack failure" },
    heading("This page cannot be shown"),
    problem(messageOf(error)),
    h("div", { class: "row" }, next),
  );
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [path, search] = location.hash.slice(2).split("?");
  const [[section, id = ""], query] = [(path || "runs").split("/"), new URLSearchParams(search)];
  access.token = query.get("token") ?? "";
  access.readOnly = location.pathname.endsWith("/embed");
  if (section === "login") {
    await call("POST", "/login", { key: query.get("code") }).catch(() => {});
    return location.replace("#/runs");
  }
  /** @type {Content} */
  let content;
  let header = access.readOnly ? [] : access.token ? [brand()] : navigation(section);
  try {
    if (access.readOnly && !access.token) throw new Error("This address has no token.");
    if (access.token) forgetWaiting();
    else await get("/project").then(() => void watchWaiting(signal));
    const page = Object.hasOwn(SECTIONS, section) && /^\w*$/.test(id) && SECTIONS[section]?.[id ? 1 : 0];
    if (!page) throw new Error("There is no such page.");
    content = await page({ id, query, signal });
  } catch (error) {
    const signedOut = error instanceof Refused && error.status === 401 && !access.token;
    if (signedOut) forgetWaiting();
    [content, header] = signedOut ? [signInPage(), []] : [failurePage(error), header];
  }
  if (signal.aborted) return;
  fill(top, header);
  fill(main, h("div", { class: "stack" }, content));
  if (!access.readOnly)
    (main.querySelector("input")?.name === "key" ? main.querySelector("input") : main)?.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
void show();
