// Many fields correct or erase what was typed only when they are left, which happens in some later action.

/** A field that changed its value after it was read back. @type {{field: Element, message: string} | null} */
let altered = null;

/** @param {string} text */
const isNumber = (text) => /^-?\d+(\.\d+)?$/.test(text);

/** Whether `now` is another value than `typed`, and not the same one in another form. @param {HTMLElement} field @param {string} typed @param {string} now */
function isLost(field, typed, now) {
  if (!now.trim()) {
    // A tag field turns the text into a chip.
    return !ancestorsOf(field).slice(0, 3).some((outer) => rectOf(outer).height < 120 && holdsWords(visibleText(outer, 2000), typed, true));
  }
  if (isNumber(typed)) return isNumber(now) && Number(now) !== Number(typed) && now.replace(".", "") !== typed;
  if (/^\d{1,4}([-./])\d\d?\1(\d\d?|\d{4})$/.test(typed)) {
    const [wanted, kept] = [typed, now].map((date) => date.match(/\d+/g)?.map((part) => Number(part) % 100) ?? []);
    // The month may now be a word.
    return kept.length > 1 && wanted.filter((part) => !kept.includes(part)).length > (kept.length === 2 ? 1 : 0);
  }
  return isCombobox(field) && !now.toLowerCase().includes(typed.toLowerCase());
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
  // Enter, a suggestion, a picker's day and a number's stepper are all meant to change the field.
  addEventListener("keydown", (event) => event.key === "Enter" && done.abort(), listening);
  addEventListener("pointerdown", (event) => {
    const path = event.composedPath().filter((node) => node instanceof Element);
    const sends = path.some((node) => node.matches("[type=submit], form button:not([type])"));
    if (path.some((node) => roleOf(node) === "option" || removes(node)) || (!sends && path.some(isLayerOver))) done.abort();
    else if (!isNumber(typed) && !path.includes(field)) note();
  }, listening);
  const compare = () => {
    forget();
    const now = rawValue(field) ?? "";
    if (done.signal.aborted || onLeaving !== typed || !isVisible(field) || !isLost(field, typed, now)) return;
    const [was, is] = [typed, now].map((text) => (isNumber(text) ? text : JSON.stringify(clip(text, 80))));
    altered = { field, message: `${inWords(field)} changed ${was} to ${is} when it was left, so this action was stopped; repeat it to go on with ${is}` };
    done.abort();
  };
  addEventListener("focusout", () => {
    compare();
    // Some fields take a frame or two. By then a click may have sent the form, and emptied it for that reason.
    addEventListener("click", () => done.abort(), listening);
    setTimeout(() => (compare(), done.abort()), 150);
  }, { once: true, signal: done.signal });
}

/** Stops, once, whatever would go on as if the value had been kept. */
function refuseIfAltered() {
  const message = altered?.message;
  altered = null;
  if (message) throw new Refusal("value_not_set", message);
}
