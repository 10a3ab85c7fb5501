// Getting a field ready for text, and reading back what it holds.

const SET_DIRECTLY = setOf("date time month week datetime-local range color");

/** The field that the element is, labels or wraps. @param {Element} element @returns {HTMLElement} */
function fieldOf(element) {
  const takesText = (/** @type {Element} */ field) =>
    isTextField(field) || (field instanceof HTMLInputElement && SET_DIRECTLY.has(field.type)) || (field instanceof HTMLElement && field.isContentEditable);
  const own = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  const inside = takesText(own) ? [own] : queryDeep("input, textarea, [contenteditable]", own).filter((field) => takesText(field) && surfaceOf(field));
  if (inside.length === 1) return /** @type {HTMLElement} */ (inside[0]);
  const instead = own.matches("select, [role=combobox], [role=listbox]") ? "; use select" : checkedState(own) === undefined ? "" : "; use check";
  throw new Refusal("not_editable", `${inWords(element)} takes no text${instead}`);
}

/** The field being filled. It is read back from here, because filling it may change what its ref means. */
const filling = { fields: /** @type {HTMLElement[]} */ ([]), place: /** @type {Element[]} */ ([]), before: "" };

/** Narrow fields side by side, which are a code's boxes only if there is one for each character. @param {HTMLElement} field @param {number} length */
function unmarkedBoxes(field, length) {
  const isBox = (/** @type {HTMLElement} */ box) => box.matches("[size='1']:not([maxlength])") && rectOf(box).top === rectOf(field).top && rectOf(box).width < 70;
  const groups = length >= 4 && isBox(field) ? ancestorsOf(field).slice(0, 3).map((group) => [...group.querySelectorAll("input")]) : [];
  return groups.find((group) => group.length === length && group[0] === field && group.every(isBox));
}

/** The one-character boxes of a code, from this one on. @param {HTMLElement} field @returns {HTMLElement[]} */
function codeBoxes(field) {
  const isBox = (/** @type {HTMLElement} */ box) => box.getAttribute("maxlength") === "1";
  if (!isBox(field)) return [field];
  const groups = ancestorsOf(field).slice(0, 4).map((group) => [...group.querySelectorAll("input")].filter(isTextField));
  const isCode = (/** @type {HTMLElement[]} */ group) => group.length >= 3 && group.length <= 12 && group.every(isBox);
  const boxes = /** @type {HTMLElement[]} */ (groups.findLast(isCode) ?? groups.map((group) => group.filter(isBox)).findLast(isCode) ?? [field]);
  return boxes.slice(boxes.indexOf(field));
}

/** @param {HTMLElement} field */
function focusAndSelect(field) {
  giveFocus(field);
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.select();
  else getSelection()?.selectAllChildren(field);
  const focused = focusedElement();
  if (!focused || !(isWithin(focused, field) || (field.isContentEditable && isWithin(field, focused)))) {
    throw new Refusal("not_focusable", `${inWords(field)} does not take the focus`, true);
  }
}

/** @param {{ref: string}} options */
function inspectField({ ref }) {
  const { element } = operable(ref, true);
  if (roleOf(element) === "slider" && !(element instanceof HTMLInputElement)) return { kind: "slider", ref, origin: self.origin };
  const field = fieldOf(element);
  if (isDisabled(field)) throw new Refusal("disabled", `${inWords(field)} is disabled`, true);
  if (isReadOnly(field)) throw new Refusal("read_only", `${inWords(field)} is read-only; if it opens a picker, click it and choose there`);
  const direct = field instanceof HTMLInputElement && SET_DIRECTLY.has(field.type);
  const kind = direct ? "direct" : field.isContentEditable ? "editor" : field instanceof HTMLTextAreaElement ? "lines" : "line";
  return { kind, ref: field === element ? ref : describe(field).ref, origin: self.origin };
}

/** Focuses the field with its contents selected. @param {{ref: string, length: number}} options */
function beginFill({ ref, length }) {
  const field = fieldOf(elementOf(ref));
  filling.fields = unmarkedBoxes(field, length) ?? codeBoxes(field);
  filling.before = rawValue(field) ?? "";
  filling.place = ancestorsOf(field).slice(0, 4);
  if (altered?.field === field) altered = null;
  for (const box of filling.fields) bridge.edited.add(box);
  focusAndSelect(field);
  guardWith(() => {
    // The page had its turn when the field took the focus, and may have changed the field's looks but not its place.
    if (!field.isConnected || !isWithin(focusedElement() ?? document.body, field.isContentEditable ? document.documentElement : field)) {
      throw new Refusal("not_focusable", `${inWords(field)} lost the focus before anything was typed`);
    }
  });
  return { empty: !filling.before, boxes: filling.fields.length };
}

/** @param {{index: number}} options */
const focusBox = ({ index }) => focusAndSelect(filling.fields[index]);

/** Dates, colours and ranges take keys in an order that depends on the locale, so their value is set. @param {{value: string}} options */
function setValue({ value }) {
  const field = /** @type {HTMLInputElement} */ (filling.fields[0]);
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = field.type === "datetime-local" ? value.trim().replace(" ", "T") : value.trim().replace(/^(\d:\d\d)/, "0$1");
  const taken = field.type === "range" ? Number(trial.value) === Number(value) : field.type === "color" ? trial.value === value.trim().toLowerCase() : trial.value || !value;
  if (!taken) {
    const formats = { date: "2026-03-31", time: "14:30", month: "2026-03", week: "2026-W14", "datetime-local": "2026-03-31T14:30", color: "#ff8800" };
    const like = Object.entries(formats).find(([type]) => type === field.type)?.[1];
    const wanted = like ? `a value like ${like}` : `a number from ${field.min || 0} to ${field.max || 100} in steps of ${field.step || 1}`;
    throw new Refusal("invalid_value", `${inWords(field)} takes ${wanted}`);
  }
  field.value = trial.value;
  announceChange(field);
  return trial.value;
}

/** @param {Element} field */
function announceChange(field) {
  bridge.tellHook("input");
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
  forget();
}

/**
 * Types a secret from inside the document whose origin was checked. Key events would go wherever the focus is,
 * and another site's frame can take the focus at any moment.
 * @param {{text: string, origin: string}} options
 */
async function typeSecret({ text, origin }) {
  if (self.origin !== origin) throw new Refusal("page_changed", "the page changed before the secret was typed");
  bridge.guard = null;
  const boxes = filling.fields;
  for (const box of boxes) concealed.add(box);
  secretFields.push(...boxes.map((box) => new WeakRef(box)));
  for (const [index, character] of [...text].entries()) {
    const box = boxes[Math.min(index, boxes.length - 1)];
    if (index < boxes.length) focusAndSelect(box);
    if (!isWithin(focusedElement() ?? document.body, box)) return;
    const key = { key: character, bubbles: true, composed: true, cancelable: true };
    if (box.dispatchEvent(new KeyboardEvent("keydown", key)) && isWithin(focusedElement() ?? document.body, box)) {
      document.execCommand("insertText", false, character);
    }
    box.dispatchEvent(new KeyboardEvent("keyup", key));
    forget();
    if (boxes.length > 1) await nextTask();
  }
}

/** What the field holds now, or the field that a re-render put in its place; null if there is none. */
function filledValue() {
  if (filling.fields.length === 1) watchLeaving(filling.fields[0]);
  const values = filling.fields.map((field) => {
    if (field.isConnected) return rawValue(field) ?? field.innerText;
    const alike = (/** @type {Element} */ other) => ["id", "name", "placeholder"].every((key) => other.getAttribute(key) === field.getAttribute(key));
    const successors = [...(filling.place.find((parent) => parent.isConnected)?.querySelectorAll(field.localName) ?? [])].filter(alike);
    if (successors.length !== 1) return null;
    bridge.edited.add(successors[0]);
    return rawValue(successors[0]);
  });
  return values.includes(null) ? null : { value: values.join(""), concealed: filling.fields.some(isConcealed) };
}

/** @param {{ref: string}} options */
function takeFocus({ ref }) {
  const { element } = operable(ref, true);
  if (element instanceof HTMLElement || element instanceof SVGElement) giveFocus(element);
  if (!isWithin(focusedElement() ?? document.body, element)) throw new Refusal("not_focusable", `${inWords(element)} does not take the focus`);
}

/** @param {{ref: string}} options @returns {number | null} */
const sliderValue = ({ ref }) => {
  const value = entries.get(ref)?.node.deref()?.ariaValueNow;
  return value ? Number(value) : null;
};
