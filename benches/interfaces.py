"""The same jobs through each client, beside plain REST, and the viewer's pages beside the calls that they need."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import sync_playwright

from feature_pages import ROWS, serve
from harness import ROOT, Errand, Model, Site, act, chromium, done, reply
from measuring import millis
from own_figures import rest, rested
from peers import FLAGS

HERE = Path(__file__).parent
JOBS = ["click", "observe", "scrape", "extract", "run", "call", "crawl", "upload"]
READ = "output((await page.records()).map((r) => ({name: r.Name, town: r.Town, amount: +r.Amount})))"
# A client does the jobs that it has a way to. Each client has a session open on `given["desk"]`.
Given = dict[str, Any]
Jobs = dict[str, Callable[[], object]]


@contextmanager
def plain(errand: Errand, given: Given) -> Iterator[Jobs]:
    def crawl() -> None:
        path = "/v1/crawls/" + errand.post("/v1/crawls", url=given["index"])["id"]
        errand.get(f"{path}?wait=100")
        errand.get(f"{path}/pages")

    with errand.session(given["desk"]) as session:
        yield {
            "click": lambda: session.must("click", selector="#add"),
            "observe": session.observe,
            "scrape": lambda: errand.post("/v1/scrape", url=given["article"]),
            "extract": lambda: errand.post("/v1/scrape", url=given["table"], response_format=ROWS),
            "run": lambda: errand.succeed("List all", url=given["table"], response_format=ROWS),
            "call": lambda: errand.wait(errand.post(f"/v1/functions/{given['function']}/runs")),
            "crawl": crawl,
            "upload": lambda: errand.ok(
                "POST", f"{session.path}/files", files={"file": Path(given["file"]).read_bytes()}
            ),
        }


@contextmanager
def program(command: list[Any], errand: Errand, given: Given) -> Iterator[Jobs]:
    """It prints the names of its jobs, and then does each one that it is sent and prints a line."""
    settings = {"ERRAND_URL": errand.url, "ERRAND_API_KEY": errand.key, "PYTHONPATH": str(ROOT / "sdk/python/src")}
    settings |= {"NOTTE_API_URL": f"{errand.url}/notte", "NOTTE_API_KEY": errand.key, "DISABLE_TELEMETRY": "true"}
    pipe, env = subprocess.PIPE, os.environ | settings
    with subprocess.Popen([*command, json.dumps(given)], env=env, stdin=pipe, stdout=pipe, text=True) as child:
        assert child.stdin and child.stdout
        answers = child.stdout

        def do(job: str) -> None:
            print(job, file=child.stdin, flush=True)
            assert answers.readline() == "done\n"

        yield {job: partial(do, job) for job in answers.readline().split()}


@contextmanager
def mcp(errand: Errand, given: Given) -> Iterator[Jobs]:
    def tool(name: str, **arguments: Any) -> Any:
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        result = errand.ok("POST", "/mcp", body, headers={"accept": "application/json, text/event-stream"})["result"]
        assert not result.get("isError"), result

    with errand.session(given["desk"]) as session:
        yield {
            "click": lambda: tool("act", session_id=session.id, action={"type": "click", "selector": "#add"}),
            "observe": lambda: tool("observe", session_id=session.id),
            "scrape": lambda: tool("scrape", url=given["article"]),
            "extract": lambda: tool("scrape", url=given["table"], response_format=ROWS),
            "run": lambda: tool("run_task", task="List all", url=given["table"], response_format=ROWS),
            "call": lambda: tool("call_function", function_id=given["function"]),
            "crawl": lambda: tool("crawl", url=given["index"]),
        }


@contextmanager
def shell(errand: Errand, given: Given) -> Iterator[Jobs]:
    (schema := errand.folder / "schema.json").write_text(json.dumps(ROWS))
    errand.cli("browser", "open", given["desk"])
    yield {
        "click": lambda: errand.cli("browser", "click", "#add"),
        "observe": lambda: errand.cli("browser", "snapshot"),
        "scrape": lambda: errand.cli("scrape", given["article"]),
        "extract": lambda: errand.cli("scrape", given["table"], "--schema", schema),
        "run": lambda: errand.cli("run", "List all", "--url", given["table"], "--schema", schema),
        "call": lambda: errand.cli("function", "run", given["function"]),
        "crawl": lambda: errand.cli("crawl", given["index"]),
        "upload": lambda: errand.cli("browser", "upload", "#file", given["file"]),
    }
    errand.cli("browser", "close")


CLIENTS: dict[str, Callable[[Errand, Given], Any]] = {
    "REST": plain,
    "Python": partial(program, [sys.executable, HERE / "interface_python.py"]),
    "TypeScript": partial(program, [ROOT / "node_modules/.bin/tsx", HERE / "interface_typescript.mts"]),
    "MCP": mcp,
    "Command line": shell,
    "Notte's SDK": partial(program, [ROOT / ".cache/notte-1.9.7/bin/python", HERE / "interface_notte.py"]),
}


def given_for(errand: Errand, site: Site, scale: int, file: str) -> Given:
    sizes = {"desk": 100, "article": 20, "table": 300}
    given: Given = {name: f"{site.url}/{name}/{size * scale}" for name, size in sizes.items()}
    run = errand.succeed("List all", url=given["table"], response_format=ROWS)
    function = errand.post("/v1/functions", run_id=run["id"], name="list")["id"]
    Path(file).write_bytes(os.urandom(5_000_000 * scale))
    index = site.page("".join(f"<a href=/page/{n}>Page</a>" for n in range(scale)), f"/index{scale}")
    return given | {"schema": ROWS, "function": function, "file": file, "index": index, "run": run["id"]}


def time_job(errand: Errand, job: str, work: Callable[[], object]) -> float:
    if job in ("click", "observe"):
        return median([millis(work) for _ in range(10)][3:])
    return median(rested(errand, work) for _ in range(1 if job == "crawl" else 3))


def viewer(errand: Errand, site: Site, given: Given, scale: int) -> dict[str, tuple[float, float]]:
    """From a change of address to the frame that shows the page, and the same browser's time to fetch its data."""
    long = errand.succeed(script=[{"type": "goto", "url": f"{site.url}/page/{n}"} for n in range(10 * scale)])["id"]
    pages = {
        "The list of runs": ("/runs", "tbody tr", ["/runs"]),
        "A run with many rows": (
            f"/runs/{given['run']}",
            ".urgent table",
            [f"/runs/{given['run']}{part}" for part in ["", "/steps"]],
        ),
        "A run with many steps": (f"/runs/{long}", ".columns", [f"/runs/{long}{part}" for part in ["", "/steps"]]),
    }
    show = """async ([path, sign]) => { const frame = () => new Promise(requestAnimationFrame); const start = performance.now();
        location.hash = path; do await frame(); while (!document.querySelector(sign)); await frame(); return performance.now() - start }"""
    fetch = """async (paths) => { const start = performance.now(); for (const path of paths) await (await fetch('/v1' + path)).json();
        for (const _ of [1, 2]) await new Promise(requestAnimationFrame); return performance.now() - start }"""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium(), args=FLAGS) as browser:
        (page := browser.new_page()).goto(errand.url)
        page.get_by_label("API key").fill(errand.key)
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Runs").wait_for()

        def visit(path: str, sign: str) -> Any:
            page.evaluate(show, ["/runs/new", "textarea[name=task]"])
            return page.evaluate(show, [path, sign])

        rest(errand)
        return {
            name: (median(visit(path, sign) for _ in range(5)), median(page.evaluate(fetch, calls) for _ in range(5)))
            for name, (path, sign, calls) in pages.items()
        }


def main() -> None:
    with closing(serve()) as site, closing(Model()) as model, Errand(model, ERRAND_WARM_BROWSERS=2) as errand:
        model.play(reply(act("code", code=READ), done(output="from code")))
        for scale in (1, 10):
            with tempfile.NamedTemporaryFile(suffix=".bin") as file:
                given, floors = given_for(errand, site, scale, file.name), dict[str, float]()
                print(f"\n| {scale} times | {' | '.join(JOBS)} |\n{'|---' * (len(JOBS) + 1)}|")
                for name, client in CLIENTS.items():
                    with client(errand, given) as jobs:
                        rest(errand)
                        times = {job: time_job(errand, job, work) for job, work in jobs.items()}
                    ratios = {
                        job: f"{time / floors[job]:.1f}" if floors else f"{time:,.0f} ms" for job, time in times.items()
                    }
                    floors = floors or times
                    print(f"| {name} | {' | '.join(ratios.get(job, '') for job in JOBS)} |", flush=True)
            for name, (shown, fetched) in viewer(errand, site, given, scale).items():
                print(f"{name}: {shown:,.0f} ms in the viewer, {fetched:,.0f} ms for its calls and two frames")


if __name__ == "__main__":
    main()
