// What a control is listed as: what its markup declares, and where that is silent, what the adapters make of it.

import { memoized } from "../dom/cache.js";
import { scrolls } from "../dom/geometry.js";
import { attributeOf, displayOf, floats, styleOf, tagOf } from "../dom/properties.js";
import { clip, hasLetter, isWorded, setOf, squeeze } from "../pure/text.js";
import { emphasisOf } from "../semantics/emphasis.js";
import { columnLabel, hintOf, labelBeside, markupName, tooltipOf } from "../semantics/labels.js";
import { givenName, labelledName, NAMED_BY_CONTENT, nameOf } from "../semantics/names.js";
import { looksClickable, OPERABLE_ROLES, roleOf } from "../semantics/roles.js";
import { checkedState, rawValue, statesOf } from "../semantics/states.js";
import { isShown } from "../semantics/visibility.js";
import { shownLines } from "../semantics/visible_text.js";
import { bridge } from "../dom/bridge.js";
import { codeEditorOf, shownCode } from "./code_editor.js";
import { backingSelect, boxAround } from "./combobox.js";
import { dateInParts, isDateGroup } from "./date_field.js";
import { disclosureOf } from "./disclosure.js";
import { isDropZone } from "./drop_zone.js";
import { holdsControls, titleOf } from "./pressable.js";
import { toggleOf } from "./toggle.js";

/** @import {States} from "../semantics/states.js" */

export const SHOWN_NAME = 120;
/** Roles that name a part of the page, and nothing to press. */
export const AREAS = setOf("scrollable list table");
const LABELLED = /^(textbox|searchbox|spinbutton|combobox|listbox|slider|date|time|color|checkbox|radio|switch)$/;

/** The switch or box that an element with no such role is drawn as. @param {Element} element */
function drawnToggle(element) {
  const role = roleOf(element);
  const mayBe =
    role === "button"
      ? tagOf(element) !== "input" && !element.ariaPressed && !element.ariaChecked
      : !role || role === "listitem";
  return mayBe ? toggleOf(element) : null;
}

/** The role that an element is listed under. */
export const listedRole = memoized((element) => {
  const role = roleOf(element);
  if (role === "link") return role;
  if (codeEditorOf(element)) return "textbox";
  if (role === "group" && isDateGroup(element)) return "date";
  const drawn = drawnToggle(element)?.role;
  if (drawn || OPERABLE_ROLES.has(role)) return drawn ?? role;
  if (displayOf(element) !== "inline" && scrolls(element, styleOf(element))) return "scrollable";
  if (!role && tagOf(element) === "a") return "link";
  if (isDropZone(element) && !looksClickable(element)) return "dropzone";
  return role || "clickable";
});

/**
 * A row or a card is named by its title, and the rest of its text is written after that.
 * @param {Element} element @param {string} role @returns {{node: Text, length: number} | undefined}
 */
export function titlePart(element, role) {
  const isNamedByContent = NAMED_BY_CONTENT.has(role) || !(OPERABLE_ROLES.has(role) || AREAS.has(role));
  if (!isNamedByContent || givenName(element)) return undefined;
  const hasParts =
    (element.firstElementChild && (role === "row" || holdsControls(element))) ||
    (element.textContent.length > SHOWN_NAME && nameOf(element, role).length > SHOWN_NAME);
  const node = hasParts && isShown(element) && titleOf(element);
  if (!node) return undefined;
  const head = squeeze(node.data).length > SHOWN_NAME && /^\s*(?:[^]{1,60}(?=\s)|[^]{1,60})/u.exec(node.data);
  return { node, length: head ? head[0].length : node.length };
}

/** The text beside a control that labels it. Only that of a box or a switch may come after. @param {Element} element @param {string} role */
export function labelOf(element, role) {
  const label = LABELLED.test(role) ? labelBeside(codeEditorOf(element) ?? element) : null;
  if (label && boxAround(element)?.contains(label)) return null;
  const isBefore = label && element.compareDocumentPosition(label) & Node.DOCUMENT_POSITION_PRECEDING;
  return isBefore || /^(checkbox|radio|switch)$/.test(role) ? label : null;
}

/** The name that a person could read, on the control, beside it or in its tooltip. @param {Element} element @param {string} role */
export function readableName(element, role) {
  const title = titlePart(element, role);
  if (title) return squeeze(title.node.data.slice(0, title.length));
  const select = role === "combobox" && backingSelect(element);
  const isHidden = !OPERABLE_ROLES.has(role) && !isShown(element);
  const own = (select && labelledName(select, [element])) || nameOf(element, isHidden ? "button" : role);
  if (isWorded(own) || AREAS.has(role) || role === "canvas") return own;
  const label = LABELLED.test(role) && (squeeze(labelOf(element, role)?.data) || columnLabel(element));
  return tooltipOf(element) || label || own;
}

/** @param {Element} element @param {string} role @param {string} readable */
export const listedName = (element, role, readable = readableName(element, role)) =>
  readable || (LABELLED.test(role) || AREAS.has(role) || role === "canvas" ? "" : markupName(element));

/** A symbol or a count says little, so it gets the markup's one word. @param {Element} element @param {string} role @param {string} readable */
export function hintFor(element, role, readable) {
  if (/^(list|table)$/.test(role)) return undefined;
  if (!readable || (LABELLED.test(role) && !nameOf(element, role))) return hintOf(element);
  const needsWord = !hasLetter(readable) && (!isWorded(readable) || element.querySelector("svg, i, img"));
  return (needsWord && (markupName(element) || attributeOf(element, "class")?.trim().split(/\s+/)[0])) || undefined;
}

/** What the control holds. Until a code editor is typed in, its text is the page's own. @param {Element} element */
export function valueOf(element) {
  if (codeEditorOf(element)) return bridge.edited.has(element) ? shownCode(element) : undefined;
  if (listedRole(element) === "date" && tagOf(element) !== "input") return dateInParts(element);
  if (
    roleOf(element) === "combobox" &&
    element.ariaExpanded === "true" &&
    element.firstElementChild &&
    !backingSelect(element)
  )
    return clip(shownLines(element, new Set([...element.children].filter(floats))).join(" "), 200);
  return rawValue(backingSelect(element) ?? element);
}

/** @param {Element} element */
export const checkedOf = (element) => checkedState(element) ?? drawnToggle(element)?.checked;

/** @param {Element} element @param {string} role @returns {States & {mark?: string}} */
export function listedStates(element, role) {
  const isField = !(role === "link" && tagOf(element) === "a");
  const listed = statesOf(element, role, isField ? valueOf(element) : undefined);
  const { states } = listed;
  if (LABELLED.test(role) && !/^(checkbox|radio|switch)$/.test(role)) return listed;
  if (states.length || AREAS.has(role) || role === "canvas" || role === "dropzone") return listed;
  const checked = isField ? drawnToggle(element)?.checked : undefined;
  const drawn = checked === undefined ? !listed.url && disclosureOf(element) : checked ? "checked" : "unchecked";
  if (drawn) return { ...listed, states: [drawn] };
  const emphasis = emphasisOf(element);
  return emphasis ? { ...listed, states: [emphasis.state], mark: emphasis.word } : listed;
}
