// Whether a list goes on over more pages.

import { squeeze } from "../pure/text.js";
import { shownIn } from "../semantics/visibility.js";

const waysOnward = () =>
  shownIn(document, "a[href], button:enabled").filter((control) => {
    const words = squeeze(control.ariaLabel ?? control.textContent);
    const named =
      /^(next( page)?|(load|show|view|see) (more|all)( (results|items|rows|products|posts))?|more results|older( posts)?|[›»>→])\W*$/i.test(
        words,
      ) || control.matches("[rel~=next]");
    return (
      (named || (words === "2" && /[?&/](p|page|offset|start|skip)\b/.test(control.getAttribute("href") ?? ""))) &&
      !control.closest(
        "[aria-disabled=true], .disabled, [class*=carousel], [class*=swiper], [aria-roledescription=carousel]",
      )
    );
  });

export const offersMoreRows = () => waysOnward().length > 0;

/** A link to a page with another name, and no number in it, leads to the next article. */
export const hasNextPage = () =>
  waysOnward().some(
    (way) =>
      !(way instanceof HTMLAnchorElement) ||
      way.pathname === location.pathname ||
      /\d[^/]*\/?$/.test(way.pathname + way.search),
  );
