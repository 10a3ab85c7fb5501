// Accessible names, computed as Chromium computes them but without building its tree.

const NAMED_BY_CONTENT = setOf(
  "button link checkbox radio switch option tab treeitem menuitem menuitemcheckbox menuitemradio heading tooltip",
);
const LONGEST_NAME = 400;

/** @param {Element} element @param {"::before" | "::after"} side */
function generatedText(element, side) {
  const style = getComputedStyle(element, side);
  const { content } = style;
  if (!content.includes('"') || style.display === "none") return "";
  // Alternative text follows a slash. Icon fonts draw from the private-use range, which says nothing.
  const written = content.replace(/url\(".*?"\)/g, "").split(/" \/ (?=")|^ \/ /).at(-1) ?? "";
  const text = [...written.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map((match) => match[1].replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1")).join("");
  const legible = text.replace(/[\ue000-\uf8ff]/g, "");
  return style.display === "inline" ? legible : ` ${legible} `;
}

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
  const shown = withHidden || isPainted(element);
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
  const given = squeeze(attributeOf(element, "aria-label")) || (/^(img|svg|input)$/.test(tagOf(element)) ? nativeName(element, seen) : "");
  if (given) return ` ${given} `;
  const content = contentText(element, seen, withHidden);
  const text = content.trim() ? content : (element.getAttribute("title") ?? content);
  return display === "inline" || display === "contents" ? text : ` ${text} `;
}

/** @param {Element} element @param {string} role */
function nameOf(element, role) {
  const select = role === "combobox" && backingSelect(element);
  const sources = [
    () => (select ? nativeName(select, new Set([select, element])) : ""),
    () => referencedBy(element, "aria-labelledby").map((label) => {
      const seen = new Set(label === element ? [] : [element]);
      return textAlternative(label, seen, !label.checkVisibility({ visibilityProperty: true }) || label.ariaHidden === "true");
    }).join(" "),
    () => element.ariaLabel,
    () => nativeName(element, new Set([element])),
    () => (NAMED_BY_CONTENT.has(role) ? contentText(element, new Set([element]), false) : ""),
    () => (OPERABLE_ROLES.has(role) || role === "image" ? "" : role === "scrollable" ? "" : visibleText(element, LONGEST_NAME)),
    () => element.getAttribute("title"),
    () => element.getAttribute("placeholder") ?? element.ariaPlaceholder,
  ];
  for (const source of sources) {
    const name = squeeze(source());
    if (name) return name.slice(0, LONGEST_NAME);
  }
  return "";
}

/** What the markup says about an element that has no name, such as an icon. @param {Element} element */
function hintOf(element) {
  const isSmall = element.childElementCount <= 2 && element.textContent.length < 40;
  const image = element.matches("img") ? element : isSmall ? element.querySelector("img") : null;
  const file = image?.getAttribute("src")?.match(/^(?!data:).*?([^/?]+)(\?.*)?$/)?.[1];
  const icon = isSmall ? element.querySelector("i[class], svg[class], span[class]:empty")?.getAttribute("class") : "";
  const clues = [element.getAttribute("name"), element.id, element.getAttribute("class"), icon, file];
  // A swatch has nothing to it but its colour.
  if (element instanceof HTMLElement && !element.firstChild) clues.unshift(element.style.backgroundColor.replaceAll(" ", ""));
  if (element instanceof SVGElement) clues.unshift(element.localName, element.getAttribute("fill"));
  return clip([...new Set(squeeze(clues.join(" ")).split(" "))].join(" "), 60) || undefined;
}
