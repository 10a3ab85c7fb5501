// Choosing where to turn the wheel, and seeing how far that went.

const scrolling = { area: /** @type {Element} */ (document.documentElement), start: 0, sideways: false };

const scrollOffset = () => (scrolling.sideways ? scrolling.area.scrollLeft : scrolling.area.scrollTop);

/** @param {Element} area @param {boolean} sideways */
const overflows = (area, sideways) => (sideways ? area.scrollWidth > area.clientWidth + 2 : area.scrollHeight > area.clientHeight + 2);

/** @param {Element | null} element @param {boolean} sideways */
const scrollerAround = (element, sideways) =>
  element && [element, ...ancestorsOf(element)].find((area) => overflows(area, sideways) && scrolls(area, styleOf(area)));

/** With no element: a dialog's area, else the page, else the largest area on screen. @param {boolean} sideways */
function mainScroller(sideways) {
  const page = document.scrollingElement ?? document.documentElement;
  if (overflows(page, sideways) && !modalDialog()) return page;
  const areas = [0.5, 0.15, 0.85].flatMap((x) => [0.5, 0.15, 0.85].flatMap((y) => scrollerAround(elementAt(x * innerWidth, y * innerHeight), sideways) ?? []));
  return areas.sort((one, other) => other.clientWidth * other.clientHeight - one.clientWidth * one.clientHeight)[0] ?? page;
}

/** @param {{ref?: string, sideways: boolean}} options */
async function beginScroll({ ref, sideways }) {
  const page = document.scrollingElement ?? document.documentElement;
  const area = ref ? (scrollerAround(operable(ref, false).element, sideways) ?? page) : mainScroller(sideways);
  if (area !== page || window !== top) {
    bringTo(area, "nearest");
    await nextFrame();
  }
  Object.assign(scrolling, { area, sideways });
  scrolling.start = scrollOffset();
  // The wheel turns whatever is under it, so it needs a spot where no inner area or frame is.
  const spots = area === page ? [0.5, 0.02, 0.98].flatMap((x) => [0.5, 0.1, 0.9].map((y) => ({ x: x * innerWidth, y: y * innerHeight }))) : pointsIn(boxesOf(area));
  const point = spots.find(({ x, y }) => {
    const hit = elementAt(x, y);
    return hit && !hit.matches("iframe, canvas") && (scrollerAround(hit, sideways) ?? page) === area;
  });
  const size = sideways ? Math.min(area.clientWidth, innerWidth) : Math.min(area.clientHeight, innerHeight);
  return { ...(point ?? spots[0] ?? { x: 1, y: 1 }), size, inner: area !== page };
}

/** How much room is left in the direction of `sign`. @param {{sign: number}} options */
function scrollRoom({ sign }) {
  const { area, sideways } = scrolling;
  const range = sideways ? area.scrollWidth - area.clientWidth : area.scrollHeight - area.clientHeight;
  // Reversed and right-to-left areas count from their far end, in negative numbers.
  const style = styleOf(area);
  const reversed = sideways ? style.direction === "rtl" : style.flexDirection === "column-reverse";
  const position = reversed ? range + scrollOffset() : scrollOffset();
  return Math.max(0, Math.floor(sign > 0 ? range - position : position));
}

/** Waits until the area has come to rest, and reads the rows that it then holds. @param {{read: boolean}} options */
async function afterWheel({ read }) {
  let [last, still] = [scrolling.start, 0];
  for (let frames = 0; frames < 30 && still < (scrollOffset() === scrolling.start ? 6 : 2); frames++) {
    await nextFrame();
    still = scrollOffset() === last ? still + 1 : 0;
    last = scrollOffset();
  }
  const moved = Math.round(Math.abs(last - scrolling.start));
  scrolling.start = last;
  return { moved, rows: read ? rowsInSight() : [] };
}

/** The lines that the area shows now, top to bottom: a virtual list's order in the DOM is not the order shown. */
function rowsInSight() {
  const rect = scrolling.area.getBoundingClientRect();
  const walk = new Walk({ top: rect.top, bottom: rect.bottom, limit: 20_000, pinned: new Set([scrolling.area]), from: undefined });
  walk.children(scrolling.area, rect, 0);
  walk.endLine();
  const topOf = (/** @type {Line} */ { mark }) => (mark.node instanceof Element ? mark.node.getBoundingClientRect() : textRect(mark.node)).top;
  return walk.lines.filter((line) => line.plain.trim()).sort((one, other) => topOf(one) - topOf(other)).map((line) => line.plain.split(APART).map(squeeze).filter(Boolean).join(" | "));
}
