"""Each feature through REST, on a small input and one ten times as large, beside the nearest peer or a floor.

Name groups, such as `actions` or `files`, to time only those.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import jsonschema
from playwright.sync_api import Browser, FilePayload, Page, sync_playwright
from websockets.sync.client import connect

from feature_documents import READERS, documents
from feature_pages import ROWS, records, serve, words
from harness import Errand, Model, Postgres, Site, act, chromium, done, reply
from measuring import millis, repeated
from own_figures import rest, rested
from peers import FLAGS

# What is timed, the peer or floor, and the medians of both in milliseconds.
Row = tuple[str, str, float, float]
CELLS = "[...document.querySelectorAll('tbody tr')].map(({cells: [a, b, c]}) => ({name: a.innerText, town: b.innerText, amount: +c.innerText}))"


@dataclass
class Bench:
    errand: Errand
    model: Model
    postgres: Postgres
    site: Site
    browser: Browser
    scale: int

    def rested(self, work: Callable[[], object], repeats: int = 3) -> float:
        """For work that takes a browser from the pool, or competes with its refill."""
        return median([rested(self.errand, work) for _ in range(repeats + 1)][1:])

    def in_new_page(self, url: str, then: Callable[[Page], object], **options: Any) -> None:
        with self.browser.new_context(**options) as context:
            page = context.new_page()
            page.goto(url)
            then(page)


def timed(work: Callable[[], object], repeats: int = 5) -> float:
    return median(repeated(work, repeats))


def actions(bench: Bench) -> Iterator[Row]:
    """Errand answers with the page after the action, so Playwright takes its snapshot too."""
    url, turn, text = f"{bench.site.url}/desk/{100 * bench.scale}", count(), words(1, 3 * bench.scale)
    with bench.errand.session(url) as session, bench.browser.new_context() as context:
        (page := context.new_page()).goto(url)
        page.on("dialog", lambda dialog: dialog.accept())
        file = bench.errand.ok("POST", f"{session.path}/files", files={"file": ("a.txt", b"a")})["id"]
        do, upload = session.must, FilePayload(name="a.txt", mimeType="text/plain", buffer=b"a")

        def new_tab() -> None:
            with context.new_page() as other:
                other.goto(url)
                other.locator("body").aria_snapshot()

        pairs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
            "click": (lambda: do("click", selector="#add"), lambda: page.click("#add")),
            "hover": (lambda: do("hover", selector="#ask"), lambda: page.hover("#ask")),
            "fill": (lambda: do("fill", selector="#note", value=text), lambda: page.fill("#note", text)),
            "select": (
                lambda: do("select", selector="#town", value=f"Town {next(turn) % 20}"),
                lambda: page.select_option("#town", f"Town {next(turn) % 20}"),
            ),
            "check": (
                lambda: do("check", selector="#agree", checked=next(turn) % 2 == 0),
                lambda: page.set_checked("#agree", next(turn) % 2 == 0),
            ),
            "press": (lambda: do("press", selector="#note", key="End"), lambda: page.press("#note", "End")),
            "drag": (
                lambda: do("drag", selector="#card", to={"selector": "#lane"}),
                lambda: page.drag_and_drop("#card", "#lane"),
            ),
            "upload": (
                lambda: do("upload", selector="#file", file_ids=[file]),
                lambda: page.set_input_files("#file", upload),
            ),
            "click and dialog": (
                lambda: (do("click", selector="#ask"), do("dialog", accept=True)),
                lambda: page.click("#ask"),
            ),
            "wait": (lambda: do("wait", text="Lane"), lambda: page.get_by_text("Lane").wait_for()),
            "find": (lambda: do("find", text="Lane"), lambda: page.get_by_text("Lane").all_inner_texts()),
            "evaluate": (lambda: do("evaluate", expression="1"), lambda: page.evaluate("1")),
            "read": (lambda: do("read"), lambda: page.inner_text("body")),
            "scroll": (lambda: do("scroll", direction="down", amount=100), lambda: page.mouse.wheel(0, 100)),
            "goto": (lambda: do("goto", url=url), lambda: page.goto(url)),
            "new_tab and close_tab": (lambda: (do("new_tab", url=url), do("close_tab")), new_tab),
        }
        rest(bench.errand)
        for name, (ours, theirs) in pairs.items():
            yield (
                f"`{name}`",
                "Playwright",
                timed(ours),
                timed(lambda: (theirs(), page.locator("body").aria_snapshot())),  # noqa: B023
            )
        shot = partial(bench.errand.get, f"{session.path}/screenshot")
        yield "A screenshot", "Playwright", timed(shot), timed(lambda: page.screenshot(type="jpeg"))


def code(bench: Bench) -> Iterator[Row]:
    url, some = f"{bench.site.url}/desk/{100 * bench.scale}", 10 * bench.scale
    with bench.errand.session(url) as session, bench.browser.new_context() as context:
        (page := context.new_page()).goto(url)
        buttons, rows = page.get_by_role("button", name="Mark"), page.locator("tbody tr")
        loops: dict[str, tuple[str, Callable[[], object]]] = {
            "Code reads all records": (
                "output(await page.records())",
                lambda: (page.evaluate(CELLS), page.locator("body").aria_snapshot()),
            ),
            "Code reads a tenth of the rows one by one": (
                f"for (let n = 0; n < {some}; n++) await page.locator('tbody tr').nth(n).innerText()",
                lambda: [rows.nth(n).inner_text() for n in range(some)],
            ),
            "Code clicks in a tenth of the rows": (
                f"for (let n = 0; n < {some}; n++) await page.getByRole('button', {{name: 'Mark'}}).nth(n).click()",
                lambda: [buttons.nth(n).click() for n in range(some)],  # type: ignore[func-returns-value]
            ),
        }
        for name, (source, theirs) in loops.items():
            yield name, "Playwright", timed(partial(session.must, "code", code=source), 1), timed(theirs, 1)


def scrapes(bench: Bench) -> Iterator[Row]:
    article, table = f"{bench.site.url}/article/{20 * bench.scale}", f"{bench.site.url}/table/{300 * bench.scale}"
    scrape = partial(bench.errand.post, "/v1/scrape")
    text = bench.rested(lambda: bench.in_new_page(article, lambda page: page.inner_text("body")))
    yield "Scrape an article", "Playwright's text", bench.rested(lambda: scrape(url=article)), text
    yield (
        "Its main content",
        "Playwright's text",
        bench.rested(lambda: scrape(url=article, only_main_content=True)),
        text,
    )
    assert scrape(url=table, response_format=ROWS)["verified"]
    yield (
        "Extract and check a table",
        "Playwright and jsonschema",
        bench.rested(lambda: scrape(url=table, response_format=ROWS)),
        bench.rested(lambda: bench.in_new_page(table, lambda page: jsonschema.validate(page.evaluate(CELLS), ROWS))),
    )
    urls = [f"{bench.site.url}/page/{n}" for n in range(20 * bench.scale)]

    def crawl() -> None:
        started = bench.errand.post("/v1/crawls", urls=urls, pages_per_second=1000)
        assert bench.errand.get(f"/v1/crawls/{started['id']}?wait=100")["pages_done"] == len(urls)

    def visit(page: Page) -> None:
        for url in urls[1:]:
            page.goto(url)
            page.inner_text("body")

    yield (
        "Crawl",
        "Playwright's text",
        bench.rested(crawl, 1),
        bench.rested(lambda: bench.in_new_page(urls[0], visit), 1),
    )


def files(bench: Bench) -> Iterator[Row]:
    with bench.errand.session() as session, tempfile.NamedTemporaryFile() as large:

        def upload(name: str, content: bytes) -> Any:
            return bench.errand.ok("POST", f"{session.path}/files", files={"file": (name, content)})["id"]

        rest(bench.errand)
        for ending, content in documents(bench.scale).items():
            (peer, read), ours = READERS[ending], partial(session.scrape, file_id=upload(f"a.{ending}", content))
            yield f"Read {ending.upper()}", peer, timed(ours, 3), timed(lambda: read(io.BytesIO(content)), 3)  # noqa: B023
        Path(large.name).write_bytes(content := os.urandom(5_000_000 * bench.scale))
        fresh, stored = (
            (os.urandom(16) + content for _ in count()),
            bench.postgres.sql(f"\\lo_import {large.name}").split()[-1],
        )
        psql = partial(timed, repeats=3)
        yield (
            "Upload a file",
            "psql's `\\lo_import`",
            timed(lambda: upload("a.bin", next(fresh)), 3),
            psql(lambda: bench.postgres.sql(f"\\lo_import {large.name}")),
        )
        download = partial(bench.errand.get, f"{session.path}/files/{upload('a.bin', content)}")
        yield (
            "Download it",
            "psql's `\\lo_export`",
            timed(download, 3),
            psql(lambda: bench.postgres.sql(f"\\lo_export {stored} {large.name}")),
        )


def runs(bench: Bench) -> Iterator[Row]:
    errand, form, table = bench.errand, f"{bench.site.url}/form", f"{bench.site.url}/table/{300 * bench.scale}"
    bench.model.play(reply(act("fill", "Name", value="Ada"), act("click", "Send"), done(evidence=["Thank you"])))
    path = (
        "/v1/functions/"
        + errand.post("/v1/functions", run_id=errand.succeed(url=form)["id"], name="send", parameters={"name": "Ada"})[
            "id"
        ]
    )

    def batch(size: int) -> None:
        queued = errand.post(f"{path}/batch", calls=[{"inputs": {"name": f"Bo {n}"}} for n in range(size)])
        assert all(errand.wait(run)["verified"] for run in queued["items"])

    def scripts(size: int) -> None:
        for _ in range(size):
            with bench.browser.browser_type.launch(executable_path=chromium(), args=FLAGS) as browser:
                (page := browser.new_page()).goto(form)
                page.get_by_label("Name").fill("Bo")
                page.get_by_role("button").click()
                page.get_by_text("Thank you").wait_for()

    size, peer = 3 * bench.scale, "Playwright, a browser each"
    yield (
        "A batch of function calls",
        peer,
        bench.rested(lambda: batch(size), 1),
        bench.rested(lambda: scripts(size), 1),
    )
    wanted, source = (
        records(300 * bench.scale),
        "output((await page.records()).map((r) => ({name: r.Name, town: r.Town, amount: +r.Amount})))",
    )
    script_run = partial(errand.succeed, url=table, script=[{"type": "code", "code": source}])
    checked = script_run(response_format=ROWS)
    assert checked["verified"] and checked["output"] == wanted
    yield (
        "A run that checks a table",
        "The same with no schema",
        bench.rested(lambda: script_run(response_format=ROWS)),
        bench.rested(script_run),
    )

    steps = [{"type": "goto", "url": f"{bench.site.url}/page/{n}"} for n in range(5 * bench.scale)]
    filmed = f"/v1/runs/{errand.succeed(script=steps)['id']}"
    with tempfile.TemporaryDirectory() as folder:
        for number, mark in enumerate(errand.get(f"{filmed}/replay-marks")["items"]):
            Path(folder, f"{number}.jpg").write_bytes(errand.get(f"{filmed}/steps/{mark['step']}/screenshot"))
        encode = "ffmpeg -y -v error -framerate 1 -i %d.jpg -preset veryfast -pix_fmt yuv420p replay.mp4".split()  # noqa: SIM905
        floor = bench.rested(lambda: subprocess.run(encode, cwd=folder, check=True), 1)
    yield "A run's video", "ffmpeg alone", millis(lambda: errand.get(f"{filmed}/replay.mp4")), floor


def profiles(bench: Bench) -> Iterator[Row]:
    url, size = f"{bench.site.url}/form", 100 * bench.scale
    cookie = {"path": "/", "expires": -1, "httpOnly": False, "secure": False, "sameSite": "Lax"}
    state = {
        "cookies": [
            {"name": f"c{n}", "value": "v" * 40, "domain": f"site{n // 10}.test", **cookie} for n in range(size)
        ],
        "origins": [
            {"origin": bench.site.url, "localStorage": [{"name": f"k{n}", "value": words(n, 50)} for n in range(size)]}
        ],
    }
    profile = bench.errand.post("/v1/profiles", name="large")["id"]
    bench.errand.ok("PUT", f"/v1/profiles/{profile}/state", state)
    theirs = partial(bench.in_new_page, url, storage_state=state)
    yield (
        "Open a page with a profile",
        "Playwright",
        bench.rested(lambda: bench.errand.session(url, profile=profile).close()),
        bench.rested(lambda: theirs(lambda _: None)),
    )
    with bench.errand.session(url, profile=profile) as session:
        ours, figures = bench.rested(lambda: bench.errand.post(f"{session.path}/profile", name="copy")), list[float]()
        theirs(lambda page: figures.append(timed(lambda: page.context.storage_state(indexed_db=True))))
    yield "Save a profile", "Playwright", ours, figures[0]


def live(bench: Bench) -> Iterator[Row]:
    """From a key to the picture that shows it, at the pace of someone who types."""
    url = f"{bench.site.url}/desk/{100 * bench.scale}"
    with bench.errand.session(url) as session, bench.browser.new_context() as context:
        session.must("click", selector="#note")
        session.js("document.body.style.caretColor = 'transparent'")
        socket = f"{bench.errand.url.replace('http', 'ws')}{session.path}/live?token={bench.errand.key}"
        with connect(socket, proxy=None, max_size=None) as view, ThreadPoolExecutor(1) as reader:
            seen: list[bytes] = []
            reader.submit(lambda: [seen.append(frame) for frame in view if isinstance(frame, bytes)])  # type: ignore[func-returns-value]

            def delay(send: Callable[[], object], wait: Callable[[float], object]) -> float:
                wait(0.12)
                last, started = seen[-1], time.perf_counter()
                send()
                while seen[-1] == last:
                    wait(0.001)
                return (time.perf_counter() - started) * 1000

            time.sleep(2)
            ours = median(delay(lambda: view.send('{"type": "text", "text": "m"}'), time.sleep) for _ in range(12))
            view.close()
        (page := context.new_page()).goto(url)
        page.click("#note")
        page.evaluate("document.body.style.caretColor = 'transparent'")
        devtools = context.new_cdp_session(page)

        def painted(frame: Any) -> None:
            seen.append(frame["data"])
            devtools.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

        devtools.on("Page.screencastFrame", painted)
        devtools.send("Page.startScreencast", {"format": "jpeg", "quality": 70})
        page.wait_for_timeout(1000)
        theirs = median(
            delay(lambda: page.keyboard.press("m"), lambda seconds: page.wait_for_timeout(seconds * 1000))
            for _ in range(12)
        )
    yield "The live view's delay", "Chromium's screencast", ours, theirs


GROUPS = [actions, code, scrapes, files, runs, profiles, live]


def main() -> None:
    print("| Work (ms) | Small | Peer | Ratio | Ten times | Peer | Ratio | The peer or floor |\n" + "|---" * 8 + "|")
    with (
        closing(serve()) as site,
        closing(Model()) as model,
        Postgres() as postgres,
        Errand(model, **postgres.settings, ERRAND_WARM_BROWSERS=2) as errand,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium(), args=FLAGS) as browser,
    ):
        for group in (group for group in GROUPS if group.__name__ in (sys.argv[1:] or [group.__name__])):
            sizes = [list(group(Bench(errand, model, postgres, site, browser, scale))) for scale in (1, 10)]
            for both in zip(*sizes, strict=True):
                figures = " | ".join(f"{ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f}" for *_, ours, theirs in both)
                print(f"| {both[0][0]} | {figures} | {both[0][1]} |", flush=True)


if __name__ == "__main__":
    main()
