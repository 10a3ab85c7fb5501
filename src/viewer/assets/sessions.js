// Sessions: the list, and one session live or replayed.

import { access, call, get, keepDoing, urlOf } from "./api.js";
import { badge, button, copy, facts, h, heading, linkButtons, notify, quiet, region, when } from "./dom.js";
import { ask, field, removal } from "./forms.js";
import { listing, statusFilter } from "./listing.js";
import { liveView } from "./live.js";
import { recorder } from "./recording.js";
import { replayPlayer } from "./replay.js";
import { choiceOf, runTable } from "./runs.js";

async function openSession() {
  /** @param {import("./forms.js").Values} values */
  const open = async ({ url, ...options }) => {
    const { id } = await call("POST", "/sessions", options);
    const opened =
      url && (await call("POST", `/sessions/${id}/actions`, { type: "goto", url }).catch((error) => ({ error })));
    if (opened?.error) notify(opened.error.message);
    location.hash = `/sessions/${id}`;
  };
  ask(
    "New session",
    "Open",
    open,
    field("Start URL", "url", { placeholder: "https://example.com" }),
    await choiceOf("Profile", "profile", "/profiles"),
  );
}

/** It asks first only if a run would end with it. @param {string} id @param {() => Promise<void>} refresh */
async function closeSession(id, refresh) {
  const close = () => call("DELETE", `/sessions/${id}`).then(refresh);
  /** @type {{items: Run[]}} */
  const { items } = await get(`/runs?session_id=${id}&limit=100`);
  const unfinished = items.find((run) => !run.finished_at);
  if (unfinished)
    ask("Close this session?", "Close it", close, h("p", {}, `That ends the run “${unfinished.task.slice(0, 200)}”.`));
  else await close();
}

/** @param {Visit} visit */
export async function sessionsPage({ query, signal }) {
  const status = query.get("status");
  /** @type {Record<string, (session: Session, refresh: () => Promise<void>) => Content>} */
  const columns = {
    Session: (session) => h("a", { href: `#/sessions/${session.id}`, class: "mono" }, session.id),
    Status: (session) => badge(session.status),
    Opened: (session) => quiet(when(session.created_at)),
    Ending: (session, refresh) =>
      session.close_reason?.replaceAll("_", " ") ?? button("Close", () => closeSession(session.id, refresh), "small"),
  };
  const { element } = await listing(
    signal,
    `/sessions${status ? `?${new URLSearchParams({ status })}` : ""}`,
    columns,
    "No sessions here. Open one to drive a browser yourself, or to sign in for a profile.",
  );
  return [
    heading("Sessions", button("New session", openSession, "primary")),
    statusFilter("sessions", ["active", "closed"], status),
    element,
  ];
}

/** @param {Session} session @param {() => Promise<void>} refresh @returns {Content} */
function sessionControls(session, refresh) {
  const { id, status, cdp_url: cdp } = session;
  const save = (/** @type {object} */ values) =>
    call("POST", `/sessions/${id}/profile`, values).then(() => notify("Saved. It is under Profiles."));
  return (
    !access.token && [
      linkButtons(session, "this session and its runs", status === "active" && "use this browser and steer its runs"),
      status === "active" && [
        recorder(`/sessions/${id}`),
        button("Copy CDP URL", () => copy(cdp ?? "")),
        button("Save as profile", () =>
          ask("Save as profile", "Save", save, field("Name", "name", { required: true })),
        ),
        button("Close", () => closeSession(id, refresh), "danger"),
      ],
      status === "closed" &&
        removal(
          "Delete",
          "Delete this session?",
          "Its files, requests and replay go with it.",
          () => call("DELETE", `/sessions/${id}?purge=true`),
          () => (location.hash = "/sessions"),
        ),
    ]
  );
}

/** @param {Visit} visit */
export async function sessionPage({ id, signal }) {
  const [path, head, stage, live] = [`/sessions/${id}`, region(), region(), new AbortController()];
  signal.addEventListener("abort", () => live.abort());
  const refresh = async () => {
    /** @type {Session} */
    const session = await get(path);
    const { status, viewport, browser } = session;
    const details = {
      Status: badge(status),
      Ending: session.close_reason?.replaceAll("_", " "),
      Opened: when(session.created_at),
      Viewport: `${viewport.width} × ${viewport.height}`,
      Browser: browser,
    };
    head.update(status, () => [heading(`Session …${id.slice(-8)}`, sessionControls(session, refresh)), facts(details)]);
    if (status === "closed") live.abort();
    stage.update(status, () =>
      status === "active" ? liveView(id, live.signal, () => true) : replayPlayer(path, false),
    );
  };
  await refresh();
  void keepDoing(live.signal, refresh);
  /** @type {Record<string, (file: Schemas["File"]) => Content>} */
  const columns = {
    File: (file) => h("a", { href: urlOf(`${path}/files/${file.id}`) }, file.name),
    Source: (file) => file.source,
    Bytes: (file) => file.size.toLocaleString(),
  };
  const files = !access.token && [
    h("h2", {}, "Files"),
    (await listing(signal, `${path}/files`, columns, "Downloads and uploads will be listed here.")).element,
  ];
  const runs = [
    h("h2", {}, "Runs"),
    await runTable(signal, `session_id=${id}`, "No agent has worked in this session."),
  ];
  return [head.element, h("div", { class: "columns" }, stage.element, h("div", { class: "stack tight" }, runs, files))];
}
