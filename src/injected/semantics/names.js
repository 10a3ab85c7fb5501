// Accessible names, computed as Chromium computes them but without building its tree.

import { memoized } from "../dom/cache.js";
import { attributeOf, displayOf, isPainted, tagOf } from "../dom/properties.js";
import { childrenOf, referencedBy } from "../dom/tree.js";
import { clip, setOf, squeeze } from "../pure/text.js";
import { OPERABLE_ROLES, roleOf } from "./roles.js";
import { isConcealed, rawValue } from "./states.js";
import { isDisplayed, NEVER_DRAWN } from "./visibility.js";
import { generatedText, visibleText } from "./visible_text.js";

export const NAMED_BY_CONTENT = setOf(
  "button link checkbox radio switch option tab treeitem menuitem menuitemcheckbox menuitemradio heading tooltip",
);
const NEVER_NAMED_BY_CONTENT = setOf("image scrollable list table");
export const LONGEST_NAME = 400;

/** The name that HTML itself gives the element. @param {Element} element @param {Set<Element>} seen */
function nativeName(element, seen) {
  const labels = "labels" in element ? /** @type {Iterable<Element> | null} */ (element.labels) : null;
  const labelled = squeeze([...(labels ?? [])].map((label) => textAlternative(label, seen, false)).join(" "));
  if (labelled) return labelled;
  if (element instanceof HTMLInputElement) {
    if (element.type === "image") return element.alt || element.value || element.title || "Submit";
    if (element.type === "file") return element.title || (element.multiple ? "Choose Files" : "Choose File");
    const fallback = { submit: "Submit", reset: "Reset", button: "" }[element.type];
    return fallback === undefined ? "" : element.hasAttribute("value") ? element.value : fallback;
  }
  if (element instanceof HTMLOptionElement) return element.label;
  if (element instanceof SVGElement) return element.querySelector(":scope > title")?.textContent ?? "";
  return element.matches("img, area") ? (element.getAttribute("alt") ?? "") : "";
}

/** @param {Element} element @param {Set<Element>} seen @param {boolean} withHidden */
function contentText(element, seen, withHidden) {
  let text = generatedText(element, "::before");
  // A control that is itself hidden, as until it is hovered, has the name that it will show.
  const shown = withHidden || isPainted(element) || !isPainted(seen.values().next().value ?? element);
  for (const child of childrenOf(element)) {
    if (text.length > LONGEST_NAME * 2 || seen.size > 300) break;
    if (child instanceof Text && shown) text += child.data.slice(0, LONGEST_NAME * 8).replace(/\s+/g, " ");
    // A tree item or menu item is not named after the items nested in it.
    if (child instanceof Element && !/^(group|menu|tree|listbox)$/.test(attributeOf(child, "role") ?? "")) {
      text += textAlternative(child, seen, withHidden);
    }
  }
  return text + generatedText(element, "::after");
}

/** What the element adds to another's name. @param {Element} element @param {Set<Element>} seen @param {boolean} withHidden @returns {string} */
function textAlternative(element, seen, withHidden) {
  if (seen.has(element) || NEVER_DRAWN.has(element.localName)) return "";
  seen.add(element);
  const display = displayOf(element);
  if (!withHidden && (display === "none" || attributeOf(element, "aria-hidden") === "true")) return "";
  if (element.localName === "br") return " ";
  if (/^(input|textarea|select)$/.test(tagOf(element)) && rawValue(element) !== undefined) {
    return isConcealed(element) ? " " : ` ${rawValue(element)} `;
  }
  const given =
    squeeze(attributeOf(element, "aria-label")) ||
    (/^(img|svg|input)$/.test(tagOf(element)) ? nativeName(element, seen) : "");
  if (given) return ` ${given} `;
  const content = contentText(element, seen, withHidden);
  const text = content.trim() ? content : (element.getAttribute("title") ?? content);
  return display === "inline" || display === "contents" ? text : ` ${text} `;
}

/** The name that a label or the like gives the element. @param {Element} element @param {Element[]} [except] */
export const labelledName = (element, except = []) => squeeze(nativeName(element, new Set([element, ...except])));

/** @param {Element} element */
function nameByReference(element) {
  if (!attributeOf(element, "aria-labelledby")) return "";
  const names = referencedBy(element, "aria-labelledby").map((label) => {
    const seen = new Set(label === element ? [] : [element]);
    return textAlternative(label, seen, !isDisplayed(label) || label.ariaHidden === "true");
  });
  return squeeze(names.join(" "));
}

/** The name that the markup gives the element, as against one that its contents make. */
export const givenName = memoized(
  (element) =>
    nameByReference(element) ||
    squeeze(attributeOf(element, "aria-label")) ||
    (tagOf(element) === "a" && element instanceof HTMLElement ? "" : labelledName(element)),
);

/** @param {Element} element @param {string} role */
function nameFromContent(element, role) {
  if (NAMED_BY_CONTENT.has(role)) return squeeze(contentText(element, new Set([element]), false));
  return OPERABLE_ROLES.has(role) || NEVER_NAMED_BY_CONTENT.has(role) ? "" : visibleText(element, LONGEST_NAME);
}

/** @param {Element} element @param {string} role */
export const nameOf = (element, role) =>
  (
    givenName(element) ||
    nameFromContent(element, role) ||
    squeeze(attributeOf(element, "title")) ||
    squeeze(attributeOf(element, "placeholder") ?? attributeOf(element, "aria-placeholder"))
  ).slice(0, LONGEST_NAME);

/** A few words that name an element in a message. @param {Element} element */
export function inWords(element) {
  const role = roleOf(element);
  const name = nameOf(element, role) || visibleText(element, 80);
  const tag = `<${element.localName}${element.id ? ` id=${JSON.stringify(element.id)}` : ""}>`;
  return `${role || tag}${name ? ` ${JSON.stringify(clip(name, 80))}` : ""}`;
}

/** Without any hint that a style sheet writes after it. @param {Element} option */
export function optionLabel(option) {
  if (option instanceof HTMLOptionElement) return squeeze(option.label);
  const [name, hint] = [nameOf(option, "option"), squeeze(generatedText(option, "::after"))];
  return (hint && name.endsWith(hint) && name.slice(0, -hint.length).trim()) || name;
}
