// Whether a list goes on over more pages.

import { squeeze } from "../pure/text.js";
import { shownIn } from "../semantics/visibility.js";

export const offersMoreRows = () =>
  shownIn(document, "a[href], button:enabled").some((control) => {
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
