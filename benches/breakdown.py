"""Where the time of an observation and of a session's start goes."""

import time
from collections import Counter
from contextlib import closing
from statistics import median
from typing import Any

from playwright.sync_api import Playwright, sync_playwright

from harness import Errand, Site
from measuring import PAGES, millis, serve_pages
from own_figures import rest

OBSERVATIONS: list[tuple[str, dict[str, Any], int]] = [
    ("medium", {}, 30),
    ("huge", {}, 30),
    ("huge", {"scope": "page", "max_chars": 2_000_000}, 4),
]
# A sample belongs to the first of these functions that is on its stack.
PARTS = {
    "elementAt": "Hit tests for dialogs and fixed layers",
    "describeAs": "States and addresses of controls",
    "listingOf": "Finding and naming controls",
    "walkPage": "Walking: each element's box, style and legibility",
    "(garbage collector)": "Garbage collection",
    "call": "The rest of the engine",
}


def engine_parts(profile: Any) -> Counter[str]:
    """Microseconds in each part."""
    names = {node["id"]: node["callFrame"]["functionName"] for node in profile["nodes"]}
    parents = {child: node["id"] for node in profile["nodes"] for child in node.get("children", [])}
    spent: Counter[str] = Counter()
    for node, micros in zip(profile["samples"], profile["timeDeltas"], strict=True):
        stack = set()
        while node:
            stack.add(names[node])
            node = parents.get(node)
        spent[next((part for name, part in PARTS.items() if name in stack), "")] += micros
    return spent


def observation(errand: Errand, playwright: Playwright, url: str, options: dict[str, Any], repeats: int) -> list[str]:
    with errand.session(url) as session:
        page = playwright.chromium.connect_over_cdp(session.info["cdp_url"]).contexts[0].pages[0]
        devtools = page.context.new_cdp_session(page)
        time.sleep(2)
        session.observe(**options)
        devtools.send("Profiler.enable")
        devtools.send("Profiler.start")
        total = sum(millis(lambda: session.observe(**options)) for _ in range(repeats)) * 1000
        spent = engine_parts(devtools.send("Profiler.stop")["profile"])
    inside = [spent[part] for part in PARTS.values()]
    return [f"{micros / total:.0%}" for micros in [*inside, total - sum(inside)]]


def start(site: Site, warm: int) -> str:
    samples = []
    with Errand(ERRAND_WARM_BROWSERS=warm) as errand:
        for _ in range(15):
            rest(errand)
            began = time.perf_counter()
            with errand.session() as session:
                opened = (time.perf_counter() - began) * 1000
                going = millis(lambda: session.must("goto", url=f"{site.url}/form"))
                load = session.js("performance.getEntriesByType('navigation')[0].loadEventEnd")
                samples.append((opened, load, going - load))
    return " | ".join(f"{median(part):.0f}" for part in zip(*samples, strict=True))


if __name__ == "__main__":
    with closing(serve_pages()) as site:
        with Errand() as errand, sync_playwright() as playwright:
            columns = [
                observation(errand, playwright, site.url + PAGES[name], options, repeats)
                for name, options, repeats in OBSERVATIONS
            ]
        print("| Part | Medium | Huge | Huge, whole |\n|---|---|---|---|")
        for row in zip([*PARTS.values(), "Outside the page: DevTools, the service and HTTP"], *columns, strict=True):
            print(f"| {' | '.join(row)} |")
        print(
            "\n| Pool | Opening the session | Loading the form | Settling, first observation and HTTP |\n|---|---|---|---|"
        )
        print(f"| Warm | {start(site, 2)} |\n| Empty | {start(site, 0)} |")
