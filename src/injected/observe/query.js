// Candidates for a code step's locators. The step compares their words itself, once secrets are redacted, so that no
// pattern of its own can be tried against one.

import { bridge } from "../dom/bridge.js";
import { changes } from "../dom/changes.js";
import { isWithin, parentOf, queryDeep } from "../dom/tree.js";
import { Refusal } from "../pure/refusal.js";
import { fold, squeeze } from "../pure/text.js";
import { describe } from "../refs/description.js";
import { elementOf } from "../refs/refs.js";
import { frontDialog } from "../semantics/dialog.js";
import { nameOf } from "../semantics/names.js";
import { isEditor, isTextField, roleOf } from "../semantics/roles.js";
import { isVisible } from "../semantics/visibility.js";
import { shownLines } from "../semantics/visible_text.js";
import { AREAS, listedName, listedRole, listedStates } from "../widgets/control.js";
import { surfaceOf } from "../widgets/surface.js";
import { awaitsHover, listedControls, matching, withRole } from "./selectors.js";

const [MOST_FOUND, LONGEST_TEXT, LONGEST_PHRASE] = [20_000, 200_000, 600];

/** Handles of another document mean nothing here. */
const DOCUMENT = Math.random().toString(36).slice(2, 8);
/** @type {Map<string, WeakRef<Element>>} */
const elements = new Map();
/** @type {WeakMap<Element, string>} */
const handles = new WeakMap();

/** @param {Element} element */
export function handleOf(element) {
  const handle = handles.get(element) ?? `${DOCUMENT}${elements.size}`;
  handles.set(element, handle);
  elements.set(handle, elements.get(handle) ?? new WeakRef(element));
  return handle;
}

export const documentVersion = () => [`${DOCUMENT} ${changes.count}`];

/** @param {Element} element */
const isReachable = (element) =>
  element.isConnected &&
  Boolean(isVisible(element) || surfaceOf(element) || element.matches("[type=file]") || awaitsHover(element));

/** @param {string} handle @returns {Element[]} */
export const elementsOf = (handle) => [elements.get(handle)?.deref() ?? []].flat().filter(isReachable);

const controls = () => listedControls((role) => !AREAS.has(role));

/** @param {string} selector @param {Element} root @returns {Element[]} */
function matchingFrom(selector, root) {
  const path = /^(?:xpath=|(?=\.\.|\.?\/\/))(.*)$/s.exec(selector)?.[1];
  if (path) {
    const found = document.evaluate(path.replace(/^\/\//, ".//"), root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index)).filter(
      (node) => node instanceof Element,
    );
  }
  if (/^\s*(>|:scope)/.test(selector)) return [...root.querySelectorAll(selector.replace(/^\s*>/, ":scope >"))];
  return [];
}

/** @type {Record<string, (value: string) => Element[]>} */
const FINDERS = {
  role: withRole,
  control: controls,
  label: () => [...queryDeep("input, select, textarea, [aria-label], [aria-labelledby]"), ...controls()],
  placeholder: () => queryDeep("[placeholder]"),
  selector: (selector) => matching(selector.replace(/:visible\b/g, "")),
  ref: (ref) => [elementOf(ref)],
  handle: elementsOf,
  // `hint` is left empty in a session that has secrets.
  text: (hint) => {
    const bare = fold(hint).replace(/\s/g, "");
    const isPhrase = (/** @type {Element} */ element) =>
      element.textContent.trim().length <= LONGEST_PHRASE || !element.firstElementChild;
    const mayHold = (/** @type {Element} */ element) =>
      /\S/.test(element.textContent) && fold(element.textContent).replace(/\s/g, "").includes(bare);
    return queryDeep("body *, :host *").filter((element) => isPhrase(element) && mayHold(element));
  },
};

/** @param {Element} element */
export const textOf = (element) => shownLines(element).join("\n").slice(0, LONGEST_TEXT);

/** @param {Element[]} found */
const inPageOrder = (found) =>
  [...new Set(found)].sort((one, other) =>
    one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1,
  );

/** @param {{kind: string, value: string, within?: string[], with_text: boolean}} options */
export function query({ kind, value, within, with_text }) {
  const roots = within?.flatMap(elementsOf);
  if (roots?.length === 0) return [];
  const relative = kind === "selector" ? (roots ?? []).flatMap((root) => matchingFrom(value, root)) : [];
  const isInside = (/** @type {Element} */ element) =>
    !roots || roots.some((root) => isWithin(element, root) && (root !== element || kind === "text"));
  const isRelative = roots && kind === "selector" && /^\s*(xpath=|\.\.|\.?\/\/|>|:scope)/.test(value);
  const found = inPageOrder((isRelative ? relative : FINDERS[kind](value).filter(isInside)).filter(isReachable));
  if (found.length > MOST_FOUND) throw new Refusal("invalid_selector", `more than ${MOST_FOUND} elements match`);
  const [dialog, isNamed] = [frontDialog()?.element, /^(role|control|label)$/.test(kind)];
  return found.map((element) => {
    const role = isNamed ? listedRole(element) : "";
    const names = isNamed ? [nameOf(element, roleOf(element)), listedName(element, role)] : [];
    return {
      handle: handleOf(element),
      names: kind === "placeholder" ? [squeeze(element.getAttribute("placeholder"))] : names,
      states: isNamed ? listedStates(element, role).states : [],
      text: with_text || kind === "text" ? textOf(element) : undefined,
      parent: kind === "text" ? handleOf(parentOf(element) ?? element) : undefined,
      roots: roots?.filter((root) => isWithin(element, root)).map(handleOf),
      is_field:
        kind === "label"
          ? element.matches("input, select, textarea, [contenteditable=true]")
          : kind === "control" && (isTextField(element) || isEditor(element)),
      in_dialog: dialog !== undefined && isWithin(element, dialog),
    };
  });
}

/** @param {{handles: string[], attribute?: string}} options */
export function readElements({ handles, attribute }) {
  return handles.flatMap(elementsOf).map((element) => {
    const { value, states, url } = listedStates(element, listedRole(element));
    const edited = bridge.edited.has(element);
    const isHidden = attribute?.toLowerCase() === "value" && element.matches("[type=password]");
    const written = attribute && !isHidden ? element.getAttribute(attribute) : null;
    return { text: textOf(element), value, states, url, edited, attribute: written };
  });
}

/** @param {{handle: string}} options */
export const refOfHandle = ({ handle }) => elementsOf(handle).map((element) => describe(element).ref);
