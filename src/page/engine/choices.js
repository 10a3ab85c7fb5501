// Changing a select, a list box, a checkbox or a file input, and reading it back.

/** The control being changed. It is read back from here, because changing it may change what its ref means. */
const choosing = {
  control: /** @type {Element} */ (document.documentElement),
  option: /** @type {Element | null} */ (null),
  shownBefore: /** @type {Set<Element>} */ (new Set()),
  /** The labels that the control showed as chosen at first. */
  chosenBefore: /** @type {string[]} */ ([]),
  /** Whether the list said that it takes several choices. */
  several: false,
  /** The value that the list is being scrolled through for. @type {string | undefined} */
  searched: undefined,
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
  Object.assign(choosing, { control, successor, option: null, labels: [], several: false, searched: undefined });
}

const currentControl = () => (choosing.control.isConnected ? choosing.control : choosing.successor());

/** @param {Element} element */
const controlOf = (element) => (element instanceof HTMLLabelElement ? (element.control ?? element) : element);

/** @param {{ref: string}} options */
function beginSelect({ ref }) {
  const control = controlOf(operable(ref, true).element);
  const native = control instanceof HTMLSelectElement;
  if (!native && !control.matches("[role=combobox], [role=listbox], [aria-haspopup], [aria-expanded], input") && !hasHandler(control)) {
    throw new Refusal("not_selectable", `${inWords(control)} is not a select, combobox or list box`);
  }
  const isOpen = roleOf(control) === "listbox" || control.ariaExpanded === "true";
  beginChoosing(control);
  // A plain list item is taken for an option only if it appears from now on.
  const isMarked = (/** @type {Element} */ option) => option.matches(`${DECLARED_OPTIONS}, [aria-selected]`);
  choosing.shownBefore = new Set(native ? [] : shownOptions().filter((option) => !isOpen || !isMarked(option)));
  choosing.chosenBefore = chosenIn(control);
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

/** The label of `value`, if the control already holds it. A tag picker would drop it, or not offer it. @param {{value: string}} options */
function alreadyChosen({ value }) {
  const select = backingSelect(choosing.control);
  const option = select && optionFor([...select.options], value);
  return select ? (option?.selected ? optionLabel(option) : null) : (chosenIn(choosing.control).find((label) => label === squeeze(value)) ?? null);
}

/** Whether the control now shows the choice; null if it has left the page. @param {{labels: string[]}} options */
function showsChoice({ labels }) {
  const [control, option] = [currentControl(), choosing.option];
  if (!control || (control !== choosing.control && roleOf(control) === "listbox")) return null;
  if (control instanceof HTMLSelectElement) return { holds: rawValue(control) === labels.join(", "), shown: rawValue(control) };
  const [chosen, select] = [chosenIn(control), backingSelect(control)];
  if (select?.length || labels.every((label) => chosen.includes(label))) {
    const kept = chosen.filter((label) => select?.multiple || (choosing.chosenBefore.includes(label) && (!option || choosing.several || choosing.labels.includes(label))));
    // A drawn option may say more than the native one that it stands for.
    const isHeld = (/** @type {string} */ label) => chosen.includes(label) || (!optionFor([...(select?.options ?? [])], label) && chosen.some((held) => holdsWords(label, held, true)));
    return { holds: labels.every(isHeld), shown: chosen.join(", "), kept: kept.filter((label) => !labels.includes(label)) };
  }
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
