// The runs that wait for a person, shown above every page and counted in the tab's title.

import { get } from "./api.js";
import { fill, h, nameTab, region } from "./dom.js";

const NEEDS = { approval: "needs approval", question: "has a question", paused: "is paused" };
const LISTED = 3;
const banner = region();

/** @param {Run[]} runs */
function show(runs) {
  // A tool's result comes from a program.
  const waiting = runs.flatMap(({ id, task, waiting_for: need }) =>
    need && need.type !== "tool" ? [{ id, task, need: NEEDS[need.type] }] : [],
  );
  nameTab({ waiting: waiting.length });
  const others = waiting.filter(({ id }) => !location.hash.startsWith(`#/runs/${id}`));
  banner.update(others, () => [
    others.slice(0, LISTED).map(({ id, task, need }) => h("a", { href: `#/runs/${id}` }, `A run ${need}: ${task}`)),
    others.length > LISTED && h("a", { href: "#/runs?status=waiting" }, `${others.length - LISTED} more are waiting`),
  ]);
}

/** It goes on in a hidden tab, whose title is then all that shows. @param {AbortSignal} signal */
export async function watchWaiting(signal) {
  fill(/** @type {HTMLElement} */ (document.getElementById("waiting")), banner.element);
  while (!signal.aborted) {
    const page = await get("/runs?status=waiting&limit=100").catch(() => null);
    if (page && !signal.aborted) show(page.items);
    await new Promise((resolve) => setTimeout(resolve, 3000));
  }
}

export const forgetWaiting = () => show([]);
