// Switches, checkboxes and radio buttons that are only drawn. They are known, and read, by their shape.

import { memoized } from "../dom/cache.js";
import { rectOf } from "../dom/geometry.js";
import { classesOf, floats, styleOf, tagOf } from "../dom/properties.js";
import { fewElementsIn } from "../dom/tree.js";
import { isWorded } from "../pure/text.js";
import { labelBeside } from "../semantics/labels.js";
import { twinsOf } from "../semantics/records.js";
import { isDisplayed, isVisible, TRANSPARENT } from "../semantics/visibility.js";
import { generatedText, visibleText } from "../semantics/visible_text.js";

/** @typedef {{role: "switch" | "checkbox" | "radio", checked: boolean}} Toggle */

/** @param {CSSStyleDeclaration} style */
const isFilled = (style) => !TRANSPARENT.test(style.backgroundColor) || style.backgroundImage !== "none";

/** The boxes that a style sheet draws before and after the element. @param {Element} element */
const generatedBoxes = (element) =>
  ["::before", "::after"]
    .map((side) => getComputedStyle(element, side))
    .filter((style) => style.content !== "none" && style.display !== "none" && style.visibility === "visible")
    .filter(
      (style) =>
        Number(style.opacity) > 0.05 &&
        !/^matrix\(0, 0, 0, 0|^0$/.test(`${style.transform === "none" ? style.scale : style.transform}`),
    );

/** How far the middle of the track's knob is from its left end. @param {Element} track */
function knobIn(track) {
  const { left, height } = rectOf(track);
  const isKnob = (/** @type {number} */ across, /** @type {number} */ down) =>
    Math.abs(across - down) <= down / 5 && down >= height / 2 && down <= height * 1.6;
  const parts = fewElementsIn(track, 4);
  const knob = parts.find(
    (part) =>
      isKnob(rectOf(part).width, rectOf(part).height) &&
      isFilled(styleOf(part)) &&
      !part.matches("img") &&
      /^[\s✓✔✕✖×]*$/.test(part.textContent) &&
      // A large square that is as high as its box is a button fixed to it, as a drop-down's is.
      (parseFloat(styleOf(part).borderTopLeftRadius) > 0 || rectOf(part).height < Math.max(height - 2, 28)),
  );
  if (knob) return rectOf(knob).left + rectOf(knob).width / 2 - left;
  const box = [track, ...parts]
    .flatMap(generatedBoxes)
    .find((style) => isKnob(parseFloat(style.width), parseFloat(style.height)) && isFilled(style));
  if (!box) return undefined;
  const moved =
    new DOMMatrix(box.transform).e +
    (parseFloat(box.translate) || 0) * (box.translate.includes("%") ? parseFloat(box.width) / 100 : 1);
  return (parseFloat(box.left) || 0) + parseFloat(box.marginLeft) + moved + parseFloat(box.width) / 2;
}

/** @param {Element} track @returns {Toggle | undefined} */
function asSwitch(track) {
  const { width, height } = rectOf(track);
  if (height < 8 || height > 44 || width < height * 1.4 || width > height * 2.8) return undefined;
  const isDrawn = [track, ...track.children].some(
    (part) => rectOf(part).width > width * 0.8 && (isFilled(styleOf(part)) || hasOutline(part)),
  );
  const knob =
    (!isDrawn && !generatedBoxes(track).length) || visibleText(track, 4).length > 3 ? undefined : knobIn(track);
  if (knob === undefined || Math.abs(knob - width / 2) < height / 8) return undefined;
  return { role: "switch", checked: knob > width / 2 === (styleOf(track).direction === "ltr") };
}

/** Whether a colour is far from any shade of grey. @param {string} colour */
function isColourful(colour) {
  const [red, green, blue] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
  return !TRANSPARENT.test(colour) && Math.max(red, green, blue) - Math.min(red, green, blue) > 40;
}

/** @param {Element} box */
function isSmallSquare(box) {
  const { width, height } = rectOf(box);
  return width >= 9 && width <= 30 && Math.abs(width - height) < 2;
}

/** @param {Element} box */
const hasOutline = (box) =>
  parseFloat(styleOf(box).borderLeftWidth) > 0 && !TRANSPARENT.test(styleOf(box).borderLeftColor);

/** @param {Element} box */
const hasMark = (box) =>
  visibleText(box, 2) !== "" ||
  generatedBoxes(box).length > 0 ||
  styleOf(box).backgroundImage !== "none" ||
  styleOf(box).boxShadow.includes("inset") ||
  [...box.children].some(
    (part) => isVisible(part) && (!(part instanceof SVGElement) || !TRANSPARENT.test(styleOf(part).color)),
  );

/** Boxes side by side in more than two colours are colours to choose from. @param {Element} box */
const isSwatch = (box) => new Set([box, ...twinsOf(box)].map((one) => styleOf(one).backgroundColor)).size > 2;

/** @param {Element} box */
const isEmptyBox = (box) =>
  isSmallSquare(box) &&
  hasOutline(box) &&
  !isColourful(styleOf(box).backgroundColor) &&
  !hasMark(box) &&
  !isSwatch(box) &&
  !box.matches("img, input, svg");

/** The kinds of element that have been seen as empty boxes. @type {Set<string>} */
const boxKinds = new Set();
/** @param {Element} box */
const kindOf = (box) =>
  [tagOf(box), classesOf(box)[0] ?? classesOf(box.parentElement ?? box)[0], Math.round(rectOf(box).width)].join();

/** Whether another of its kind is an empty box, or was. A swatch or an icon never is. @param {Element} box */
function hasEmptyKin(box) {
  const [name] = classesOf(box);
  const kin = name
    ? document.getElementsByClassName(name)
    : (box.parentElement?.parentElement?.getElementsByTagName(tagOf(box)) ?? []);
  return (
    boxKinds.has(kindOf(box)) ||
    Array.prototype.slice.call(kin, 0, 60).some((other) => kindOf(other) === kindOf(box) && isEmptyBox(other))
  );
}

/** Whether it rides on a long, thin track, as a slider's handle does. @param {Element} box */
function isHandle(box) {
  const [size, { width, height }] = [rectOf(box).width, rectOf(box.parentElement ?? box)];
  return (
    floats(box) &&
    Math.min(width, height) < size &&
    Math.max(width, height) > size * 2 &&
    !box.parentElement?.textContent.trim()
  );
}

/** @param {Element} box @param {boolean} isLabelled @returns {Toggle | undefined} */
function asBox(box, isLabelled) {
  const text = `${visibleText(box, 4)}${generatedText(box, "::after")}${generatedText(box, "::before")}`.trim();
  if (/^[☐☑☒]$/.test(text)) return { role: "checkbox", checked: text !== "☐" };
  if (!isSmallSquare(box) || isWorded(text) || box.matches("img, svg") || isSwatch(box) || isHandle(box))
    return undefined;
  const style = styleOf(box);
  const isRound = style.borderRadius.includes("%") || parseFloat(style.borderRadius) >= rectOf(box).width / 2;
  const role = isRound ? "radio" : "checkbox";
  if (isEmptyBox(box)) {
    boxKinds.add(kindOf(box));
    return { role, checked: false };
  }
  const isTicked =
    /^[✓✔]/.test(text) && !box.matches("button, [role=button], a[href]") && (hasOutline(box) || isFilled(style));
  const isPainted =
    !box.matches("button") &&
    isColourful(style.backgroundColor) &&
    hasOutline(box) &&
    hasMark(box) &&
    rectOf(box).width <= 24;
  const hasContent = hasMark(box) || isFilled(style);
  return isTicked || (isPainted && (isLabelled || labelBeside(box))) || (hasContent && hasEmptyKin(box))
    ? { role, checked: true }
    : undefined;
}

/** What the element itself is drawn as. @type {(face: Element) => Toggle | null} */
export const toggleFace = memoized((face) => {
  if (rectOf(face).width > 125 || rectOf(face).height > 44 || face.childElementCount > 3 || face instanceof SVGElement)
    return null;
  const parent = face.parentElement;
  return (
    asSwitch(face) ??
    asBox(face, parent !== null && parent.childElementCount <= 2 && isWorded(visibleText(parent, 4))) ??
    null
  );
});

/** The toggle that a control is, or that it holds beside a label. @type {(control: Element) => Toggle | null} */
export const toggleOf = memoized((control) => {
  if (control.matches("[aria-haspopup], [aria-expanded]") || control.querySelector("input, button, a[href], [role]"))
    return null;
  const own = toggleFace(control);
  if (own || control.textContent.trim().length > 160) return own;
  const faces = fewElementsIn(control, 8).filter((part) => isDisplayed(part) && toggleFace(part));
  const outermost = faces.filter((face) => !faces.some((other) => other !== face && other.contains(face)));
  const texts = [control, ...fewElementsIn(control, 8)].filter((part) =>
    [...part.childNodes].some((node) => node instanceof Text && isWorded(node.data)),
  );
  return outermost.length === 1 && texts.length <= 2 ? toggleFace(outermost[0]) : null;
});
