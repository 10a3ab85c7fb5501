// Where to rest the pointer, so that a control that shows on hover does.

import { bringTo, encloses, rectOf } from "../dom/geometry.js";
import { isRoot } from "../dom/properties.js";
import { nextFrame } from "../dom/timing.js";
import { ancestorsOf, elementAt, isWithin } from "../dom/tree.js";
import { elementOf } from "../refs/refs.js";
import { hiddenUntilHover } from "../semantics/hover.js";
import { boxesOf, isVisible } from "../semantics/visibility.js";
import { surfaceOf } from "../widgets/surface.js";
import { covered, pointsIn } from "./aim.js";

/** Each attempt tries another of the things that may be its host. Null once it shows. @param {{ref: string, attempt: number}} options */
export async function hoverPoint({ ref, attempt }) {
  if (attempt) await nextFrame().then(nextFrame);
  const element = elementOf(ref);
  if (surfaceOf(element)) return null;
  const hider = hiddenUntilHover(element) ?? element;
  const around = ancestorsOf(hider).filter((outer) => !isRoot(outer) && isVisible(outer));
  const hosts = [around[0], hider.previousElementSibling, around[1]].flatMap((host) =>
    host && isVisible(host) ? host : [],
  );
  if (!hosts.length) return null;
  const turn = [...hosts.slice(attempt % hosts.length), ...hosts];
  const pointOn = (/** @type {Element} */ host) => {
    // Its own place is the surest, if it has one.
    const own = rectOf(element).width && encloses(rectOf(host), rectOf(element)) ? [rectOf(element)] : [];
    return pointsIn([...own, ...boxesOf(host)]).find(({ x, y }) => isWithin(elementAt(x, y) ?? document, host));
  };
  if (!pointOn(turn[0]) || (window !== top && attempt))
    bringTo(rectOf(element).width ? element : turn[0], "center", "center");
  const [point, [middle]] = [turn.map(pointOn).find(Boolean), pointsIn(boxesOf(turn[0]))];
  const hit = !point && middle && elementAt(middle.x, middle.y);
  if (hit) throw covered(hit, element);
  return point ?? null;
}
