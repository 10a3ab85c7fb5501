// Choosing where to turn the wheel, and seeing how far that went.

import { bringTo, overflows, rectOf, scrolls, textRect } from "../dom/geometry.js";
import { positionOf, styleOf } from "../dom/properties.js";
import { nextFrame } from "../dom/timing.js";
import { ancestorsOf, elementAt, isWithin } from "../dom/tree.js";
import { APART, wordsOf } from "../observe/line.js";
import { Walk } from "../observe/walk.js";
import { squeeze } from "../pure/text.js";
import { frontDialog } from "../semantics/dialog.js";
import { boxesOf } from "../semantics/visibility.js";
import { operable, pointsIn } from "./aim.js";

const scrolling = { area: /** @type {Element} */ (document.documentElement), start: 0, sideways: false };

const scrollOffset = () => (scrolling.sideways ? scrolling.area.scrollLeft : scrolling.area.scrollTop);

/** @param {Element | null} element @param {boolean} sideways */
const scrollerAround = (element, sideways) =>
  element &&
  [element, ...ancestorsOf(element)].find((area) => overflows(area, sideways) && scrolls(area, styleOf(area)));

/** With no element: a dialog's area, else the page, else the largest area on screen. @param {boolean} sideways */
function mainScroller(sideways) {
  const page = document.scrollingElement ?? document.documentElement;
  if (overflows(page, sideways) && !frontDialog()) return page;
  const areas = [0.5, 0.15, 0.85].flatMap((x) =>
    [0.5, 0.15, 0.85].flatMap((y) => scrollerAround(elementAt(x * innerWidth, y * innerHeight), sideways) ?? []),
  );
  return (
    areas.sort((one, other) => other.clientWidth * other.clientHeight - one.clientWidth * one.clientHeight)[0] ?? page
  );
}

/** @param {{ref?: string, sideways: boolean}} options */
export async function beginScroll({ ref, sideways }) {
  const page = document.scrollingElement ?? document.documentElement;
  const area = ref ? (scrollerAround(operable(ref, false).element, sideways) ?? page) : mainScroller(sideways);
  if (area !== page || window !== top) {
    bringTo(area, "nearest");
    await nextFrame();
  }
  Object.assign(scrolling, { area, sideways });
  scrolling.start = scrollOffset();
  // The wheel turns whatever is under it, so it needs a spot where no inner area or frame is.
  const spots =
    area === page
      ? [0.5, 0.02, 0.98].flatMap((x) => [0.5, 0.1, 0.9].map((y) => ({ x: x * innerWidth, y: y * innerHeight })))
      : pointsIn(boxesOf(area));
  const point = spots.find(({ x, y }) => {
    const hit = elementAt(x, y);
    return hit && !hit.matches("iframe, canvas") && (scrollerAround(hit, sideways) ?? page) === area;
  });
  const size = sideways ? Math.min(area.clientWidth, innerWidth) : Math.min(area.clientHeight, innerHeight);
  return { ...(point ?? spots[0] ?? { x: 1, y: 1 }), size, inner: area !== page };
}

/** How much room is left in the direction of `sign`. @param {{sign: number}} options */
export function scrollRoom({ sign }) {
  const { area, sideways } = scrolling;
  const range = sideways ? area.scrollWidth - area.clientWidth : area.scrollHeight - area.clientHeight;
  // Reversed and right-to-left areas count from their far end, in negative numbers.
  const style = styleOf(area);
  const reversed = sideways ? style.direction === "rtl" : style.flexDirection === "column-reverse";
  const position = reversed ? range + scrollOffset() : scrollOffset();
  return Math.max(0, Math.floor(sign > 0 ? range - position : position));
}

/** Waits until the area has come to rest, and reads the rows that it then holds. @param {{read: boolean}} options */
export async function afterWheel({ read }) {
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
export function rowsInSight() {
  const { area } = scrolling;
  const rect = rectOf(area);
  // The band is wider than the area, so that no row is cut in two.
  const walk = new Walk({
    top: rect.top - 300,
    bottom: rect.bottom + 300,
    limit: 40_000,
    pinned: new Set([area]),
    from: undefined,
  });
  walk.children(area, rect, 0);
  walk.endLine();
  const isStuck = (/** @type {Element} */ part) =>
    area.scrollTop > 0 &&
    positionOf(part) === "sticky" &&
    Math.abs(rectOf(part).top - rect.top - area.clientTop - parseFloat(styleOf(part).top)) < 2 &&
    isWithin(part, area);
  const placed = walk.lines
    .filter((line) => wordsOf(line).trim() && !ancestorsOf(line.mark.node).some(isStuck))
    .map((line) => ({
      line,
      box: line.mark.node instanceof Element ? rectOf(line.mark.node) : textRect(line.mark.node),
    }));
  const shown = placed
    .filter(({ box }) => box.bottom >= rect.top && box.top <= rect.bottom)
    .sort((one, other) => one.box.top - other.box.top);
  return shown.map(({ line }) => wordsOf(line).split(APART).map(squeeze).filter(Boolean).join(" | "));
}
