"""One MiniWoB++ episode. Only the harness evaluates script: to start it, lift its time limit and read its reward."""

import mimetypes
import re
from typing import Any

from harness import ROOT, Errand, Response, Site

PAGES = ROOT / ".cache/miniwob/miniwob/html"
# The scoreboard is not part of a task, and would tell an agent its reward. An ended episode stays as it was left.
START = """Math.seedrandom('%d'); core.EPISODE_MAX_TIME = 1e9; core.countdownTimer = () => {}; core.startEpisodeReal();
    core.startEpisode = () => {}; document.querySelectorAll('#reward-display, #click-canvas').forEach(part => part.style.display = 'none');
    document.getElementById('query').innerText"""
Element = dict[str, Any]


def serve_tasks() -> Site:
    def page(request: Any) -> Response:
        path = PAGES / request.path.lstrip("/")
        if not path.is_file() or ".." in request.path:
            return Response("", 404)
        return Response(path.read_bytes(), headers={"content-type": mimetypes.guess_type(path)[0] or "text/plain"})

    return Site({"*": page})


def all_tasks() -> list[str]:
    return sorted(path.stem for path in (PAGES / "miniwob").glob("*.html"))


class Episode:
    def __init__(self, errand: Errand, site: Site, task: str, seed: int) -> None:
        self.session = errand.session(f"{site.url}/miniwob/{task}.html")
        self.query: str = " ".join(self.session.js(START % seed).split())
        self.observation = self.session.observe()

    def finish(self) -> float:
        reward = self.session.js("WOB_DONE_GLOBAL ? WOB_RAW_REWARD_GLOBAL : 0")
        self.session.close()
        return float(reward)

    def asks(self, pattern: str) -> tuple[str, ...]:
        found = re.search(pattern, self.query)
        assert found, self.query
        return found.groups()

    @property
    def quoted(self) -> list[str]:
        return re.findall(r'"(.*?)"', self.query)

    @property
    def text(self) -> str:
        return str(self.observation["snapshot"])

    def all(self, role: str | None = None, name: str | None = None, hint: str = "") -> list[Element]:
        return [
            element
            for element in self.observation["elements"]
            if role in (None, element["role"]) and name in (None, element["name"]) and hint in element.get("hint", "")
        ]

    def one(self, role: str | None = None, name: str | None = None, hint: str = "") -> Element:
        found = self.all(role, name, hint)
        assert found, f"no {role} {name!r} {hint!r}"
        return found[0]

    def do(self, kind: str, element: Element | None = None, **fields: Any) -> None:
        self.observation = self.session.must(kind, **({"ref": element["ref"]} if element else {}), **fields)[
            "observation"
        ]

    def click(self, name: str, role: str | None = None) -> None:
        self.do("click", self.one(role, name))
