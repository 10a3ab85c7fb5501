// Which elements a walk lists as controls, and how much of their text their names already say.

import { memoized } from "../dom/cache.js";
import { rectOf, scrolls } from "../dom/geometry.js";
import { displayOf, styleOf, tagOf } from "../dom/properties.js";
import { parentOf } from "../dom/tree.js";
import { isWorded, lettersOf, squeeze } from "../pure/text.js";
import { areasOf } from "../semantics/image_maps.js";
import { givenName, LONGEST_NAME, nameOf } from "../semantics/names.js";
import { isEditor, OPERABLE_ROLES, roleOf } from "../semantics/roles.js";
import { boxesOf } from "../semantics/visibility.js";
import { visibleText } from "../semantics/visible_text.js";
import { codeEditorOf } from "../widgets/code_editor.js";
import { labelOf, listedRole, readableName, SHOWN_NAME, titlePart } from "../widgets/control.js";
import { isDropZone } from "../widgets/drop_zone.js";
import { holdsControls, hoverControlsIn, isPressable, onlyListens } from "../widgets/pressable.js";
import { surfaceOf } from "../widgets/surface.js";

/** @import {Control} from "./line.js" */

/** @param {Element} element @param {string} role @param {string} readable */
function labelNaming(element, role, readable) {
  const label = readable && role !== "link" && !givenName(element) && labelOf(element, role);
  return label && squeeze(label.data) === readable ? label : undefined;
}

/** A control with nothing in it to be read. @param {Element} element @returns {Control} */
function bare(element, role = listedRole(element)) {
  const readable = readableName(element, role);
  return {
    element,
    role,
    readable,
    label: labelNaming(element, role, readable),
    plain: role === "button" ? ` ${readable} ` : " ",
    isOpen: role === "listbox",
  };
}

/** A band that proves too narrow is walked again. @type {(element: Element) => Control} */
const asControl = memoized((element) => {
  const role = listedRole(element);
  if (
    /^(input|textarea|select|canvas)$/.test(tagOf(element)) ||
    (role === "textbox" && (isEditor(element) || codeEditorOf(element)))
  )
    return bare(element, role);
  const [readable, title] = [readableName(element, role), titlePart(element, role)];
  if (title) return { element, role, readable, title, plain: title.node.data.slice(0, title.length), isOpen: true };
  const hasParts =
    /^(scrollable|listbox|row)$/.test(role) || (element.firstElementChild !== null && holdsControls(element));
  if (hasParts) return { element, role, readable, plain: "", isOpen: true, isNamedByParts: true };
  const text = tagOf(element) === "option" ? readable : visibleText(element, LONGEST_NAME);
  // Whatever the name does not say is written after it.
  const isSaid =
    readable === text ||
    role === "combobox" ||
    (isWorded(text) || text.length > 2 || !text ? lettersOf(readable).includes(lettersOf(text)) : false);
  const isNamedByOthers = readable !== text && readable !== nameOf(element, role);
  const isOpen = readable.length > SHOWN_NAME || !isSaid;
  return {
    element,
    role,
    readable,
    label: labelNaming(element, role, readable),
    plain: isOpen ? "" : text || (isNamedByOthers ? " " : ` ${readable} `),
    isOpen,
  };
});

/** The control that a drawn element is, if it is one. @param {Element} element @param {string} role Its own. */
export function listingOf(element, role) {
  const rect = rectOf(element);
  if (OPERABLE_ROLES.has(role))
    return (rect.width < 1 || rect.height < 1) && !surfaceOf(element) ? undefined : asControl(element);
  if (role === "group" && listedRole(element) === "date") return { ...bare(element), isOpen: true };
  const isBlock = displayOf(element) !== "inline";
  if (isBlock && scrolls(element, styleOf(element))) return asControl(element);
  if (isPressable(element))
    return onlyListens(element, role) || !boxesOf(element).length ? undefined : asControl(element);
  return isBlock && !role.endsWith("dialog") && isDropZone(element) ? asControl(element) : undefined;
}

/** What a hidden element holds that is operated all the same: by a label or an editor that stands for it, or on hover. @param {Element} hidden @returns {Control[]} */
export function hiddenControls(hidden) {
  const isSmall = hidden.childElementCount <= 3 && displayOf(hidden) !== "none";
  const fields =
    hidden.matches("input, select, textarea") || codeEditorOf(hidden)
      ? [hidden]
      : isSmall
        ? [...hidden.querySelectorAll(":scope > :is(input, textarea)")]
        : [];
  const stoodFor = fields.flatMap((field) => {
    // A hidden file input is opened by some button, and can be given files directly.
    const face = surfaceOf(field) ?? (field.matches("[type=file]") && parentOf(field));
    return face && roleOf(field) ? { ...bare(field), isOpen: false, rect: rectOf(face) } : [];
  });
  if (stoodFor.length) return stoodFor;
  const rect = rectOf(hidden).height ? undefined : rectOf(parentOf(hidden) ?? hidden);
  return hoverControlsIn(hidden).map((control) => ({ ...bare(control), plain: " ", onHover: true, rect }));
}

/** @param {Element} image */
export const areaControls = (image) =>
  areasOf(image).map((area) => ({ ...bare(area), plain: ` ${readableName(area, "link")} ` }));

/** Whether the label's text is written as its control's name. @param {HTMLLabelElement} label */
export function isNameOfControl(label) {
  const { control } = label;
  const named = control && !control.ariaLabel && !control.hasAttribute("aria-labelledby") && surfaceOf(control);
  return (
    Boolean(named) && label.textContent.length - (label.querySelector("select")?.textContent.length ?? 0) < SHOWN_NAME
  );
}
