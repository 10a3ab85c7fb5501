// A run's steps: the timeline, one step's picture, and everything that it saw and did.

import { urlOf } from "./api.js";
import { badge, button, card, duration, facts, folded, h, problem, quiet, withoutRefs } from "./dom.js";
import { failureInWords } from "./writes.js";

/** @param {string} text @param {number} limit */
const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

/** @param {Record<string, unknown>} action @param {Schemas["Element"] | null | undefined} target @param {number} limit @returns {Content} */
export function actionInWords({ type, ...fields }, target, limit) {
  const said = ["code", "output", "evidence", "rows", "answer", "into", ...(target ? ["ref", "selector"] : [])];
  const rest = Object.entries(fields).filter(
    ([name, value]) => value !== null && !said.includes(name) && !(name === "success" && value),
  );
  const details = rest.map(([name, value]) =>
    typeof value === "string" && rest.length === 1
      ? `“${clip(value, limit)}”`
      : `${name}: ${clip(JSON.stringify(value), limit)}`,
  );
  return [
    h("strong", {}, String(type)),
    target && ` ${target.role} “${clip(target.name || (target.hint ?? ""), limit)}”`,
    details.length > 0 && [" ", quiet(details.join(", "))],
  ];
}

/** Each action of a step, followed by those that it performed if it is code. @param {ActionRecord[]} records */
function withPerformed(records) {
  /** @type {ActionRecord[][]} */
  const groups = [];
  for (const record of records) {
    if (record.line) groups.at(-1)?.push(record);
    else groups.push([record]);
  }
  return groups;
}

/** @param {Record<string, unknown>} action */
export const codeOf = ({ code }) =>
  typeof code === "string" &&
  h(
    "ol",
    { class: "code mono", tabindex: 0 },
    code.split("\n").map((line) => h("li", {}, line)),
  );

/** @param {Step[]} steps @param {number} marked @param {(step: number) => void} choose */
export function timeline(steps, marked, choose) {
  const row = (/** @type {Step} */ step) => {
    const line = (/** @type {ActionRecord} */ { action, target, status }) =>
      h(
        "span",
        { class: status === "failed" && "did-fail" },
        actionInWords(action, target, 48),
        status !== "succeeded" && [" ", badge(status)],
      );
    const lines = [
      withPerformed(step.actions).map(([record, ...performed]) => [
        line(record),
        performed.length > 0 &&
          quiet(`It performed ${performed.length} ${performed.length === 1 ? "action" : "actions"}`),
      ]),
      step.error && h("span", { class: "did-fail" }, "No usable reply"),
      step.reason && quiet(clip(step.reason, 140)),
    ];
    const { observe_ms, model_ms, act_ms } = step.timings;
    const attributes = {
      type: "button",
      "data-key": step.number,
      "aria-current": String(step.number === marked),
      onclick: () => choose(step.number),
    };
    return h(
      "li",
      {},
      h(
        "button",
        attributes,
        h("span", { class: "number" }, step.number),
        h("span", { class: "lines" }, lines),
        quiet(duration(observe_ms + model_ms + act_ms)),
      ),
    );
  };
  const list = h("ol", { class: "timeline" }, steps.map(row));
  requestAnimationFrame(() => {
    const shown = list.querySelector("[aria-current=true]") ?? list.lastElementChild;
    if (shown)
      list.scrollTop += shown.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 2;
  });
  return list;
}

/** The page as the step found it, with each action's target marked. @param {Run} run @param {Step} step @param {Step[]} steps @param {(step: number) => void} choose */
export function stepPicture(run, step, steps, choose) {
  const picture = h("img", {
    src: urlOf(`/runs/${run.id}/steps/${step.number}/screenshot`),
    alt: `The page at step ${step.number}`,
  });
  const screen = h(
    "div",
    { class: "screen" },
    step.has_screenshot ? picture : h("p", { class: "empty" }, "The page could not be pictured at this step."),
  );
  picture.onload = () =>
    withPerformed(step.actions).forEach(([{ target, action }], index) => {
      const box = target?.box ?? (typeof action.x === "number" ? [action.x - 8, Number(action.y) - 8, 16, 16] : null);
      if (!box) return;
      const [left, top, width, height] = box.map(
        (pixels, side) =>
          `${(100 * (pixels + (side < 2 ? -3 : 6))) / (side % 2 ? picture.naturalHeight : picture.naturalWidth)}%`,
      );
      Object.assign(screen.appendChild(h("div", { class: "target", "data-order": index + 1 })).style, {
        left,
        top,
        width,
        height,
      });
    });
  /** @param {string} label @param {Step | undefined} other */
  const turn = (label, other) =>
    Object.assign(
      button(label, () => other && choose(other.number), "small"),
      { disabled: !other },
    );
  const place = steps.indexOf(step);
  const bar = h(
    "div",
    { class: "bar" },
    h("span", { class: "address", title: step.observation.title }, step.observation.url),
    turn("Previous", steps[place - 1]),
    turn("Next", steps[place + 1]),
  );
  return h("div", { class: "card flush" }, bar, screen);
}

/** @param {ActionRecord} record @returns {Content} */
function effectsOf({ status, error, effects, value, action }) {
  const said = [
    status === "unknown" && "Its outcome is not known.",
    effects.navigation ? `Went to ${effects.navigation.url}.` : effects.changed && "The page changed.",
    status === "succeeded" && !effects.changed && action.type === "click" && "Nothing visible changed.",
    ...effects.new_tabs.map((tab) => `Opened tab ${tab}.`),
    ...effects.dialogs.map((dialog) => `A dialog said “${dialog.message}”.`),
    ...effects.downloads.map((file) => `Downloaded ${file.name}.`),
  ];
  const failures = [error?.message, ...effects.failed_requests.slice(0, 5).map(failureInWords)];
  return [
    h("p", { class: "quiet" }, said.filter(Boolean).join(" ")),
    failures.map((text) => text && h("p", { class: "did-fail" }, withoutRefs(text))),
    value !== null &&
      value !== undefined &&
      value !== action.value &&
      folded("Value", typeof value === "string" ? value : JSON.stringify(value, null, 2)),
    folded("Console", effects.console.map((message) => `${message.level}: ${message.text}`).join("\n")),
  ];
}

/** @param {Step} step */
export function stepDetails({
  number,
  source,
  reason,
  memory,
  actions,
  error,
  usage,
  timings,
  prompt,
  reply,
  observation,
}) {
  /** @param {ActionRecord[]} records @returns {HTMLElement} */
  const action = ([record, ...performed]) =>
    h(
      "li",
      {},
      record.line && quiet(`Line ${record.line}: `),
      actionInWords(record.action, record.target, 400),
      record.line && record.setting?.row[0] && quiet(` in “${clip(record.setting.row[0], 60)}”`),
      " ",
      badge(record.status),
      codeOf(record.action),
      effectsOf(record),
      performed.length > 0 &&
        h(
          "ol",
          { class: "actions performed", tabindex: 0 },
          performed.map((one) => action([one])),
        ),
    );
  const tokens = `${usage.input_tokens.toLocaleString()} in, ${usage.output_tokens.toLocaleString()} out${usage.cached_tokens ? `, ${usage.cached_tokens.toLocaleString()} cached` : ""}`;
  return card(
    `Step ${number}${source === "model" ? "" : `, from the ${source}`}`,
    reason && h("p", {}, reason),
    error && problem(error.message),
    h("ol", { class: "actions" }, withPerformed(actions).map(action)),
    facts({
      Page: observation.title || null,
      Observing: duration(timings.observe_ms),
      Model: prompt && duration(timings.model_ms),
      Acting: duration(timings.act_ms),
      Tokens: usage.model_calls > 0 && tokens,
    }),
    folded("Notes that it kept", memory),
    prompt
      ? [
          folded(`What the model saw${prompt.image ? ", besides the screenshot" : ""}`, prompt.user),
          folded("Its instructions", prompt.system),
        ]
      : folded("The page as text", observation.snapshot),
    folded("What it replied", reply),
  );
}
