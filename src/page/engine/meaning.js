// What an element stands for: its own name, the record that it belongs to, and the headings above it.
// A ref holds while this holds. Messages that come and go and clocks that tick are not part of it.

const RECORDS = "tr, li, article, dialog, [role=row], [role=listitem], [role=article], [role=dialog], [role=alertdialog]";
const HEADINGS = "h1, h2, h3, h4, h5, h6, legend, [role=heading]";
const SET_APART = "nav, aside, [role=navigation], [role=complementary], [role=contentinfo], [role=banner], body > footer, body > header";
const PASSING = "output, [role=alert], [role=status], [role=log], [role=timer], [role=tooltip], [role=progressbar], [aria-pressed]";
const PASSING_NAMES = /(^|[\s_-])(errors?|invalid|feedback|hint|help|helper|toast|spinner|clock|timer|countdown)($|[\s_-])/i;
const KEYS = ["data-id", "data-key", "data-row-id", "data-row-key", "data-item-id"];
const MOST_SEGMENTS = 24;
const GAP = "[\\s\\x1f]*";
const UNIT = "(?:ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)";
const TICKING = new RegExp(
  `\\b(?:(?:(?:\\d+(?:\\.\\d+)?|an?|a few)${GAP}${UNIT}${GAP})+(?:ago|left|remaining)|in${GAP}\\d+${GAP}${UNIT}|just now|` +
    `\\d+(?:\\.\\d+)?${GAP}(?:s|secs?|seconds?)|1\\d{12})\\b|\\d\\d?:\\d\\d:\\d\\d(?:\\.\\d+)?|` +
    `\\b(?:in|within|held for|left:?|remaining:?)${GAP}\\d\\d?:\\d\\d|\\d\\d?:\\d\\d${GAP}(?:left|remaining)|` +
    `\\d+ ?(?:秒|分钟?|時間|小时|초|분) ?[前전]|\\b(?:vor|il y a|hace|há) \\d+ (?:se[ckg]|min|st|h)\\w*`,
  "gi",
);

const isPassing = memoized((element) => {
  const marked = tagOf(element) === "output" || attributesOf(element).some((name) => name === "role" || name === "aria-pressed");
  return (marked && element.matches(PASSING)) || PASSING_NAMES.test(`${attributeOf(element, "class")} ${attributeOf(element, "id")}`);
});
const isRecord = memoized((element) => element.matches(RECORDS));
const holdsFields = memoized((element) => element.querySelector("input, select, textarea") !== null);
const keysOf = memoized((element) => KEYS.flatMap((key) => attributeOf(element, key) ?? []));

/** Whether the element's text can say what something means. */
const isLasting = memoized((element) => {
  if (NEVER_DRAWN.has(tagOf(element)) || tagOf(element) === "select") return false;
  if (!element.checkVisibility({ visibilityProperty: true }) && displayOf(element) !== "contents") return false;
  // A wrapper that is styled as being in error still holds its field's label.
  return !isPassing(element) || element.querySelector("input, select, textarea, button") !== null;
});

/**
 * @typedef {object} Segment One run of text.
 * @property {Node} node
 * @property {string} text
 * @property {boolean} inButton
 */

/** The first runs of lasting text in `nodes`, and the values of fields that nobody typed. @param {Iterable<Node>} nodes */
function readSegments(nodes) {
  /** @type {Segment[]} */
  const segments = [];
  /** @type {string[]} */
  const values = [];
  let budget = 400;
  /** @param {Node} node @param {boolean} inButton */
  const visit = (node, inButton) => {
    if (node instanceof Text) {
      const last = segments.at(-1);
      if (last && node.previousSibling instanceof Text && last.node.parentNode === node.parentNode) last.text += node.data.slice(0, 200);
      else if (node.data.trim()) segments.push({ node, text: node.data.slice(0, 400), inButton });
      return;
    }
    if (!(node instanceof Element) || !isLasting(node)) return;
    if (isTextField(node) || isEditor(node)) {
      if (!bridge.edited.has(node) && !isConcealed(node) && rawValue(node)) values.push(clip(rawValue(node) ?? "", 200));
    } else if (node instanceof HTMLImageElement) {
      if (node.alt) segments.push({ node, text: node.alt, inButton });
    } else visitAll(childrenOf(node), inButton || tagOf(node) === "button" || /^(button|combobox|menuitem)$/.test(attributeOf(node, "role") ?? ""));
  };
  /** @param {Iterable<Node>} children @param {boolean} inButton */
  const visitAll = (children, inButton) => {
    for (const child of children) {
      if (segments.length >= MOST_SEGMENTS || budget-- <= 0) return;
      visit(child, inButton);
    }
  };
  visitAll(nodes, false);
  for (const segment of segments) segment.text = squeeze(segment.text);
  return { segments, values };
}

const segmentsOf = memoized((element) => readSegments(childrenOf(element)));

/** @param {Segment[]} segments */
const withoutTimes = (segments) => segments.map(({ text }) => text).join("\x1f").replace(TICKING, "⏱").split("\x1f").filter(Boolean);

/** A few siblings on each side that are built like the element. @type {(element: Element) => Element[]} */
const twinsOf = memoized((element) => {
  const twins = [];
  for (const direction of /** @type {const} */ (["previousElementSibling", "nextElementSibling"])) {
    let sibling = element[direction];
    for (let steps = 0; sibling && steps < 3; sibling = sibling[direction], steps++) {
      const alike = element.classList.length ? [...element.classList].some((name) => sibling?.classList.contains(name)) : true;
      if (sibling.localName === element.localName && alike && sibling.checkVisibility()) twins.push(sibling);
    }
  }
  return twins;
});

/** Whether `container` is one of several that each offer a control like `element`. @param {Element} container @param {Element} element */
function isRepeated(container, element) {
  const own = looksOf(element);
  return twinsOffer(tagOf(element))(container).some((other) => other.type === own.type && (other.text === own.text || (other.classes && other.classes === own.classes)));
}

const looksOf = memoized((element) => ({ type: attributeOf(element, "type"), text: element.textContent, classes: attributeOf(element, "class")?.trim() }));

/** For a tag, the looks of the few such elements in each of a container's twins. */
const twinsOffer = memoized((/** @type {string} */ tag) => {
  const offeredBy = memoized((twin) => {
    const found = shadowOf(twin)?.querySelectorAll(CSS.escape(tag)) ?? twin.getElementsByTagName(tag);
    // Asking for a thirteenth stops the search early, where counting them would not.
    return found[12] ? [] : Array.from(found, looksOf);
  });
  return memoized((container) => (container.matches("td, th, [role=cell], [role=gridcell]") ? [] : twinsOf(container).flatMap(offeredBy)));
});

/** In a list with no wrappers, the nodes between the element and the like ones around it. @param {Element} element */
function flatRun(element) {
  const label = element.textContent;
  const isLike = (/** @type {Node} */ node) => node.nodeName === element.nodeName && node.textContent === label;
  const [before, after] = /** @type {const} */ (["previousSibling", "nextSibling"]).map((direction) => {
    const nodes = [];
    let node = element[direction];
    for (; node && !isLike(node) && nodes.length < 12; node = node[direction]) nodes.push(node);
    return { nodes, bounded: node !== null && isLike(node) };
  });
  if (!before.bounded && !after.bounded) return null;
  // A checkbox comes before its text, and a button after.
  return element.matches("[type=checkbox], [type=radio]") ? after.nodes : before.nodes.reverse();
}

/** @param {Element} element @param {Segment} segment */
const comesBefore = (element, segment) => !(element.compareDocumentPosition(segment.node) & Node.DOCUMENT_POSITION_FOLLOWING);

/** @param {Element} element @param {Element} record @param {Segment[]} segments */
function recordText(element, record, segments) {
  // What follows a field is often computed from it, like a counter or a line total.
  const lasting = isTextField(element) && segments.some((segment) => comesBefore(element, segment))
    ? segments.map((segment) => (comesBefore(element, segment) ? segment : { ...segment, text: segment.text.replace(/[\d.,]+/g, "#") }))
    : segments;
  const text = withoutTimes(lasting);
  if (!text.some((segment) => segment.includes("⏱"))) return text;
  const own = withoutTimes(segmentsOf(record).segments).join();
  const onlyTimeDiffers = twinsOf(record).some((twin) => withoutTimes(segmentsOf(twin).segments).join() === own);
  return onlyTimeDiffers ? lasting.map((segment) => segment.text) : text;
}

/** The text that says what a lone control acts on. @param {Element} element @param {Element} wrapper @param {Segment[]} segments */
function wrapperText(element, wrapper, segments) {
  const isOutput = (/** @type {Segment} */ { node, text }) =>
    /^(\D{0,20}: ?)?\d{1,2}$/.test(text) || /\b(status|msg|message|out|output|result|log|count|counter)\b/i.test(parentOf(node)?.id ?? "");
  const labels = segments.filter((segment) => !segment.inButton && !isOutput(segment));
  const before = labels.filter((segment) => comesBefore(element, segment));
  if (isTextField(element)) return withoutTimes(before.slice(0, 1));
  const broad = wrapper.matches("body, main, form, [role=main]") || segments.length > 12 || holdsFields(wrapper);
  return withoutTimes(broad ? before.slice(0, 1) : before.length ? before : element.matches("input") ? labels.slice(0, 1) : []);
}

/** @param {Element} element @returns {{records: string[][], values: string[], keys: string[], around: string[], amounts?: string[]}} */
function contextOf(element) {
  const context = { records: /** @type {string[][]} */ ([]), values: /** @type {string[]} */ ([]), keys: /** @type {string[]} */ ([]), around: /** @type {string[]} */ ([]) };
  const run = flatRun(element);
  if (run) context.records.push(withoutTimes(readSegments(run).segments));
  /** @type {Element | undefined} */
  let record;
  /** @type {{wrapper: Element, segments: Segment[], values: string[]} | undefined} */
  let loose;
  for (const container of ancestorsOf(element).slice(0, 14)) {
    const isOneOfMany = isRecord(container) || isRepeated(container, element);
    if (!record) context.keys.push(...keysOf(container));
    if (!isOneOfMany && (record || loose)) continue;
    const read = segmentsOf(container);
    const segments = read.segments.filter((segment) => !element.contains(segment.node));
    const values = isTextField(element) ? read.values.filter((value) => value !== element.value) : read.values;
    if (!segments.some((segment) => !segment.inButton) && !values.length) {
      if (isOneOfMany && !record && container.matches("tr, [role=row]")) context.records.push(withoutTimes(segments));
    } else if (record) {
      // An outer record is known by its title, unless that is only the first of its inner records.
      const first = segments[0] && parentOf(segments[0].node);
      if (first && !record.parentElement?.contains(first)) context.records.push(withoutTimes(segments.slice(0, 1)));
      else if (first && !first.closest(CSS.escape(record.localName))?.matches(RECORDS) && container.contains(first)) {
        context.records.push(withoutTimes(segments.slice(0, 1)));
      }
      break;
    } else if (isOneOfMany) {
      record = container;
      context.records.push(recordText(element, container, segments));
      context.values = values;
    } else loose = { wrapper: container, segments, values };
  }
  if (!record && loose && !run) {
    context.records.push(wrapperText(element, loose.wrapper, loose.segments));
    context.around = withoutTimes(loose.segments);
    if (loose.wrapper !== document.body && !isTextField(element)) context.values = loose.values;
    // Where there are fields, a total follows what is typed, and its change is no surprise.
    const above = holdsFields(loose.wrapper) ? [] : loose.segments.filter((segment) => comesBefore(element, segment));
    return { ...context, amounts: above.map(({ text }) => text).join(" ").match(/\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?\p{Sc}/gu) ?? [] };
  }
  return context;
}

/** @param {Element} heading */
const levelOf = (heading) => Number(heading.ariaLevel ?? heading.localName.match(/^h(\d)$/)?.[1] ?? (heading.localName === "legend" ? 7 : 2));

/** The last headings in an element that could head what follows it. @type {(element: Element) => Element[]} */
const headingsIn = memoized((element) => {
  if (!element.matches(HEADINGS) && !element.firstElementChild) return [];
  if (element.matches(`${SET_APART}, dialog, [role=dialog]`)) return [];
  const all = element.matches(HEADINGS) ? [element] : [...element.querySelectorAll(HEADINGS)].slice(-8);
  return all.filter((heading) => {
    const path = ancestorsOf(heading);
    const inside = heading === element ? [] : path.slice(0, path.indexOf(element) + 1);
    const inCard = inside.some((card) => isRecord(card) || twinsOf(card).some((twin) => twin.getElementsByTagName(heading.localName)[0]));
    return heading.checkVisibility({ visibilityProperty: true }) && ![heading, ...inside].some(isPassing) && !inCard;
  });
});

/** The headings in force at an element, by level. @type {(element: Element) => Record<number, string>} */
const outlineOf = memoized((element) => {
  const parent = parentOf(element);
  if (!parent || element.matches(`${SET_APART}, dialog, [role=dialog], [role=alertdialog]`)) return {};
  /** @type {Record<number, string>} */
  const outline = {};
  let deepest = Infinity;
  let sibling = element.previousElementSibling;
  // Rows are told apart by their own text, and are too many to search.
  for (let steps = isRecord(element) ? Infinity : 0; sibling && steps < 40 && deepest > 1; sibling = sibling.previousElementSibling, steps++) {
    for (const heading of headingsIn(sibling).toReversed()) {
      if (levelOf(heading) < deepest) outline[(deepest = levelOf(heading))] = withoutTimes(segmentsOf(heading).segments).join(" ");
    }
  }
  const inherited = Object.entries(outlineOf(parent)).filter(([level]) => Number(level) < deepest);
  return { ...Object.fromEntries(inherited), ...outline };
});

/** @typedef {ReturnType<typeof meaningOf>} Meaning */

/** @param {Element} element @param {string} role @param {string} name */
function meaningOf(element, role, name) {
  // An option gets a hint such as "Press to select" as the pointer comes over it.
  const timeless = (role === "option" ? optionLabel(element) : name).replace(TICKING, "⏱");
  const { records, values, keys, around, amounts } = contextOf(element);
  // A toolbar stays as it is while an app moves from one record to the next.
  const subject = role === "button" && amounts && !element.closest(SET_APART) ? { amounts, path: location.pathname } : undefined;
  // Whether an area scrolls depends on how much is in it, which is not what it is.
  const identity = [role, /\p{L}{3}/u.test(timeless) ? timeless : name, element.getAttribute("href") ?? ""];
  return { identity, keys: [...keysOf(element), ...keys].join(), records, around, values, subject, outline: outlineOf(element) };
}

/** Whether one list is the other with things only added or only removed. @param {string[]} one @param {string[]} other */
function differOnlyByPresence(one, other) {
  const [shorter, longer] = one.length <= other.length ? [one, other] : [other, one];
  let matched = 0;
  for (const item of longer) if (item === shorter[matched]) matched++;
  return matched >= shorter.length;
}

/** @param {string[]} then @param {string[]} now */
function isSameRecord(then, now) {
  // When only the first part was read, an addition pushes the last of it out of sight.
  const kept = now.length >= MOST_SEGMENTS - 2 ? then.slice(0, MOST_SEGMENTS - 6) : then;
  return differOnlyByPresence(kept, now) && (!then.length || now.includes(then[0]));
}

/** How the meaning changed, in words; nothing if it did not. @param {Meaning} then @param {Meaning} now */
function changeOfMeaning(then, now) {
  if (then.identity[0] !== now.identity[0] || then.identity[1] !== now.identity[1]) {
    return `it is now ${now.identity[0]} ${JSON.stringify(clip(now.identity[1], 80))}`;
  }
  if (then.identity[2] !== now.identity[2]) return "it now links somewhere else";
  // A lone control is known by the first text around it, which a message that comes or goes above only shifts.
  const isShifted = then.around.length > 0 && now.around.length > 0 && then.records[0]?.length === 1 &&
    (now.around.length > then.around.length ? now.around.includes(then.records[0][0]) : then.around.indexOf(now.records[0]?.[0]) > 0 && now.around.length < then.around.length);
  const changed = isShifted ? -1 : then.records.findIndex((record, index) => !isSameRecord(record, now.records[index] ?? []));
  if (changed >= 0) return `its surroundings now show ${JSON.stringify(clip(now.records[changed]?.join(" ") ?? "", 120))}`;
  if (then.keys !== now.keys || !differOnlyByPresence(then.values, now.values)) return "its row or form now holds another record";
  if (then.subject && now.subject) {
    if (then.subject.path !== now.subject.path) return `the page is now ${clip(now.subject.path, 80)}`;
    if (!differOnlyByPresence(then.subject.amounts, now.subject.amounts)) return `the amounts above it are now ${clip(now.subject.amounts.join(", "), 80)}`;
  }
  const gone = Object.entries(then.outline).find(([level, heading]) => now.outline[Number(level)] !== heading);
  return gone && `it is no longer under the heading ${JSON.stringify(clip(gone[1], 80))}`;
}
