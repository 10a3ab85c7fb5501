"""How much of what a person can operate on real apps has a ref and a useful name. Usage: operable.py ARENA [-v]"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from harness import Errand, Session
from real_apps import App, real_apps

ORACLE = Path(__file__).with_name("operable_oracle.js").read_text()
COLUMNS = ["things", "no ref", "no useful name", "hint only", "characters"]
NO_FADING = "*, ::before, ::after { transition: none !important }"


class Oracle:
    def __init__(self, page: Page) -> None:
        self.page, self.devtools = page, page.context.new_cdp_session(page)
        self.ask(f"{ORACLE}; void (globalThis.oracle = operableThings(getEventListeners))")
        self.ask(f"document.adoptedStyleSheets.push(await new CSSStyleSheet().replace({json.dumps(NO_FADING)}))")

    def ask(self, expression: str) -> Any:
        options = {"expression": expression, "includeCommandLineAPI": True, "returnByValue": True, "replMode": True}
        answer = self.devtools.send("Runtime.evaluate", options)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def operable(self) -> set[int]:
        """The things that show, at once or when the real pointer rests on what is around them."""
        found = set(self.ask("oracle.shown()"))
        for place in self.ask("oracle.places()"):
            self.page.mouse.move(place["x"], place["y"])
            found.update(self.ask("oracle.shown()"))
        self.page.mouse.move(0, 0)
        return found


def judge(session: Session, page: Page) -> tuple[Counter[str], list[str]]:
    """The counts of one screen, and the markup of what is missing."""
    oracle = Oracle(page)
    operable, things = oracle.operable(), oracle.ask("oracle.describe()")
    observation, whole = session.observe(), session.observe(scope="page", max_chars=2_000_000)
    elements = [element for element in observation["elements"] if element["role"] not in ("list", "table")]
    found = {}
    for number in sorted(operable):
        match = next((element for element in elements if element["box"] in things[number]["boxes"]), None)
        if match:
            found[number] = match
            elements.remove(match)
    # What is not drawn has no box to be known by, so Errand is asked to point at it.
    for element in elements if operable - found.keys() else []:
        waits = "on_hover" in element["states"] and 0 <= element["box"][1] < 700
        if waits and session.act("hover", ref=element["ref"])["ok"]:
            found.setdefault(oracle.ask("oracle.hovered()"), element)

    def verdict(number: int) -> str | None:
        if number not in found:
            return "no ref"
        name, hint = found[number]["name"], found[number].get("hint")
        if re.search(r"[^\W_]", name):
            return None
        # A hint must tell the control from the others beside it.
        beside = [element for other, element in found.items() if things[other]["parent"] == things[number]["parent"]]
        return (
            "hint only" if hint and [element.get("hint") for element in beside].count(hint) == 1 else "no useful name"
        )

    verdicts = {number: kind for number in operable if (kind := verdict(number))}
    counts = Counter(verdicts.values()) + Counter(things=len(operable), characters=len(whole["snapshot"]))
    hints = {number: found.get(number, {}).get("hint", "") for number in verdicts}
    return counts, [f"{kind} {hints[number]}: {things[number]['markup']}" for number, kind in verdicts.items()]


def measure(apps: list[App], verbose: bool) -> None:
    print(f"| App | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    total: Counter[str] = Counter()
    with Errand() as errand, sync_playwright() as playwright:
        for app in apps:
            counts: Counter[str] = Counter()
            with errand.session() as session:
                app.sign_in(session)
                page = playwright.chromium.connect_over_cdp(session.info["cdp_url"]).contexts[0].pages[0]
                for screen in app.screens:
                    app.open(session, screen)
                    own, missing = judge(session, page)
                    counts += own
                    for line in missing if verbose else []:
                        print(f"  {screen} {line}")
            print(f"| {app.name} | {' | '.join(str(counts[column]) for column in COLUMNS)} |")
            total += counts
    print(f"| All | {' | '.join(str(total[column]) for column in COLUMNS)} |")
    print(f"Missing: {(total['no ref'] + total['no useful name']) / total['things']:.1%}")


if __name__ == "__main__":
    with real_apps(Path(sys.argv[1])) as started:
        measure(started, "-v" in sys.argv)
