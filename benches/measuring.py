"""What the benchmarks share: their pages, and how time and memory are read."""

import mimetypes
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from harness import Response, Site

REPEATS = 7
FORM = """<!doctype html><title>Sign up</title><h1>Sign up</h1><nav><a href=/a>Home</a> <a href=/b>Prices</a> <a href=/c>Help</a></nav>
<form action=/thanks><p><label>Name <input name=name></label><p><label>Email <input name=email type=email></label>
<p><label>Plan <select name=plan><option>Free<option>Team<option>Business</select></label>
<p><label><input type=checkbox name=terms> Accept terms</label><p><button>Submit</button></form>
<p><button onclick='count.textContent++'>Add</button> Count: <span id=count>0</span>"""
PAGES = {"form": "/form", "medium": "/book/ch03-02-data-types.html", "huge": "/std/vec/struct.Vec.html"}


def serve_pages() -> Site:
    """Our form, and the documentation that comes with Rust. /ten-times is the huge page with its content repeated."""
    docs = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip(), "share/doc/rust/html")
    assert docs.exists(), "the pages come from `rustup component add rust-docs`"

    def document(request: Any) -> Response:
        path = docs / request.path.lstrip("/").replace("ten-times", "struct.Vec")
        if not path.is_file() or ".." in request.path:
            return Response("", 404)
        body = path.read_bytes()
        if "ten-times" in request.path:
            content = body[body.index(b'<section id="main-content"') : body.index(b"</main>")]
            body = body.replace(content, content * 10)
        headers = {
            "content-type": mimetypes.guess_type(path)[0] or "text/plain",
            "content-security-policy": "connect-src 'self'",
        }
        return Response(body, headers=headers)

    return Site({"/form": FORM, "/thanks": "<h1>Thank you</h1>", "*": document})


def millis(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def repeated(work: Callable[[], object], repeats: int = REPEATS) -> list[float]:
    """The first call is discarded."""
    return [millis(work) for _ in range(repeats + 1)][1:]


def memory(processes: Iterable[psutil.Process]) -> float:
    """Proportional set size in MiB, so that shared pages count once."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20
