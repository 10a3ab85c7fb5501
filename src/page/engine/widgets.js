// Drop-downs that a script draws: the box around a bare input, and the native select that one stands for.

/** @param {Element} element */
const isCombobox = (element) => attributeOf(element, "role") === "combobox";

/** The bordered box that a person takes for the field, where the input is only a caret in it. @type {(input: Element) => Element | null} */
const boxAround = memoized((input) => {
  if (!(input instanceof HTMLInputElement) || !isCombobox(input) || parseFloat(styleOf(input).borderBottomWidth) > 0) return null;
  const box = ancestorsOf(input).slice(0, 5).find((outer) => parseFloat(styleOf(outer).borderLeftWidth) > 0);
  const holdsMore = !box || isRoot(box) || rectOf(box).height > 200 || box.querySelector("label, legend, h1, h2, h3, h4, a[href], [type=submit]");
  return holdsMore || box.querySelectorAll("input:not([type=hidden]), textarea, select").length > 1 ? null : box;
});

/** The hidden select that holds a drawn combobox's value. It is inside the widget or just before it. @type {(control: Element) => HTMLSelectElement | null} */
const backingSelect = memoized((control) => {
  if (!isCombobox(control) || tagOf(control) === "button" || tagOf(control) === "select") return null;
  const wrappers = [control, ...ancestorsOf(control).slice(0, 2)].filter((outer) => outer.querySelectorAll("[role=combobox]").length <= 1);
  const select = [control.querySelector("select"), ...wrappers.map((outer) => outer.previousElementSibling)].find((near) => near instanceof HTMLSelectElement);
  return select && (select.ariaHidden === "true" || select.tabIndex < 0 || (displayOf(select) === "none" && tagOf(control) !== "input")) && !isVisible(select) ? select : null;
});

/** The labels that a drawn combobox shows as chosen, if that can be told. @param {Element} control */
function chosenIn(control) {
  const [select, box] = [backingSelect(control), boxAround(control)];
  if (select) return [...select.selectedOptions].map(optionLabel);
  const mayBeChoice = (/** @type {Element} */ part) => isDrawn(part) && !part.matches("[class*=placeholder i], [role=listbox], button");
  const [caret, texts] = [rectOf(control), box ? [...descendants(box, mayBeChoice)].filter((node) => node instanceof Text) : []];
  // Tags come before the caret, and a single choice may be drawn over it. What follows is a list or a hint.
  const isChoice = (/** @type {Text} */ node) => {
    const [rect, parent] = [textRect(node), parentOf(node)];
    const isOver = rect.left < caret.right && rect.right > caret.left && rect.top < caret.bottom - 4 && rect.bottom > caret.top + 4;
    return parent && showsText(parent) && (isOver || control.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING);
  };
  return texts.filter(isChoice).map((node) => squeeze(node.data)).filter((text) => /[\p{L}\p{N}]/u.test(text) && !text.endsWith(":"));
}

/** Whether pressing it would take a choice or a value away. @param {Element} part */
const removes = (part) => /remove|clear/i.test(`${attributeOf(part, "class")} ${attributeOf(part, "aria-label")}`) && rectOf(part).width < 50;
