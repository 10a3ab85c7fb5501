// Selects, list boxes, checkboxes and file inputs.

/** The control being changed. It is read back from here, because changing it may change what its ref means. */
const choosing = {
  control: /** @type {Element} */ (document.documentElement),
  option: /** @type {Element | null} */ (null),
  shownBefore: /** @type {Set<Element>} */ (new Set()),
  /** The labels that the list offered. */
  labels: /** @type {string[]} */ ([]),
  /** Finds the control again after a re-render. @type {() => Element | undefined} */
  successor: () => undefined,
};

/** @param {Element} control */
function beginChoosing(control) {
  const meaningNow = (/** @type {Element} */ element) => meaningOf(element, roleOf(element), nameOf(element, roleOf(element)));
  const [place, meaning] = [ancestorsOf(control), meaningNow(control)];
  const successor = () => {
    const others = [...(place.find((parent) => parent.isConnected)?.querySelectorAll(CSS.escape(control.localName)) ?? [])].slice(0, 200);
    const same = others.filter((other) => other.id === control.id && other.getAttribute("name") === control.getAttribute("name") && !changeOfMeaning(meaning, meaningNow(other)));
    return same.length === 1 ? same[0] : undefined;
  };
  Object.assign(choosing, { control, successor, option: null, labels: [] });
}

const currentControl = () => (choosing.control.isConnected ? choosing.control : choosing.successor());

/** @param {Element} element */
const controlOf = (element) => (element instanceof HTMLLabelElement ? (element.control ?? element) : element);

/** @param {Element} option */
const optionLabel = (option) => (option instanceof HTMLOptionElement ? squeeze(option.label) : nameOf(option, "option"));

/** The one option with this label or value. @template {Element} T @param {T[]} options @param {string} wanted @returns {T | undefined} */
function optionFor(options, wanted) {
  const text = squeeze(wanted);
  const tiers = [
    options.filter((option) => optionLabel(option) === text),
    options.filter((option) => (option.getAttribute("value") ?? option.getAttribute("data-value")) === wanted),
    options.filter((option) => optionLabel(option).toLowerCase() === text.toLowerCase()),
  ];
  const found = tiers.find((tier) => tier.length);
  const values = new Set(found?.map((option) => option.getAttribute("value")));
  if (values.size > 1) throw new Refusal("ambiguous_option", `several options are labelled ${JSON.stringify(text)}; choose by value: ${[...values].join(", ")}`);
  return found?.[0];
}

/** @param {string} wanted @param {string[]} labels */
function noSuchOption(wanted, labels) {
  const close = labels.filter((label) => label.toLowerCase().includes(wanted.toLowerCase()));
  const listed = [...new Set([...close, ...labels])].slice(0, 40).map((label) => JSON.stringify(clip(label, 60)));
  const more = labels.length > listed.length ? ` and ${labels.length - listed.length} more` : "";
  const message = listed.length ? `the options are ${listed.join(", ")}${more}` : "no options appeared";
  return new Refusal("no_such_option", `there is no option ${JSON.stringify(wanted)}; ${message}`, true);
}

const shownOptions = (/** @type {Element | Document} */ root = document) =>
  queryDeep("[role=option], [role=menuitem], [role=menuitemradio], [role=listbox] > li, option", root).filter((option) => !option.closest("select") && isVisible(option));

/** @param {{ref: string}} options */
function beginSelect({ ref }) {
  const control = controlOf(operable(ref, true).element);
  const native = control instanceof HTMLSelectElement;
  if (!native && !control.matches("[role=combobox], [role=listbox], [aria-haspopup], [aria-expanded], input") && !hasHandler(control)) {
    throw new Refusal("not_selectable", `${inWords(control)} is not a select, combobox or list box`);
  }
  const isOpen = roleOf(control) === "listbox" || control.ariaExpanded === "true";
  beginChoosing(control);
  choosing.shownBefore = new Set(native || isOpen ? [] : shownOptions());
  const multiple = control.matches("select[multiple], [aria-multiselectable=true]");
  return { native, multiple, typable: isTextField(control) && !isReadOnly(control) };
}

/** @param {{ref: string, values: string[]}} options @returns {string[]} The labels chosen. */
function selectNative({ ref, values }) {
  const select = /** @type {HTMLSelectElement} */ (controlOf(elementOf(ref)));
  const options = [...select.options];
  if (values.length !== 1 && !select.multiple) throw new Refusal("invalid_value", `${inWords(select)} takes exactly one option`);
  const chosen = values.map((value) => {
    const option = optionFor(options, value);
    if (!option) throw noSuchOption(value, options.map(optionLabel));
    if (option.matches(":disabled")) throw new Refusal("disabled", `the option ${JSON.stringify(value)} is disabled`);
    return option;
  });
  giveFocus(select);
  if (select.multiple) for (const option of options) option.selected = chosen.includes(option);
  else select.selectedIndex = chosen[0].index;
  bridge.edited.add(select);
  announceChange(select);
  return options.filter((option) => chosen.includes(option)).map(optionLabel);
}

/** The options that belong to the control and are showing. */
function offeredOptions() {
  const { control, shownBefore } = choosing;
  const lists = [control, ...referencedBy(control, "aria-controls"), ...referencedBy(control, "aria-owns")];
  const own = lists.flatMap((list) => shownOptions(list));
  return own.length || control.ariaExpanded === "false" ? [...new Set(own)] : shownOptions().filter((option) => !shownBefore.has(option));
}

const isListOpen = () => offeredOptions().length > 0;

/** Finds the option, or scrolls a long list on by a page and asks to be called again. @param {{value: string}} options */
function findOption({ value }) {
  const options = offeredOptions();
  const option = optionFor(options, value);
  if (!option) {
    const list = options[0] && ancestorsOf(options[0]).find((parent) => scrolls(parent, styleOf(parent)));
    list?.scrollBy({ top: list.clientHeight, behavior: "instant" });
    throw noSuchOption(value, options.map(optionLabel));
  }
  Object.assign(choosing, { option, labels: options.map(optionLabel) });
  const several = option.closest("[aria-multiselectable=true]") !== null;
  return { ref: describe(option).ref, label: optionLabel(option), chosen: several && option.ariaSelected === "true" };
}

/** The options of a multiple list box that are selected but not wanted. @param {{values: string[]}} options */
function unwantedOptions({ values }) {
  const options = offeredOptions();
  const wanted = values.map((value) => optionFor(options, value));
  return options.filter((option) => option.ariaSelected === "true" && !wanted.includes(option)).map((option) => describe(option).ref);
}

/** Whether the control now shows the choice; null if it has left the page. @param {{labels: string[]}} options */
function showsChoice({ labels }) {
  const [control, option] = [currentControl(), choosing.option];
  if (!control || (control !== choosing.control && roleOf(control) === "listbox")) return null;
  if (control instanceof HTMLSelectElement) return { holds: rawValue(control) === labels.join(", "), shown: rawValue(control) };
  const marked = option?.isConnected && (option.ariaSelected === "true" || option.ariaChecked === "true");
  if (roleOf(control) === "listbox") return { holds: Boolean(marked || option?.matches(".selected, .active")), shown: "" };
  // Many comboboxes show the choice beside their input, and some show only a part of its label.
  const own = squeeze(rawValue(control) ?? visibleText(control, 400));
  const around = own || isListOpen() ? [] : ancestorsOf(control).slice(0, 3).map((parent) => visibleText(parent, 400));
  if (choosing.labels.includes(own) && !labels.includes(own)) return { holds: false, shown: own };
  const shows = (/** @type {string} */ label) => [own, ...around].some((text) => holdsWords(text, label, true)) || (own.length > 1 && holdsWords(label, own, true));
  return { holds: labels.every(shows) || Boolean(marked && isVisible(/** @type {Element} */ (option))), shown: own };
}

/** @param {{ref: string, checked: boolean}} options @returns {boolean} Whether it is already as wanted. */
function beginCheck({ ref, checked }) {
  const element = controlOf(elementOf(ref));
  const inside = [...element.querySelectorAll("[type=checkbox], [type=radio], [role=checkbox], [role=switch]")];
  beginChoosing(checkedState(element) === undefined && inside.length === 1 ? inside[0] : element);
  const state = isChecked();
  if (state === undefined) throw new Refusal("not_checkable", `${inWords(element)} is not a checkbox, radio button or switch; use click`);
  if (state === true && !checked && roleOf(choosing.control) === "radio") {
    throw new Refusal("not_checkable", "a radio button cannot be unchecked; check another one of its group");
  }
  return state === checked;
}

/** Null if the control has left the page. */
function isChecked() {
  const control = currentControl();
  if (!control) return null;
  return checkedState(control) ?? (control.ariaPressed ? control.ariaPressed === "true" : undefined);
}

/** The file input that the element is or stands for; null if it has to be clicked to open one. @param {{ref: string, count: number}} options */
function fileInput({ ref, count }) {
  const element = controlOf(elementOf(ref));
  const inside = element.querySelectorAll("input[type=file]");
  const input = element.matches("input[type=file]") ? element : inside.length === 1 ? inside[0] : null;
  if (!(input instanceof HTMLInputElement)) return null;
  if (isDisabled(input)) throw new Refusal("disabled", `${inWords(input)} is disabled`);
  if (count > 1 && !input.multiple) throw new Refusal("invalid_value", `${inWords(input)} takes only one file`);
  return handleOf(input);
}
