// Many fields correct or erase what was typed only when they are left, which happens in some later action.

/** A field that changed its value after it was read back. @type {{field: Element, message: string} | null} */
let altered = null;

/** @param {string} text */
const isNumber = (text) => /^-?\d+(\.\d+)?$/.test(text);

/** @param {string} typed */
const timesWritten = (typed) => document.documentElement.textContent.split(typed).length;

/** Whether `now` is another value than `typed`, and not the same one in another form. @param {HTMLElement} field @param {string} typed @param {string} now */
function isChanged(field, typed, now) {
  if (isNumber(typed)) return isNumber(now) && Number(now) !== Number(typed) && now.replace(".", "") !== typed;
  if (/^\d{1,4}([-./])\d\d?\1(\d\d?|\d{4})$/.test(typed)) {
    const [wanted, kept] = [typed, now].map((date) => date.match(/\d+/g)?.map((part) => Number(part) % 100) ?? []);
    // The month may now be a word.
    return kept.length > 1 && wanted.filter((part) => !kept.includes(part)).length > (kept.length === 2 ? 1 : 0);
  }
  return isCombobox(field) && now === filling.before && !now.toLowerCase().includes(typed.toLowerCase());
}

/** @param {HTMLElement} field */
function watchLeaving(field) {
  const [typed, done] = [rawValue(field)?.trim() ?? "", new AbortController()];
  if (!typed || isConcealed(field) || focusedElement() !== field) return;
  const listening = { capture: true, signal: done.signal };
  const isLayerOver = (/** @type {Element} */ layer) => /absolute|fixed/.test(positionOf(layer)) && !isWithin(field, layer);
  /** @type {string | undefined} */
  let onLeaving;
  const note = () => void (onLeaving ??= rawValue(field)?.trim());
  for (const type of ["change", "blur"]) addEventListener(type, note, listening);
  const writtenBefore = timesWritten(typed);
  const compare = () => {
    forget();
    const now = rawValue(field) ?? "";
    // Text that is gone from its field may have become a tag or a list's item.
    const isLost = () => (now.trim() ? isChanged(field, typed, now) : timesWritten(typed) <= writtenBefore);
    if (done.signal.aborted || onLeaving !== typed || !isVisible(field) || !isLost()) return;
    const [was, is] = [typed, now].map((text) => (isNumber(text) ? text : JSON.stringify(clip(text, 80))));
    altered = { field, message: `${inWords(field)} changed ${was} to ${is} when it was left, so this action was stopped; repeat it to go on with ${is}` };
    done.abort();
  };
  // Enter, Escape, a click, a suggestion, a picker's day and a number's stepper are all meant to change the field.
  addEventListener("keydown", (event) => /^(Enter|Escape)$/.test(event.key) && done.abort(), listening);
  addEventListener("click", (event) => event.composedPath().includes(field) || done.abort(), listening);
  addEventListener("pointerdown", (event) => {
    const path = event.composedPath().filter((node) => node instanceof Element);
    const sends = path.some((node) => node.matches("[type=submit], form button:not([type])"));
    const suggests = (/** @type {Element} */ node) => /^(option|listitem)$/.test(roleOf(node)) && !isWithin(field, node);
    if (!sends && path.some((node) => suggests(node) || removes(node) || isLayerOver(node))) done.abort();
    else if (!isNumber(typed) && !path.includes(field)) note();
  }, listening);
  addEventListener("focusout", () => {
    compare();
    // Some fields take a frame or two, but what follows input elsewhere is that input's doing.
    const finish = () => (compare(), done.abort());
    for (const type of ["keydown", "input"]) addEventListener(type, finish, listening);
    setTimeout(finish, 150);
  }, { once: true, signal: done.signal });
}

/** Stops, once, whatever would go on as if the value had been kept. */
function refuseIfAltered() {
  const message = altered?.message;
  altered = null;
  if (message) throw new Refusal("value_not_set", message);
}
