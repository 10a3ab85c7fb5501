"""One node, under a memory cap, takes ordinary orders while callers, pages, files and models bring too much.

Usage: abuses.py [SCALE [ABUSE…]]. The cap is a control group, which needs root.
"""

import base64
import json
import os
import random
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, cast

import httpx

from faults import SHOP, place_order
from harness import Errand, Gate, Model, Postgres, Response, Session, Site, act, done, eventually, reply
from harness.abuse import GREEDY_PAGE, endless_server, peak_mib, stalled_reader, tangled_schema, tree, upload

ORDERS, CAP = 200, 4 << 30
FILE = random.Random(1).randbytes(1 << 20) * 90


@contextmanager
def memory_cap() -> Iterator[Callable[[int], None]]:
    """A control group inside this process's own. It gives the function that moves a process there."""
    groups = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    root, own, limit = (
        ("/memory", groups["memory"], "limit_in_bytes") if "memory" in groups else ("", groups[""], "max")
    )
    group = Path(f"/sys/fs/cgroup{root}{own}/errand-bench-{os.getpid()}")
    group.mkdir()
    try:
        (group / f"memory.{limit}").write_text(str(CAP))
        yield lambda pid: print(pid, file=(group / "cgroup.procs").open("w"), flush=True)
    finally:
        eventually(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()


class Abuses:
    """Each public method is one abuse, at `scale` times its first size. It returns what the caller was told."""

    def __init__(self, stack: ExitStack, errand: Errand, postgres: Postgres, scale: int) -> None:
        self.stack, self.errand, self.postgres, self.scale = stack, errand, postgres, scale
        self.site = stack.enter_context(closing(Site({"/hook": Gate()}, host="127.0.0.2")))
        self.healthy = stack.enter_context(closing(Site({"*": Response("", 204)})))

    def _at_once(self, count: int, work: Callable[[int], Any]) -> list[Any]:
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(work, range(count)))

    def _post(self, path: str, **body: Any) -> httpx.Response:
        def admitted() -> httpx.Response | None:
            answer: httpx.Response = self.errand.call("POST", path, body)
            return answer if answer.status_code != 429 else None

        return cast(httpx.Response, eventually(admitted, 600))

    def _session(self) -> Session:
        return Session(self.errand, self._post("/v1/sessions").json())

    def _ending(self, task: str, **body: Any) -> str:
        path = "/v1/runs/" + self.errand.start_run(task, **body)["id"]
        run = eventually(lambda: (run := self.errand.get(f"{path}?wait=60"))["finished_at"] and run, 900)
        return str(run["error"]["code"] if run["error"] else run["status"])

    def files(self) -> str:
        """Eight callers download a file of 90 MiB at once, and ten more stop reading it."""
        with self._session() as session, ExitStack() as readers:
            path = f"{session.path}/files/{upload(self.errand, session, FILE)['id']}"
            for _ in range(10 * self.scale):
                readers.enter_context(stalled_reader(self.errand, path))

            def download(_: int) -> int:
                key = {"authorization": f"Bearer {self.errand.key}"}
                with self.errand.http.stream("GET", path, headers=key) as answer:
                    return sum(map(len, answer.iter_raw()))

            assert set(self._at_once(8 * self.scale, download)) == {len(FILE)}
        return "whole"

    def downloads(self) -> str:
        """A page downloads two such files at once."""
        self.site["/file"] = Response(FILE, headers={"content-type": "application/octet-stream"})
        with self._session() as session:
            count = 2 * self.scale
            session.must(
                "goto", url=self.site.page("".join(f"<iframe src=/file?{at}></iframe>" for at in range(count)))
            )
            eventually(lambda: len(self.errand.get(f"{session.path}/files")["items"]) == count, 600)
        self.errand.ok("DELETE", f"{session.path}?purge=true")
        return "kept"

    def run_files(self) -> str:
        """A run is given 70 MiB in base64."""
        files = [{"name": "large.bin", "base64": base64.b64encode(FILE[: 70 << 20]).decode()}]
        body = json.dumps({"task": "Finish", "files": files}).encode()
        runs = self._at_once(self.scale, lambda _: self.errand.ok("POST", "/v1/runs", content=body))
        return "accepted" if all(run["id"] for run in runs) else "refused"

    def schema(self) -> str:
        """An output of depth 7 has one wrong leaf, under a recursive choice of six kinds."""
        return self._ending(f"Tree {min(7 * self.scale, 55)}", response_format=tangled_schema())

    def greedy_page(self) -> str:
        url = self.site.page(GREEDY_PAGE, "/greedy")
        return ", ".join(set(self._at_once(self.scale, lambda _: self._ending("Load", url=url))))

    def large_json(self) -> str:
        """A scrape of an address whose JSON has no end."""
        url = self.stack.enter_context(endless_server(b"[", b'{"id": 1, "name": "Lamp"},' * 2000))
        answers = self._at_once(self.scale, lambda _: self._post("/v1/scrape", url=url))
        return ", ".join({answer.json().get("code", "read") for answer in answers})

    def rows(self) -> str:
        """A table of 20,000 rows is scraped, extracted and checked."""
        count = 20_000 if self.scale == 1 else 10_000 * self.scale
        cells = "".join(f"<tr><td>Item {row}<td>{row * 7}" for row in range(count))
        url = self.site.page(f"<table><tr><th>Name<th>Price{cells}</table>", "/rows")
        row = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
        answer = self._post("/v1/scrape", url=url, response_format={"type": "array", "items": row}).json()
        return str(answer.get("code") or f"{len(answer['output'])} rows, verified {answer['verified']}")

    def noisy_page(self) -> str:
        """A page logs 20 MB and posts 1,000 times."""
        script = f"""(async () => {{ for (let at = 0; at < {self.scale}; at++) console.log('x'.repeat(2e7));
            for (let at = 0; at < {1000 * self.scale}; at++) await fetch('/note?' + at, {{method: 'POST', body: 'y'.repeat(2e4)}});
            document.title = 'done' }})()"""
        with self._session() as session:
            session.must("goto", url=self.site.page(f"<script>{script}</script>", "/noisy"))
            eventually(lambda: session.must("wait", ms=1000)["observation"]["title"] == "done", 900)
        self.site.requests.clear()
        return "logged"

    def endless_reply(self) -> str:
        return ", ".join(set(self._at_once(self.scale, lambda _: self._ending("Talk", model="openai/endless"))))

    def webhooks(self) -> str:
        """160 deliveries hang, and another receiver's is timed."""
        self._ending("Finish", webhook_url=f"{self.site.url}/hook")
        self.postgres.sql(
            f"""INSERT INTO webhook_deliveries (id, run_id, event) SELECT 'msg_' || md5(number::text), run_id, event
            FROM webhook_deliveries, generate_series(1, {160 * self.scale}) number"""
        )
        self._ending("Finish", webhook_url=self.healthy.url)
        ended = time.monotonic()
        eventually(lambda: self.healthy.requests, 600)
        return f"delivered after {time.monotonic() - ended:.1f} s"


def decide(prompt: str) -> Any:
    if "Place order" in prompt:
        return place_order(prompt)
    if "Tree " in prompt:
        return done(output=tree(int(prompt.split("Tree ")[1].split()[0]), "wrong"))
    return reply(act("click", "Load"), act("wait", ms=20_000)) if '"Load"' in prompt else done()


def measure(scale: int, only: list[str]) -> dict[str, Any]:
    with ExitStack() as stack:
        enter, postgres = stack.enter_context(memory_cap()), stack.enter_context(Postgres())
        routes = {"/": SHOP, "/order": lambda order: f"Order {order.form['number']} received"}
        shop, model = stack.enter_context(closing(Site(routes))), stack.enter_context(closing(Model()))
        model.play(decide, insists=False)
        endless = {"OPENAI_BASE_URL": stack.enter_context(endless_server()), "OPENAI_API_KEY": "none"}
        errand = stack.enter_context(Errand(model, ERRAND_MAX_SESSIONS=8, **endless, **postgres.settings))
        for process in [errand.service, *errand.service.children(recursive=True)]:
            enter(process.pid)
        abuses, over, slowest = Abuses(stack, errand, postgres, scale), threading.Event(), [0.0]
        names = only or [name for name in vars(Abuses) if not name.startswith("_")]

        def probe() -> None:
            # Another process keeps the time, since this one's threads hold each other up while they copy large bodies.
            command = f"curl -s -m 60 --noproxy * -o /dev/null -w %{{time_total}} {errand.url}/healthz".split()
            while not over.wait(0.05):
                answer = subprocess.run(command, capture_output=True)
                slowest[0] = max(slowest[0], float("inf") if answer.returncode else float(answer.stdout))

        def order(number: int) -> Any:
            return errand.start_run(f"Place order {number}", url=shop.url)

        threading.Thread(target=probe, daemon=True).start()
        stack.callback(over.set)
        figures = {}
        runs: list[Any] = []
        for at, name in enumerate(names):
            Path(f"/proc/{errand.process.pid}/clear_refs").write_text("5")
            slowest[0], started, share = 0.0, time.monotonic(), range(at, ORDERS, len(names))
            with ThreadPoolExecutor(3) as pool:
                abuse = pool.submit(getattr(abuses, name))
                runs += pool.map(lambda number: errand.wait(order(number)), share)
            figures[name] = {"outcome": abuse.result(), "MiB": round(peak_mib(errand)), "healthz": round(slowest[0], 2)}
            print(name, figures[name], f"{time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)
        succeeded = sum(errand.wait(run)["status"] == "succeeded" for run in runs)
        return {"scale": scale, "succeeded": succeeded, "orders": len(shop.hits("/order")), "abuses": figures}


if __name__ == "__main__":
    for scale in [int(sys.argv[1])] if sys.argv[1:] else [1, 10]:
        print(json.dumps(measure(scale, sys.argv[2:])), flush=True)
