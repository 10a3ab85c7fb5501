// The one way out of the sandbox: a call that the service answers before anything else runs.

/** @type {{callHost: (message: string) => string, parseUrl: (url: string, base: string) => string}} */
export const native = /** @type {any} */ (globalThis).native;
delete (/** @type {any} */ (globalThis).native);

export const state = {
  /** The line of the step that is being carried out. */
  line: 0,
  /** Set by `output`. It is sent again now and then, so that rows which are added to it outlast a time limit. */
  output: /** @type {{value: unknown, sentAt: number} | undefined} */ (undefined),
  /** What was found since the last action or pause, by its locator. @type {Map<string, {found: any, until: number, version: string}>} */
  lookups: new Map(),
  counts: { actions: 0, writes: 0 },
  /** A failure that the step has not waited for. @type {Error | undefined} */
  unheard: undefined,
};

/** The line of the step's own code that led here. @param {unknown} error */
export const lineOf = (error) =>
  Number(/\bstep:(\d+)/.exec(error instanceof Error ? (error.stack ?? "") : "")?.[1] ?? state.line);

/** @param {string} op @param {object} [fields] @returns {any} */
export function host(op, fields) {
  if (op === "act" || op === "sleep") state.lookups.clear();
  const { value, error } = JSON.parse(native.callHost(JSON.stringify({ op, line: state.line, ...fields })));
  if (error) throw Object.assign(new Error(error.message), { code: error.code });
  return value;
}

/** @param {number} [olderThan] */
export function sendOutput(olderThan = -1) {
  const { output } = state;
  if (!output || Date.now() - output.sentAt <= olderThan) return;
  host("output", { value: output.value ?? null });
  output.sentAt = Date.now();
}

/** @extends {Promise<any>} */
class Failure extends Promise {
  /** @param {any[]} handlers @returns {Promise<any>} */
  then(...handlers) {
    state.unheard = undefined;
    return super.then(...handlers);
  }
}

/** Does `work` at once. If it fails and the step has left out its `await`, the next call fails in its place. @template T @param {() => T} work @returns {Promise<T>} */
export function promised(work) {
  if (state.unheard) throw state.unheard;
  state.line = lineOf(new Error());
  try {
    return Promise.resolve(work());
  } catch (error) {
    state.unheard = /** @type {Error} */ (error);
    return Failure.reject(error);
  }
}

/** Looks again until there is something, for up to `ms`. @template T @param {() => T} look @param {number} ms */
export function patiently(look, ms) {
  for (let [until, pause] = [Date.now() + Math.min(ms, 20_000), 20]; ; pause = Math.min(pause * 2, 200)) {
    const found = look();
    if (found || Date.now() > until) return found;
    host("sleep", { ms: pause });
  }
}

/** Style can change with no signal, so what was found is used again for only this long, or ten times its search. */
const LOOKUP_MS = 500;

/** Spares a loop over `nth` a search of the page for each element. @template T @param {string} key @param {() => T} find @returns {T} */
export function whileUnchanged(key, find) {
  const [known, version] = [state.lookups.get(key), String(host("version"))];
  if (known?.version === version && Date.now() < known.until) return known.found;
  const [started, found] = [Date.now(), find()];
  if (state.lookups.size > 8) state.lookups.clear();
  state.lookups.set(key, { found, version, until: Date.now() + Math.max(LOOKUP_MS, (Date.now() - started) * 10) });
  return found;
}
