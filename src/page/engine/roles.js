// Roles and states, in the words of Chromium's accessibility tree.

const OPERABLE_ROLES = setOf(
  "button link textbox searchbox checkbox radio switch combobox listbox option slider spinbutton tab treeitem " +
    "menuitem menuitemcheckbox menuitemradio date time color canvas",
);
const OTHER_ROLES = setOf(
  "alert alertdialog application article banner cell columnheader complementary contentinfo dialog document feed figure " +
    "form grid gridcell group heading image img list listitem log main marquee menu menubar navigation note progressbar " +
    "radiogroup region row rowgroup rowheader search separator status table tablist tabpanel timer toolbar tooltip tree treegrid",
);
/** @type {Record<string, string | undefined>} */
const INPUT_ROLES = {
  button: "button", submit: "button", reset: "button", image: "button", file: "button",
  checkbox: "checkbox", radio: "radio", range: "slider", number: "spinbutton", search: "searchbox", color: "color",
  date: "date", month: "date", week: "date", "datetime-local": "date", time: "time",
};
const TAG_ROLES = new Map(Object.entries({
  button: "button", summary: "button", textarea: "textbox", option: "option", canvas: "canvas", img: "image",
  dialog: "dialog", tr: "row", td: "cell", th: "columnheader", li: "listitem", article: "article", progress: "progressbar",
  h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading",
}));
const TEXT_TYPES = setOf("text search email url tel password number");

/** @param {Element} element @returns {element is HTMLInputElement} */
const isTextField = (element) =>
  element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && TEXT_TYPES.has(element.type));

/** Whether the element is the outermost one of a rich-text editor. */
const isEditor = memoized((element) =>
  element instanceof HTMLElement && element.isContentEditable && element !== document.documentElement &&
  (element === document.body || !element.parentElement?.isContentEditable));

/** @param {Element} element @returns {string} */
function nativeRole(element) {
  if (element instanceof HTMLInputElement) {
    if (element.type === "hidden") return "";
    return element.list && isTextField(element) ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
  }
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (element.localName === "a" || element.localName === "area") return element.hasAttribute("href") ? "link" : "";
  return TAG_ROLES.get(element.localName) ?? (isEditor(element) ? "textbox" : "");
}

/** Empty for a plain container. @type {(element: Element) => string} */
const roleOf = memoized((element) => {
  const declared = attributeOf(element, "role");
  if (!declared) return nativeRole(element);
  const words = squeeze(declared).toLowerCase().split(" ");
  const known = words.find((word) => OPERABLE_ROLES.has(word) || OTHER_ROLES.has(word));
  if (known) return known === "img" ? "image" : known;
  const native = nativeRole(element);
  return OPERABLE_ROLES.has(native) || !words.some((word) => word === "none" || word === "presentation") ? native : "";
});

const attributesOf = memoized((element) => element.getAttributeNames());

/** @param {Element} element */
const hasHandler = (element) => bridge.handlers.has(element) || attributesOf(element).some((name) => name === "onclick" || name === "onmousedown" || name === "ondblclick");

/** @param {Element} element @param {string} name */
const attributeOf = (element, name) => (attributesOf(element).includes(name) ? element.getAttribute(name) : null);

/** Whether a plain element shows any sign of reacting to the pointer. @param {Element} element */
function looksClickable(element) {
  if (isRoot(element)) return false;
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (hasHandler(element) || attributeOf(element, "draggable") === "true") return true;
  if (Number(attributeOf(element, "tabindex") ?? -1) >= 0 && !element.firstElementChild) return true;
  if (!/pointer|grab|move|resize/.test(cursorOf(element))) return false;
  const parent = parentOf(element);
  return !parent || cursorOf(parent) !== cursorOf(element);
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
function scrolls(element, style) {
  if (element === document.documentElement || element === document.scrollingElement) return false;
  const lets = (/** @type {string} */ overflow) => overflow === "auto" || overflow === "scroll";
  const overflows = (lets(style.overflowY) && element.scrollHeight > element.clientHeight + 2) ||
    (lets(style.overflowX) && element.scrollWidth > element.clientWidth + 2);
  // The body's overflow usually belongs to the viewport.
  return overflows && (element !== document.body || styleOf(document.documentElement).overflowY !== "visible");
}

/** @param {Element} element */
const isDisabled = (element) => element.matches(":disabled") || element.closest("[aria-disabled=true]") !== null;

/** @param {Element} element */
const isReadOnly = (element) =>
  element.ariaReadOnly === "true" || (element.matches("input, textarea") && element.hasAttribute("readonly"));

/** @param {Element} element @returns {boolean | "mixed" | undefined} */
function checkedState(element) {
  if (element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio")) {
    return element.indeterminate ? "mixed" : element.checked;
  }
  if (element.ariaChecked === "mixed") return "mixed";
  return element.ariaChecked || /^(checkbox|radio|switch)$/.test(roleOf(element)) ? element.ariaChecked === "true" : undefined;
}

/** Fields that were given a secret, or were password fields before a "show" button changed them. @type {WeakSet<Element>} */
const concealed = new WeakSet();

/** @param {Element} element */
function isConcealed(element) {
  if (element instanceof HTMLInputElement && element.type === "password") concealed.add(element);
  const masked = isTextField(element) && styleOf(element).getPropertyValue("-webkit-text-security") !== "none";
  return masked || concealed.has(element);
}

/** In an editor a paragraph is a line, where `innerText` would make it two. @param {HTMLElement} editor */
function editorText(editor) {
  const lines = [...editor.childNodes];
  return (lines.every((line) => line instanceof HTMLParagraphElement) ? lines.map((line) => line.innerText.replace(/\n$/, "")).join("\n") : editor.innerText).trim();
}

/** @param {Element} element @returns {string | undefined} */
function rawValue(element) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((option) => squeeze(option.label)).join(", ");
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLInputElement) {
    if (element.type === "file") return [...(element.files ?? [])].map((file) => file.name).join(", ");
    return /^(checkbox|radio|button|submit|reset|image)$/.test(element.type) ? undefined : element.value;
  }
  if (isEditor(element)) return editorText(/** @type {HTMLElement} */ (element));
  const select = backingSelect(element);
  if (select) return rawValue(select);
  const shown = /^(combobox|textbox)$/.test(roleOf(element)) ? visibleText(element, 200) : undefined;
  return element.ariaValueText ?? element.ariaValueNow ?? shown;
}

/**
 * @typedef {object} States
 * @property {string} [value]
 * @property {string} [url]
 * @property {string} [type]
 * @property {string} [placeholder]
 * @property {string} [range]
 * @property {string[]} [options]
 * @property {string[]} states
 */

/** @param {Element} element @param {string} role @returns {States} */
function statesOf(element, role) {
  const checked = checkedState(element);
  const details = element.localName === "summary" && element.parentElement;
  const expanded = details ? String(details.hasAttribute("open")) : element.ariaExpanded;
  const value = rawValue(element);
  const hidden = Boolean(value) && isConcealed(element);
  const flags = {
    checked: checked === true,
    unchecked: checked === false,
    mixed: checked === "mixed",
    selected: element instanceof HTMLOptionElement ? element.selected : element.ariaSelected === "true",
    pressed: element.ariaPressed === "true",
    expanded: expanded === "true",
    collapsed: expanded === "false",
    current: Boolean(element.ariaCurrent) && element.ariaCurrent !== "false",
    disabled: isDisabled(element),
    readonly: isReadOnly(element),
    required: element.ariaRequired === "true" || element.matches(":required"),
    invalid: element.ariaInvalid === "true" || element.matches(":user-invalid"),
    multiple: element.ariaMultiSelectable === "true" || element.matches("select[multiple], input[multiple]"),
    filled: hidden,
  };
  /** @type {States} */
  const result = { states: Object.entries(flags).flatMap(([state, holds]) => (holds ? state : [])) };
  if (value && !hidden) result.value = clip(value, 1000);
  if (role === "link") result.url = linkTarget(element);
  if (element instanceof HTMLInputElement && /^(password|file|month|week|datetime-local)$/.test(element.type)) result.type = element.type;
  if (element instanceof HTMLTextAreaElement) result.type = "textarea";
  if (role === "slider" || role === "spinbutton") {
    const [min, max] = [element.ariaValueMin ?? element.getAttribute("min"), element.ariaValueMax ?? element.getAttribute("max")];
    if (min !== null || max !== null) result.range = clip(`${min ?? ""}..${max ?? ""}`, 40);
  }
  if (role === "combobox" && element instanceof HTMLSelectElement) {
    result.options = [...element.options].filter((option) => !option.hidden).map((option) => clip(squeeze(option.label), 80)).slice(0, 1000);
  }
  if (!value) result.placeholder = clip(squeeze(element.getAttribute("placeholder")), 80) || undefined;
  return result;
}

/** @param {Element} link @returns {string | undefined} */
function linkTarget(link) {
  const written = link.getAttribute("href");
  const url = written === null || written === "#" ? undefined : URL.parse(written, link.baseURI)?.href;
  return url && /^(https?|mailto|tel):/.test(url) ? clip(url, 2000) : undefined;
}
