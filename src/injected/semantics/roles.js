// Roles, in the words of Chromium's accessibility tree.

import { bridge } from "../dom/bridge.js";
import { perNode } from "../dom/cache.js";
import { attributeOf, attributesOf, cursorOf, isRoot, tagOf } from "../dom/properties.js";
import { parentOf } from "../dom/tree.js";
import { setOf, squeeze } from "../pure/text.js";

/** @param {Element} element */
export const isCombobox = (element) => attributeOf(element, "role") === "combobox";

export const OPERABLE_ROLES = setOf(
  "button link textbox searchbox checkbox radio switch combobox listbox option slider spinbutton tab treeitem " +
    "menuitem menuitemcheckbox menuitemradio date time color canvas",
);
export const OTHER_ROLES = setOf(
  "alert alertdialog application article banner cell columnheader complementary contentinfo dialog document feed figure " +
    "form grid gridcell group heading image img list listitem log main marquee menu menubar navigation note progressbar " +
    "radiogroup region row rowgroup rowheader search separator status table tablist tabpanel timer toolbar tooltip tree treegrid",
);
/** @type {Record<string, string | undefined>} */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  file: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  color: "color",
  date: "date",
  month: "date",
  week: "date",
  "datetime-local": "date",
  time: "time",
};
const TAG_ROLES = new Map(
  Object.entries({
    button: "button",
    summary: "button",
    textarea: "textbox",
    option: "option",
    canvas: "canvas",
    img: "image",
    dialog: "dialog",
    tr: "row",
    td: "cell",
    th: "columnheader",
    li: "listitem",
    article: "article",
    progress: "progressbar",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
  }),
);
const TEXT_TYPES = setOf("text search email url tel password number");

/** @param {Element} element @returns {element is HTMLInputElement} */
export const isTextField = (element) =>
  element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && TEXT_TYPES.has(element.type));

/** Whether the element is the outermost one of a rich-text editor. @param {Element} element */
export const isEditor = (element) =>
  element instanceof HTMLElement &&
  element.isContentEditable &&
  element !== document.documentElement &&
  (element === document.body || !element.parentElement?.isContentEditable);

/** @param {Element} element @returns {string} */
function nativeRole(element) {
  if (element instanceof HTMLInputElement) {
    if (element.type === "hidden") return "";
    return element.list && isTextField(element) ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
  }
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  const tag = tagOf(element);
  if (tag === "a" || tag === "area") return element.hasAttribute("href") ? "link" : "";
  return TAG_ROLES.get(tag) ?? (isEditor(element) ? "textbox" : "");
}

/** Empty for a plain container. @type {(element: Element) => string} */
export const roleOf = perNode((element) => {
  const declared = attributeOf(element, "role");
  if (!declared) return nativeRole(element);
  const words = squeeze(declared).toLowerCase().split(" ");
  const known = words.find((word) => OPERABLE_ROLES.has(word) || OTHER_ROLES.has(word));
  if (known) return known === "img" ? "image" : known;
  const native = nativeRole(element);
  return OPERABLE_ROLES.has(native) || !words.some((word) => word === "none" || word === "presentation") ? native : "";
});

/** A framework listens for every event where it is mounted, which says nothing of that element. @param {Element} element */
export const hearsEverything = (element) =>
  bridge.hovers.has(element) && bridge.drops.has(element) && bridge.scrolls.has(element);

/** @param {Element} element */
export const hasHandler = (element) =>
  (bridge.presses.has(element) && !hearsEverything(element)) ||
  attributesOf(element).some((name) => name === "onclick" || name === "onmousedown" || name === "ondblclick");

/** Whether a plain element shows any sign of reacting to the pointer. */
export const looksClickable = perNode((element) => {
  if (isRoot(element)) return false;
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (hasHandler(element) || attributeOf(element, "draggable") === "true") return true;
  if (Number(attributeOf(element, "tabindex") ?? -1) >= 0 && !element.firstElementChild) return true;
  if (!/pointer|grab|move|resize/.test(cursorOf(element))) return false;
  const parent = parentOf(element);
  return !parent || cursorOf(parent) !== cursorOf(element);
});
