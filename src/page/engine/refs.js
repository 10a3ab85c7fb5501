// Refs. Each names one node with one meaning; a node whose meaning changed gets a new ref.

/**
 * @typedef {object} Entry
 * @property {string} ref
 * @property {WeakRef<Element>} node
 * @property {string} role
 * @property {Meaning} meaning
 * @property {Box} [rect] Where it last was.
 * @property {string} [retired] Why the ref no longer holds.
 */

/** @type {Map<string, Entry>} */
const entries = new Map();
/** @type {WeakMap<Element, Entry>} */
const currentEntry = new WeakMap();
const collected = new FinalizationRegistry((/** @type {string} */ ref) => entries.delete(ref));
/** Numbers come from the service, which makes them unique across documents and frames. */
const numbers = { next: 0 };

/** @param {Element} element @param {string} role @param {string} name */
function refOf(element, role, name) {
  const meaning = meaningOf(element, role, name);
  let entry = currentEntry.get(element);
  if (entry) entry.retired ??= changeOfMeaning(entry.meaning, meaning);
  if (!entry || entry.retired) {
    entry = { ref: `e${numbers.next++}`, node: new WeakRef(element), role, meaning };
    entries.set(entry.ref, entry);
    currentEntry.set(element, entry);
    collected.register(element, entry.ref);
  } else {
    // What appeared since has now been seen, and so is part of what the ref means.
    const grown = (/** @type {string[]} */ now, /** @type {number} */ index) =>
      now.length > (entry?.meaning.records[index]?.length ?? 0) && !entry?.meaning.records[index]?.length ? now : (entry?.meaning.records[index] ?? now);
    entry.meaning = { ...entry.meaning, records: meaning.records.map(grown), outline: meaning.outline };
  }
  entry.rect = rectOf(element);
  return entry.ref;
}

/** The role that an element is listed under. @param {Element} element */
function listedRole(element) {
  const role = roleOf(element);
  if (OPERABLE_ROLES.has(role)) return role;
  return scrolls(element, styleOf(element)) ? "scrollable" : role || "clickable";
}

/** The element that a ref names, if it still means what it meant. @param {string} ref */
function elementOf(ref) {
  const entry = entries.get(ref);
  const element = entry?.node.deref();
  const stale = (/** @type {string} */ why) => new Refusal("stale_ref", `${ref} is stale: ${why}. Nothing was done; choose from the new observation`);
  if (!entry || !element?.isConnected) throw stale("that element is no longer on the page");
  if (entry.retired) throw stale(entry.retired);
  // A hidden element has no text to compare. Whoever needs it visible says so, and asks again.
  if (surfaceOf(element)) {
    const role = entry.role === "scrollable" ? entry.role : listedRole(element);
    const change = changeOfMeaning(entry.meaning, meaningOf(element, role, nameOf(element, role)));
    if (change) throw stale(change);
  }
  return element;
}

/**
 * @typedef {States & {ref: string, role: string, name: string, hint?: string, scroll?: string, edited?: boolean, box: number[]}} Described
 */

/** @param {Element} element @param {string} [role] @param {string} [name] @returns {Described} */
function describe(element, role = listedRole(element), name = nameOf(element, role)) {
  const image = element instanceof HTMLAreaElement && imageOf(element);
  const own = image ? areaBox(element, image) : rectOf(element);
  const rect = own.width > 1 && own.height > 1 ? own : (boxesOf(surfaceOf(element) ?? element)[0] ?? own);
  /** @type {Described} */
  const described = {
    ref: refOf(element, role, name),
    role,
    name,
    ...statesOf(element, role),
    box: boxOf(rect),
  };
  if (!name) described.hint = hintOf(element);
  if (described.placeholder === name) delete described.placeholder;
  if (bridge.edited.has(element)) described.edited = true;
  if (role === "scrollable" || role === "listbox" || element.localName === "textarea") described.scroll = scrollPosition(element);
  return described;
}

/** @param {Element} area */
function scrollPosition(area) {
  const span = (/** @type {number[]} */ [start, size, whole]) => `${Math.round(start)}-${Math.round(start + size)} of ${whole}px`;
  if (area.scrollHeight > area.clientHeight + 2) return span([area.scrollTop, area.clientHeight, area.scrollHeight]);
  return area.scrollWidth > area.clientWidth + 2 ? `sideways ${span([area.scrollLeft, area.clientWidth, area.scrollWidth])}` : undefined;
}

/** A few words that name an element in a message. @param {Element} element */
function inWords(element) {
  const role = roleOf(element);
  const name = nameOf(element, role) || visibleText(element, 80);
  const tag = `<${element.localName}${element.id ? ` id=${JSON.stringify(element.id)}` : ""}>`;
  return `${role || tag}${name ? ` ${JSON.stringify(clip(name, 80))}` : ""}`;
}

/** Things that the service asks about again by number: frame elements and possible shadow hosts. @type {WeakRef<Element>[]} */
const handles = [];
/** @type {WeakMap<Element, number>} */
const handleNumbers = new WeakMap();

/** @param {Element} element */
function handleOf(element) {
  if (!handleNumbers.has(element)) handleNumbers.set(element, handles.push(new WeakRef(element)) - 1);
  return /** @type {number} */ (handleNumbers.get(element));
}
