"""`errand browser` and agent-browser, in turns, each command in a process of its own."""

import re
import subprocess
from collections.abc import Callable
from contextlib import closing
from statistics import median

from harness import Errand, Site
from measuring import PAGES, millis, repeated, serve_pages
from peers import Figures, agent_browser_shell


def one_turn(call: Callable[..., str], site: Site, then_look: Callable[[], object], whole: list[str]) -> Figures:
    """`then_look` is what the tool needs after an action to show the page."""
    figures = {"Open a session on the form": [millis(lambda: (call("open", f"{site.url}/form"), then_look()))]}
    refs = dict(re.findall(r'"(\w+) ?" \[ref=(\w+)', call("snapshot")))
    figures["Fill, and see the page"] = repeated(lambda: (call("fill", "@" + refs["Name"], "Ada"), then_look()))
    figures["Click, and see the page"] = repeated(lambda: (call("click", "@" + refs["Add"]), then_look()))
    figures["Click alone"] = repeated(lambda: call("click", "@" + refs["Add"]))
    assert re.search(r"\b16\b", call("snapshot"))
    for name, path in PAGES.items():
        call("open", site.url + path)
        figures[f"Snapshot of the whole {name} page"] = repeated(lambda: call("snapshot", *whole), 3)
    call("close")
    return figures


with closing(serve_pages()) as site, Errand() as errand, agent_browser_shell() as (peer, _):

    def own(*arguments: str) -> str:
        return subprocess.check_output([errand.binary, "browser", *arguments], env=errand.env, text=True)

    turns = [
        (
            one_turn(own, site, lambda: None, ["--all", "--max-chars=2000000"]),
            one_turn(peer, site, lambda: peer("snapshot"), []),
        )
        for _ in range(3)
    ]
    print("| Command (ms) | Errand | agent-browser | Ratio |\n|---|---|---|---|")
    for work in turns[0][0]:
        ours, theirs = (median(figure for turn in turns for figure in turn[tool][work]) for tool in (0, 1))
        print(f"| {work} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} |")
