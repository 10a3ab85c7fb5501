// A function's versions: reading, comparing, pinning and restoring them.

import { get } from "./api.js";
import { badge, button, code, folded, h, quiet, region, when } from "./dom.js";
import { ask, field } from "./forms.js";
import { actionInWords } from "./steps.js";

/** @param {Schemas["ProgramStep"]} step @returns {Content} */
function stepInWords({ action, target, read, next_page: next, checkpoint, each_page: isRepeated }) {
  if (typeof action?.code === "string") return [h("strong", {}, "code"), code(action.code)];
  if (!action)
    return [
      h("strong", {}, "read"),
      ` ${read?.map((rule) => rule.at || "the output").join(", ") || "the page"}`,
      next && quiet(`, then “${next.name}” while there is one`),
    ];
  const expected = [checkpoint?.heading, checkpoint?.text]
    .filter(Boolean)
    .map((text) => `“${text}”`)
    .join(" and ");
  return [
    actionInWords(action, target && { ...target, ref: "", states: [], box: [] }, 80),
    target?.row && ` in the row of “${target.row}”`,
    isRepeated && quiet(", with the steps below, on each page of the list"),
    expected && quiet(`, then expects ${expected}`),
  ];
}

/** @param {Schemas["Program"]} program */
export const programInWords = (program) => [
  h("p", { class: "written" }, program.task),
  h(
    "ol",
    { class: "actions" },
    h("li", {}, actionInWords({ type: "goto", url: program.url }, null, 200)),
    program.steps.map((step) => h("li", {}, stepInWords(step))),
  ),
  folded("As JSON", JSON.stringify(program, null, 2)),
];

/** @param {string} id @param {number} version @param {number} first What to compare it with at first. @param {Schemas["Version"][]} all */
async function showChanges(id, version, first, all) {
  const changes = region();
  const compare = async (/** @type {string} */ from) => {
    const lines = String(await get(`/functions/${id}/versions/${version}/diff?from=${from}`))
      .split("\n")
      .slice(2);
    const shown = lines.map((line) => h(line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span", {}, `${line}\n`));
    changes.update(from, () => (shown.length ? code(shown) : "They are the same."));
  };
  await compare(String(first));
  const others = field("Compared with", "from", {
    value: String(first),
    choices: all
      .filter((other) => other.version !== version)
      .map((other) => [String(other.version), `Version ${other.version}`]),
    onchange: (/** @type {{target: HTMLSelectElement}} */ event) => compare(event.target.value),
  });
  ask(`Changes in version ${version}`, "Done", async () => {}, others, changes.element);
}

/** @param {Schemas["Function"]} recorded @param {Schemas["Version"][]} all @param {(change: object) => Promise<void>} change */
export const versionList = (recorded, all, change) =>
  all.map(({ version, origin, candidate, program, run_id: run, created_at: made }) => {
    const isPinned = recorded.pinned && version === recorded.version;
    const choices = [
      button("Read", () => ask(`Version ${version}`, "Done", async () => {}, programInWords(program)), "small"),
      button(isPinned ? "Unpin" : "Pin", () => change({ pin: isPinned ? null : version }), "small"),
      version > 1 &&
        button(
          "Changes",
          () => showChanges(recorded.id, version, candidate ? recorded.version : version - 1, all),
          "small",
        ),
      version !== recorded.latest_version &&
        button(candidate ? "Use" : "Restore", () => change({ restore: version }), "small"),
    ];
    const about = h(
      "span",
      {},
      h("strong", {}, version),
      " ",
      run ? h("a", { href: `#/runs/${run}` }, origin) : origin,
      " ",
      quiet(when(made)),
      " ",
      version === recorded.version && badge("active", "in use"),
    );
    const row = h("div", { class: "row spread" }, about, h("div", { class: "row" }, choices));
    return [row, candidate && h("p", { class: "callout warn" }, `A candidate: ${candidate}.`)];
  });
