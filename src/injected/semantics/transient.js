// Messages that come and go, which say nothing lasting about what is around them.

import { memoized } from "../dom/cache.js";
import { attributesOf, tagOf } from "../dom/properties.js";

const DECLARED =
  "output, [role=alert], [role=status], [role=log], [role=timer], [role=tooltip], [role=progressbar], [aria-pressed], " +
  "[aria-live]:not([aria-live=off], :has(h1, h2, h3, li, tr, p + p))";

export const isTransient = memoized(
  (element) =>
    (tagOf(element) === "output" ||
      attributesOf(element).some((name) => name === "role" || name === "aria-pressed" || name === "aria-live")) &&
    element.matches(DECLARED),
);
