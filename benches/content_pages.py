"""WCXB's saved pages, served from loopback, and its measure.

Their scripts cannot run with no network, and their styles hide text until those have. So both are off, and
`noscript` is shown.
"""

import gzip
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Errand, Model, Response, Site

HEADERS = {"content-type": "text/html; charset=utf-8", "content-security-policy": "default-src 'none'"}
# These would lead the browser to other hosts, whatever the policy says.
LEADS_AWAY = re.compile(r"<meta[^>]*http-equiv[^>]*>|<link[^>]*>|<base[^>]*>", re.I)


@dataclass
class Page:
    name: str
    kind: str
    html: str
    content: str


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def f1(found: str, wanted: str) -> float:
    one, other = Counter(words(found)), Counter(words(wanted))
    return 2 * (one & other).total() / (one.total() + other.total()) if one or other else 1


def pages_of(split: Path) -> Iterator[Page]:
    for path in sorted((split / "ground-truth").glob("*.json")):
        truth, saved = json.loads(path.read_text()), split / "html" / f"{path.stem}.html.gz"
        kind = (truth.get("_internal") or {}).get("page_type") or "article"
        html = gzip.decompress(saved.read_bytes()).decode(errors="replace")
        yield Page(
            path.stem,
            kind["primary"] if isinstance(kind, dict) else kind,
            html,
            truth["ground_truth"].get("main_content") or "",
        )


def scrape_all(pages: list[Page], keep: Callable[[dict[str, Any]], Any], **options: Any) -> list[Any]:
    """A page that cannot be read gives an empty answer."""
    by_path = {f"/{page.name}": page for page in pages}

    def serve(request: Any) -> Response:
        return (
            Response(
                re.sub(r"(</?)noscript\b", r"\1no-script", LEADS_AWAY.sub("", by_path[request.path].html)).encode(),
                headers=HEADERS,
            )
            if request.path in by_path
            else Response("", 404)
        )

    with closing(Model()) as model, Errand(model) as errand, closing(Site({"*": serve})) as site:

        def scrape(some: list[Page]) -> list[Any]:
            with errand.session(allowed_domains=[site.url.removeprefix("http://")]) as session:
                bodies = (
                    {"url": f"{site.url}/{page.name}", "scroll": False, "leave_out": "iframe", **options}
                    for page in some
                )
                return [keep(errand.call("POST", f"{session.path}/scrape", body).json()) for body in bodies]

        with ThreadPoolExecutor(2) as pool:
            return [
                one
                for some in pool.map(scrape, (pages[at : at + 25] for at in range(0, len(pages), 25)))
                for one in some
            ]
