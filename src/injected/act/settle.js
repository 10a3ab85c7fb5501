// Knowing when a document has finished reacting to an action.

import { bridge } from "../dom/bridge.js";
import { changes } from "../dom/changes.js";
import { nextFrame, nextTask } from "../dom/timing.js";
import { ancestorsOf } from "../dom/tree.js";
import { entries } from "../refs/entries.js";
import { watchForms, whyFormWasStopped } from "./validation.js";

/** Nodes that change all the time by themselves. @type {WeakSet<Node>} */
const restless = new WeakSet();
const activity = { changes: 0, recent: /** @type {Node[]} */ ([]), running: /** @type {Set<Animation>} */ (new Set()) };
const mutations = new MutationObserver(countChanges);

/** @param {MutationRecord[]} records */
function countChanges(records) {
  for (const { target } of records) {
    if (restless.has(target)) continue;
    activity.changes++;
    if (activity.recent.length < 200) activity.recent.push(target);
  }
}

/** Starts watching, just before an action. @param {{ref?: string, input: boolean}} options */
export function watch({ ref, input }) {
  if (input) bridge.lastAction = performance.now();
  mutations.disconnect();
  Object.assign(activity, { changes: 0, recent: [], running: new Set(document.getAnimations()) });
  bridge.timers = bridge.laterTimers = 0;
  bridge.guard = null;
  bridge.tellHook("watch");
  changes.isActing = true;
  bridge.hasCopied = false;
  const target = ref ? entries.get(ref)?.node.deref() : undefined;
  const roots = [
    ...new Set([document, ...(target ? [target, ...ancestorsOf(target)].map((inner) => inner.getRootNode()) : [])]),
  ];
  observeChanges(roots);
  watchForms(roots);
}

for (const type of ["copy", "cut"]) addEventListener(type, (event) => (bridge.hasCopied ||= event.isTrusted), true);

/** @param {Node[]} roots */
function observeChanges(roots) {
  for (const root of roots) {
    mutations.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }
  // What an ambient timer changed is dropped before it is counted.
  bridge.onAmbient = () => void mutations.takeRecords();
}

/** Whether an animation that the action started, and that will end, is still going. */
const isAnimating = () =>
  document.getAnimations().some((animation) => {
    const { endTime = Infinity } = animation.effect?.getComputedTiming() ?? {};
    if (activity.running.has(animation) || animation.playState !== "running" || Number(endTime) > 1000) return false;
    // A change of colour or shadow alters nothing that is observed.
    return (
      !(animation instanceof CSSTransition) ||
      !/color|shadow|background|outline|border|fill|stroke|filter/.test(animation.transitionProperty)
    );
  });

/** Resolves once nothing that the action started is pending, or after `limit` ms. @param {{limit: number, brief: boolean}} options */
export async function quiet({ limit, brief }) {
  const deadline = performance.now() + limit;
  if (!bridge.onAmbient) observeChanges([document]);
  for (let seen = -1; seen !== activity.changes || bridge.timers > 0 || isAnimating();) {
    if (performance.now() > deadline) {
      for (const node of activity.recent) restless.add(node);
      break;
    }
    const first = seen < 0;
    [seen, activity.recent] = [activity.changes, []];
    if (!brief || !first) await nextFrame();
    await nextTask();
  }
  changes.isActing = false;
  return { changed: activity.changes > 0, copied: bridge.hasCopied, invalid: whyFormWasStopped() };
}

/** How long a page that watches its fields with a repeating timer may take to notice an entry and save it. */
const AUTOSAVE_MS = 2500;

/**
 * The ms until the last timer has run that an input set for up to `longest` ms ahead.
 * @param {{longest: number, unsent: boolean}} options `unsent` says that the input was an entry, and no write has followed.
 */
export function putOffFor({ longest, unsent }) {
  const now = performance.now();
  const timers = [...bridge.putOff.values()].filter(({ delay }) => delay <= longest);
  const isWatched = unsent && now < bridge.lastTick + AUTOSAVE_MS;
  const autosave = isWatched ? Math.max(bridge.lastAction, bridge.lastInput) + AUTOSAVE_MS - now : 0;
  return Math.ceil(Math.max(0, autosave, ...timers.map(({ due }) => Math.max(1, due - now))));
}
