// Choosing what to walk, and handing the lines to the service, which joins frames and applies the exact budget.

/** The marks of the last few observations, which their cursors point into. @type {Map<number, Mark[]>} */
const marksByObservation = new Map();
/** @type {WeakSet<Element>} */
const askedAboutShadow = new WeakSet();

/** What is on screen and the elements around it. These are walked even if a parent's box lies elsewhere. */
function onScreen() {
  /** @type {Set<Node>} */
  const pinned = new Set([document.documentElement, document.body]);
  const deadline = performance.now() + 25;
  for (const [x, y] of [[0.5, 0.5], [0.5, 0.97], [0.5, 0.03], [0.96, 0.94], [0.04, 0.94], [0.04, 0.5], [0.96, 0.5], [0.5, 0.85], [0.92, 0.08], [0.04, 0.03]]) {
    const element = performance.now() < deadline && elementAt(x * innerWidth, y * innerHeight);
    if (element) for (const node of [element, ...ancestorsOf(element)]) pinned.add(node);
  }
  return pinned;
}

/** @param {ConstructorParameters<typeof Walk>[0]} options @param {Element | null} modal */
function walkPage(options, modal) {
  const walk = new Walk(options);
  if (modal && (!options.from || isWithin(options.from.node, modal))) {
    const band = walk.band;
    walk.band = { top: -Infinity, bottom: Infinity };
    walk.element(modal, 0);
    walk.endLine();
    if (!walk.stopped) walk.add("(the page behind the dialog:)", "", { node: document.documentElement, offset: 0 }, new DOMRect());
    walk.endLine();
    Object.assign(walk, { band, from: undefined, path: new Set(), penalty: BEHIND_MODAL });
  }
  walk.except = modal;
  if (document.documentElement && !walk.stopped) walk.element(document.documentElement, 0);
  walk.endLine();
  return walk;
}

/** Widens the band until it holds a budget's worth, or the whole page. @param {number} budget @param {Element | null} modal */
function walkOutward(budget, modal) {
  const whole = (document.scrollingElement?.scrollHeight ?? 0) <= innerHeight * 4;
  const pinned = whole ? new Set() : onScreen();
  for (let margin = innerHeight * (whole ? 4 : 1); ; ) {
    const walk = walkPage({ top: -margin, bottom: innerHeight + margin, limit: budget * 2, pinned, from: undefined }, modal);
    const size = walk.lines.reduce((sum, line) => sum + line.size, 1);
    if (size >= budget || margin === Infinity || !walk.lines.some((line) => line.gap)) return walk;
    if (!pinned.size) for (const node of onScreen()) pinned.add(node);
    margin = margin > 1e7 ? Infinity : margin * Math.min(12, Math.max(1.3, (1.15 * budget) / size));
  }
}

/** Turns the farthest lines into gaps, so that no refs are made for them. @param {Line[]} lines @param {number} budget */
function dropFarthest(lines, budget) {
  let room = budget;
  for (const line of lines.toSorted((one, other) => Math.abs(one.distance) - Math.abs(other.distance))) {
    if (room < 0) line.gap = true;
    else room -= line.size;
  }
  return lines.filter((line, index) => !line.gap || !lines[index - 1]?.gap);
}

/** Elements that may hold a closed shadow root written in HTML, which only the browser can find. @param {Element[]} boxes */
function possibleHosts(boxes) {
  const unexplained = (/** @type {Element} */ element) => {
    if (element.localName.includes("-")) return true;
    if (!/^(div|span|section|article|aside|header|footer|main|nav|p|body)$/.test(element.localName)) return false;
    const style = styleOf(element);
    const inner = element.getBoundingClientRect().height - parseFloat(style.paddingTop) - parseFloat(style.paddingBottom);
    const sized = String(element.computedStyleMap().get("height")) !== "auto" || style.position === "absolute";
    return inner > 8 && !sized && getComputedStyle(element, "::before").content === "none";
  };
  const fresh = boxes.filter((element) => !askedAboutShadow.has(element)).slice(0, 200);
  for (const element of fresh) askedAboutShadow.add(element);
  return fresh.filter(unexplained).slice(0, 24).map(handleOf);
}

/** @param {Element} frame @returns {{x: number, y: number, scale: number}} Where its content starts in this document. */
function frameOrigin(frame) {
  const [rect, style] = [frame.getBoundingClientRect(), styleOf(frame)];
  const scale = rect.width / (/** @type {HTMLElement} */ (frame).offsetWidth || rect.width || 1);
  const [left, top] = [frame.clientLeft + parseFloat(style.paddingLeft), frame.clientTop + parseFloat(style.paddingTop)];
  return { x: rect.x + left * scale, y: rect.y + top * scale, scale };
}

/** @param {Element} frame */
const describeFrame = (frame) => ({
  handle: handleOf(frame),
  name: clip(squeeze(frame.ariaLabel ?? frame.getAttribute("title") ?? frame.getAttribute("name")), 80),
  box: boxOf(frame.getBoundingClientRect()),
  ...frameOrigin(frame),
});

/** @param {Line} line @param {number} mark */
function exportLine(line, mark) {
  const common = { distance: Math.round(line.distance), mark };
  if (line.gap) return { ...common, gap: true };
  if (line.frame) return { ...common, frame: describeFrame(line.frame) };
  /** @type {{text?: string, control?: Described}[]} */
  const parts = [];
  for (const part of line.parts) {
    const last = parts.at(-1);
    if (typeof part !== "string") parts.push({ control: { ...describe(part.element, part.role, part.name), name: part.shown } });
    else if (last?.text === undefined) parts.push({ text: part });
    else last.text += part;
  }
  return { ...common, parts, plain: line.plain };
}

/** @param {{id: number, budget: number, whole: boolean, from?: [number, number]}} options */
function snapshot({ id, budget, whole, from }) {
  const start = from ? marksByObservation.get(from[0])?.[from[1]] : undefined;
  if (from && !start?.node.isConnected) {
    throw new Refusal("stale_cursor", "the page changed where this cursor points; observe again without it");
  }
  const modal = modalDialog();
  const walk = whole
    ? walkPage({ top: -Infinity, bottom: Infinity, limit: budget, pinned: new Set(), from: start }, modal)
    : walkOutward(budget, modal);
  const lines = whole ? walk.lines : dropFarthest(walk.lines, budget);
  marksByObservation.set(id, lines.map((line) => line.mark));
  for (const old of [...marksByObservation.keys()].slice(0, -16)) marksByObservation.delete(old);
  return {
    url: location.href,
    title: clip(squeeze(document.title), 300),
    lines: lines.map(exportLine),
    hosts: possibleHosts(walk.emptyBoxes),
  };
}

/** The lines of the whole page that hold `text`, with a ref for each place. @param {{text: string}} options */
function findText({ text }) {
  const wanted = squeeze(text).toLowerCase();
  const { lines } = walkPage({ top: -Infinity, bottom: Infinity, limit: Infinity, pinned: new Set(), from: undefined }, null);
  const texts = lines.map((line) => squeeze(`${line.plain} ${line.parts.map((part) => (typeof part === "string" || part.plain ? "" : part.name)).join(" ")}`).toLowerCase());
  // A phrase can run over into the next line.
  const holds = (/** @type {number} */ index) => {
    const at = `${texts[index]} ${texts[index + 1] ?? ""}`.indexOf(wanted);
    return at >= 0 && at < texts[index].length;
  };
  const matches = lines.filter((_, index) => holds(index));
  const exported = matches.slice(0, 20).map((line) => {
    const place = line.mark.node instanceof Element ? line.mark.node : parentOf(line.mark.node);
    const hasRef = line.parts.some((part) => typeof part !== "string");
    return { ...exportLine(line, 0), place: place && !hasRef ? describe(place).ref : undefined };
  });
  return { total: matches.length, lines: exported };
}

/** The frames that a person could see in this document. */
const visibleFrames = () => queryDeep(FRAMES).filter(isFrame).filter(isVisible).map(describeFrame);
