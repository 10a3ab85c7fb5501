"""Pages per second and peak memory beside crawl4ai, on a documentation site and on one that scripts draw."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import Any

import psutil

from harness import ROOT, Errand, Site, chromium
from measuring import memory
from verified_pages import serve_manuals

CONCURRENCY, PAGES, FEWEST_CHARS = 2, 200, 200
SHELL = """<!doctype html><title>Shop</title><div id=app></div><script>
fetch('/api' + location.pathname).then((answer) => answer.json()).then(({id, parts}) => app.innerHTML =
  `<h1>Product ${id}</h1><table>${parts.map((part) => `<tr><td><a href=/${part}>Part ${part}</a><td>${part * 3} €`).join('')}</table>`)
</script>"""
Result = tuple[float, list[int]]


def shop(request: Any) -> Any:
    if not request.path.startswith("/api/"):
        return SHELL
    number = int(request.path.removeprefix("/api/"))
    return {"id": number, "parts": [(number * 20 + n) % 2000 for n in range(1, 21)]}


def with_peak(root: psutil.Process, work: Callable[[], Result]) -> str:
    """The cells of a row. Memory is that of the process and all that it started."""
    peak = 0.0
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        while not future.done():
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, memory([root, *root.children(recursive=True)]))
            time.sleep(1)
    seconds, sizes = future.result()
    return f"{sum(size >= FEWEST_CHARS for size in sizes)} of {len(sizes)} | {len(sizes) / seconds:.1f} | {peak:.0f}"


def by_errand(**request: Any) -> str:
    with Errand(ERRAND_WARM_BROWSERS=0) as errand:

        def crawl() -> Result:
            started = time.perf_counter()
            path = (
                "/v1/crawls/"
                + errand.post("/v1/crawls", concurrency=CONCURRENCY, pages_per_second=1000, **request)["id"]
            )
            while not errand.get(f"{path}?wait=100")["finished_at"]:
                pass
            lines = errand.call("GET", f"{path}/pages?format=jsonl").content.splitlines()
            return time.perf_counter() - started, [len(json.loads(line)["markdown"]) for line in lines]

        return with_peak(errand.service, crawl)


def by_crawl4ai(urls: list[str], wait_for: str) -> str:
    command = [
        str(ROOT / ".cache/crawl4ai/bin/python"),
        str(ROOT / "benches/peer_crawl4ai.py"),
        chromium(),
        str(CONCURRENCY),
        wait_for,
    ]
    with tempfile.TemporaryDirectory() as home:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "CRAWL4AI_NO_CLOUD_NOTICE": "1",
        }
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
            return with_peak(
                psutil.Process(peer.pid), lambda: json.loads(peer.communicate(json.dumps(urls))[0].splitlines()[-1])
            )


with ExitStack() as stack:
    manual = serve_manuals(stack)("doc/postgresql-doc-15/html/*.html")[::5][:PAGES]
    site = stack.enter_context(
        closing(Site({"*": shop, "/robots.txt": "", "/sitemap.xml": "", "/api/favicon.ico": ""}))
    )
    print("| Site | Tool | Pages with text | Pages per second | Peak memory (MiB) |\n|---|---|---|---|---|")
    for name, urls, wait_for in [("Manual", manual, ""), ("Shop", [f"{site.url}/{n}" for n in range(PAGES)], "css:h1")]:
        print(f"| {name} | Errand | {by_errand(urls=urls)} |", flush=True)
        print(f"| {name} | crawl4ai | {by_crawl4ai(urls, wait_for)} |", flush=True)
    print(f"| Shop, by its links | Errand | {by_errand(url=f'{site.url}/0', limit=PAGES * 10)} |")
