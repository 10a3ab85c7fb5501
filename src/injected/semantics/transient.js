// Messages that come and go, which say nothing lasting about what is around them.

import { memoized } from "../dom/cache.js";
import { attributeOf, attributesOf, tagOf } from "../dom/properties.js";

const TRANSIENT =
  "output, [role=alert], [role=status], [role=log], [role=timer], [role=tooltip], [role=progressbar], [aria-pressed]";
const TRANSIENT_NAMES =
  /(^|[\s_-])(errors?|invalid|feedback|hint|help|helper|toast|spinner|clock|timer|countdown)($|[\s_-])/i;

export const isTransient = memoized((element) => {
  const marked =
    tagOf(element) === "output" || attributesOf(element).some((name) => name === "role" || name === "aria-pressed");
  return (
    (marked && element.matches(TRANSIENT)) ||
    TRANSIENT_NAMES.test(`${attributeOf(element, "class")} ${attributeOf(element, "id")}`)
  );
});
