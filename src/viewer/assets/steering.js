// What a person can do to a run: stop it, take over, answer it, and keep it as a function.

import { access, call, urlOf } from "./api.js";
import { button, code, copy, h, linkButtons, quiet } from "./dom.js";
import { ask, field, form } from "./forms.js";
import { saveAsFunction } from "./recording.js";
import { actionInWords, codeOf } from "./steps.js";
import { heldRequest } from "./writes.js";

/** @param {Run} run */
function asCurl(run) {
  const quoted = (/** @type {string} */ text) => `'${text.replaceAll("'", "'\\''")}'`;
  const [path, body] = run.function
    ? [`/functions/${run.function.id}/runs`, { inputs: run.function.inputs }]
    : ["/runs", run.request];
  return `curl ${quoted(urlOf(path).split("?")[0])} \\\n  -H "Authorization: Bearer $ERRAND_API_KEY" \\\n  -H 'Content-Type: application/json' \\\n  -d ${quoted(JSON.stringify(body))}`;
}

/** @param {Run} run @param {() => Promise<void>} refresh @param {() => void} showLive @returns {Content} */
export function runControls(run, refresh, showLive) {
  if (access.readOnly) return [];
  const send = (/** @type {string} */ action) => call("POST", `/runs/${run.id}/${action}`).then(refresh);
  const remove = () =>
    ask(
      "Delete this run?",
      "Delete",
      () => call("DELETE", `/runs/${run.id}`).then(() => (location.hash = "/runs")),
      h("p", {}, "Its steps, screenshots and replay go with it."),
    );
  const isWorking = run.status === "running" && !run.pause_requested;
  return [
    run.pause_requested && quiet("Pausing…"),
    isWorking && [button("Take over", () => send("pause").then(showLive)), button("Pause", () => send("pause"))],
    !run.finished_at && button("Cancel", () => send("cancel"), "danger"),
    button("Copy as curl", () => copy(asCurl(run))),
    !access.token && [
      linkButtons(run, "this run", !run.finished_at && "use this run's browser, approve its steps and cancel it"),
      run.finished_at && button("Delete", remove, "danger"),
    ],
    !access.token &&
      run.status === "succeeded" &&
      button("Save as function", () => saveAsFunction("/functions", { run_id: run.id }), "primary"),
  ];
}

/** @param {Run} run @param {() => Promise<void>} refresh */
export function waitingCard({ id, waiting_for: waiting }, refresh) {
  if (!waiting) return null;
  const resume = (/** @type {object} */ answer) =>
    call("POST", `/runs/${id}/resume`, { ...answer, waiting_id: waiting.id }).then(refresh);
  const message = field(waiting.type === "question" ? "Your answer" : "Message for the agent (optional)", "message");
  /** @param {string} title @param {Content} body @param {HTMLElement} reply */
  const frame = (title, body, reply) =>
    h(
      "section",
      { class: "callout warn stack tight", role: "alert" },
      h("h2", {}, title),
      body,
      !access.readOnly && reply,
    );
  if (waiting.type === "question")
    return frame("The agent asks", h("p", {}, waiting.question), form("Answer", resume, message));
  if (waiting.type === "tool")
    return frame(
      `Waiting for the tool ${waiting.name}`,
      code(JSON.stringify(waiting.input, null, 2)),
      form(
        "Send result",
        resume,
        field("Result", "result", { rows: 3, hint: "The program that started the run usually sends this." }),
      ),
    );
  if (waiting.type === "paused")
    return frame(
      "Paused",
      h("p", {}, "The browser is yours: click into the live view to use it."),
      form("Hand back to the agent", resume, message),
    );

  // Not a form, because Enter in the message would then choose one of the answers.
  const { request } = waiting;
  const remember = h("input", { type: "checkbox" });
  const answer = (/** @type {boolean} */ approve) => () =>
    resume({ approve, remember: remember.checked, message: message.querySelector("input")?.value || undefined });
  // The second half of a double click, or a click meant for the last card, must not answer this one.
  const approve = Object.assign(button("Approve", answer(true), "primary"), { disabled: true });
  setTimeout(() => (approve.disabled = false), 700);
  const reply = h(
    "div",
    { class: "stack" },
    request &&
      h(
        "label",
        { class: "tick" },
        remember,
        h("span", {}, "Give the same answer to every ", h("code", {}, request.endpoint), " in this run"),
      ),
    message,
    h("div", { class: "row" }, approve, button("Reject", answer(false), "danger")),
  );
  const actions = waiting.actions.map((action) =>
    h(
      "li",
      {},
      actionInWords(
        action,
        waiting.targets.find((target) => target.ref === action.ref),
        Infinity,
      ),
      codeOf(action),
    ),
  );
  const why = h("p", {}, `Asked because ${waiting.cause}.`, waiting.reason && ` The model says: ${waiting.reason}`);
  if (request) {
    const after = actions.length > 0 && [h("h3", {}, "It came after"), h("ol", { class: "plain" }, actions)];
    const says = waiting.reason && h("p", {}, `The model says: ${waiting.reason}`);
    return frame("Send this request?", [heldRequest(request), after, says], reply);
  }
  return frame(`Approve step ${waiting.step}?`, [h("ol", { class: "plain" }, actions), why], reply);
}
