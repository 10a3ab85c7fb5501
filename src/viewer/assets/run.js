// One run: its stage, its steps and its result, kept up to date by its events.

import { access, get, keepDoing, urlOf } from "./api.js";
import { badge, button, card, facts, h, heading, money, nameTab, quiet, region, timeOf, when } from "./dom.js";
import { liveView } from "./live.js";
import { replayPlayer } from "./replay.js";
import { resultCard, sourceCard } from "./result.js";
import { modelNotice, requestCard, requestLog } from "./run_details.js";
import { runControls, waitingCard } from "./steering.js";
import { stepDetails, stepPicture, timeline } from "./steps.js";
import { writesCard } from "./writes.js";

const EVENTS = [
  "run.queued",
  "run.started",
  "run.waiting",
  "run.resumed",
  "run.finished",
  "step.completed",
  "plan.updated",
];

/** Refreshes the view at each event, and every two seconds whenever the stream is down. @param {RunView} view */
function follow({ run, following: { signal }, refresh, parts }) {
  const events = new EventSource(urlOf(`/runs/${run.id}/events`));
  for (const name of ["model.waiting", "model.downgraded", "model.fallback"])
    events.addEventListener(name, ({ data }) => parts.notice.update(data, () => modelNotice(name, JSON.parse(data))));
  for (const name of ["step.completed", "run.finished"])
    events.addEventListener(name, () => parts.notice.update(null, () => null));
  let [stale, busy] = [false, false];
  const catchUp = async () => {
    for (stale = true; stale && !busy; busy = false) {
      [stale, busy] = [false, true];
      await refresh().catch(() => {});
    }
  };
  for (const name of EVENTS) events.addEventListener(name, catchUp);
  signal.addEventListener("abort", () => events.close());
  // A proxy that buffers leaves the stream open and silent, so a quiet one is not trusted for long either.
  let beats = 0;
  void keepDoing(signal, async () => (events.readyState !== EventSource.OPEN || ++beats % 3 === 0) && catchUp());
}

/** @param {Run} run */
const summary = (run) =>
  facts({
    Status: badge(run.status),
    Function:
      run.function &&
      !access.token &&
      h("a", { href: `#/functions/${run.function.id}` }, `version ${run.function.version}`),
    Model: run.usage.model_calls || !run.finished_at ? run.versions?.model : "none needed",
    Tokens: run.usage.total_tokens.toLocaleString(),
    Cost: money(run.usage.cost),
    Time: timeOf(run),
    Started: when(run.created_at),
    Session:
      run.session_id &&
      !access.token &&
      h("a", { href: `#/sessions/${run.session_id}`, class: "mono" }, `…${run.session_id.slice(-8)}`),
  });

class RunView {
  /** @type {Step[]} */
  steps = [];
  /** What the reader chose to see: a step's number or a view. Until then, the page follows the run. @type {number | "live" | "replay" | null} */
  chosen = null;
  parts = {
    head: region(),
    notice: region(),
    waiting: region(),
    views: region(),
    source: region(),
    stage: region(),
    details: region(),
    result: region(),
    writes: region(),
    plan: region(),
    timeline: region(),
    request: region(),
  };
  staged = new AbortController();
  following = new AbortController();

  /** @param {Run} run @param {AbortSignal} signal */
  constructor(run, signal) {
    this.run = run;
    signal.addEventListener("abort", () => [this.staged, this.following].forEach((part) => part.abort()));
  }

  refresh = async () => this.update(await get(`/runs/${this.run.id}`));

  /** @param {Run} run */
  async update(run) {
    // The last step may have been in flight when it was fetched.
    for (let cursor = this.steps.at(-2)?.number ?? 0; cursor !== null;) {
      const page = await get(`/runs/${run.id}/steps?cursor=${cursor}`);
      this.steps = [...this.steps.filter((step) => step.number <= cursor), ...page.items];
      cursor = page.next_cursor;
    }
    if (!this.run.finished_at) this.run = run;
    if (run.finished_at) this.following.abort();
    this.draw();
  }

  /** @param {number | "live" | "replay"} view */
  choose = (view) => {
    this.chosen = view;
    this.parts.source.update(null, () => null);
    this.draw();
  };

  /** @param {string} pointer */
  showSource = async (pointer) => {
    const { items } = await get(`/runs/${this.run.id}/sources?pointer=${encodeURIComponent(pointer)}`);
    const [source = null] = items;
    if (source) this.choose(source.step);
    this.parts.source.update(pointer, () => sourceCard(source));
    this.parts.source.element.scrollIntoView({ block: "nearest" });
  };

  /** @param {"live" | "replay" | Step | undefined} view */
  stage(view) {
    this.staged.abort();
    const [{ signal }, { run }] = [(this.staged = new AbortController()), this];
    if (view === "live" && run.session_id)
      return liveView(
        run.session_id,
        signal,
        () => this.run.status === "waiting" || "Choose Take over to use this browser yourself.",
      );
    if (view === "replay") return replayPlayer(`/runs/${run.id}`, true);
    if (typeof view === "object") return stepPicture(run, view, this.steps, this.choose);
    return h(
      "p",
      { class: "card empty" },
      run.finished_at ? "This run ended before its first step." : "Waiting for a browser to be free…",
    );
  }

  draw() {
    const { run, steps, parts, choose } = this;
    const isLive = Boolean(run.session_id && !run.finished_at);
    const wanted = this.chosen ?? "live";
    const step = steps.find(({ number }) => number === wanted) ?? steps.at(-1);
    const view = (wanted === "live" && isLive) || wanted === "replay" ? wanted : step;
    /** @param {string} label @param {number | "live" | "replay"} target */
    const tab = (label, target) =>
      Object.assign(
        button(label, () => choose(target)),
        { ariaPressed: String(target === (typeof view === "object" ? view.number : view)) },
      );

    parts.head.update([run.task, run.status, run.pause_requested, run.usage, run.session_id], () => [
      heading(
        run.task || "A run",
        runControls(run, this.refresh, () => choose("live")),
      ),
      summary(run),
    ]);
    if (access.token) nameTab({ waiting: Number(Boolean(run.waiting_for && run.waiting_for.type !== "tool")) });
    parts.waiting.update(run.waiting_for, () => waitingCard(run, this.refresh));
    parts.views.update(
      [isLive, step?.number, typeof view === "object" || view, run.finished_at],
      () =>
        step &&
        h(
          "div",
          {},
          h(
            "div",
            { class: "switch" },
            isLive && tab("Live", "live"),
            tab("Steps", step.number),
            run.finished_at && tab("Replay", "replay"),
          ),
        ),
    );
    parts.stage.update(typeof view === "object" ? [view, steps.length] : [view, run.session_id, run.finished_at], () =>
      this.stage(view),
    );
    parts.details.update(view !== "replay" && step, () => view !== "replay" && step && stepDetails(step));
    parts.result.update(run.finished_at, () => resultCard(run, choose, this.showSource));
    parts.request.update(run.task, () => requestCard(run));
    parts.writes.update(run.finished_at, () => writesCard(run));
    parts.plan.update(
      run.plan,
      () =>
        Boolean(run.plan?.length) &&
        card(
          "Plan",
          h(
            "ol",
            { class: "plain" },
            run.plan?.map((item) => h("li", {}, item)),
          ),
        ),
    );
    const marked = typeof view === "object" ? view.number : 0;
    parts.timeline.update([steps.length, steps.at(-1), marked, run.status], () =>
      h(
        "section",
        { class: "card flush" },
        h(
          "div",
          { class: "row spread section-head" },
          h("h2", {}, "Steps"),
          run.status === "running" && quiet("Working…"),
        ),
        timeline(steps, marked, choose),
      ),
    );
  }
}

/** @param {Visit} visit */
export async function runPage({ id, signal }) {
  const view = new RunView(await get(`/runs/${id}`), signal);
  await view.update(view.run);
  if (!view.run.finished_at && !signal.aborted) follow(view);
  const { head, notice, waiting, views, source, stage, details, result, writes, plan, timeline } = view.parts;
  const column = (/** @type {{element: Element}[]} */ ...parts) =>
    h(
      "div",
      { class: "stack" },
      parts.map((part) => part.element),
    );
  for (const part of [waiting, result]) part.element.classList.add("urgent");
  return [
    head.element,
    views.element,
    h(
      "div",
      { class: "columns" },
      column(source, stage, details),
      column(notice, waiting, result, writes, plan, timeline, view.parts.request),
    ),
    requestLog(id, signal),
  ];
}
