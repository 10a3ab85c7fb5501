"""The pages and files that features are timed on, each of any size."""

import random
from collections.abc import Callable
from typing import Any

from harness import Request, Response, Site

WORDS = "harbour lantern meadow copper window orchard signal velvet timber garden marble cinder".split()  # noqa: SIM905
ROW = {"name": {"type": "string"}, "town": {"type": "string"}, "amount": {"type": "number"}}
ROWS = {"type": "array", "items": {"type": "object", "properties": ROW, "required": list(ROW)}}
CONTROLS = """<p><button id=add onclick='count.textContent++'>Add</button> <span id=count>0</span>
<button id=ask onclick='confirm("Sure?")'>Ask</button> <input id=note aria-label=Note>
<label><input id=agree type=checkbox> Agree</label> <input id=file type=file aria-label=File>
<select id=town aria-label=Town>{options}</select>
<p><span id=card draggable=true>Card</span> <span id=lane style='padding:20px' ondragover='event.preventDefault()'
ondrop='this.textContent += "+"'>Lane</span>"""
FORM = "<form action=/thanks><label>Name <input name=name></label><button>Send</button></form>"


def words(seed: int, count: int) -> str:
    return " ".join(random.Random(seed).choices(WORDS, k=count))


def records(count: int) -> list[dict[str, Any]]:
    return [{"name": f"{words(n, 2)} {n}", "town": words(-n, 1), "amount": n * 7 + 0.5} for n in range(1, count + 1)]


def cells(count: int) -> list[list[Any]]:
    return [["Name", "Town", "Amount"], *(list(record.values()) for record in records(count))]


def table(count: int, last: str = "") -> str:
    head, *rows = cells(count)
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) + (last and f"<td>{last}") for row in rows)
    return f"<table><thead><tr>{''.join(f'<th>{name}' for name in head)}{last and '<th>'}<tbody>{body}</table>"


def desk(count: int) -> str:
    options = "".join(f"<option>Town {n}" for n in range(count // 5))
    mark = "<button onclick='count.textContent++'>Mark</button>"
    return f"<title>Desk</title><h1>Desk</h1>{CONTROLS.format(options=options)}{table(count, mark)}"


def article(count: int) -> str:
    parts = (f"<h2>{words(n, 3)}</h2><p>{words(n, 120)} <a href=/more/{n}>{words(n, 2)}</a>" for n in range(count))
    return f"<nav><a href=/>Home</a></nav><main><h1>Report</h1>{''.join(parts)}</main><footer>Imprint</footer>"


def serve() -> Site:
    """/desk/N has N rows with a button, /table/N has N rows, /article/N has N sections, and /page/N is one page of many."""
    made: dict[str, str] = {}

    def page(request: Request) -> Any:
        kind, _, size = request.path[1:].partition("/")
        make: dict[str, Callable[[int], str]] = {"desk": desk, "table": table, "article": article}
        make["page"] = lambda number: f"<h1>{number}</h1><p>{words(number, 300)}"
        if kind not in make:
            return Response("", 404)
        if request.path not in made:
            made[request.path] = "<!doctype html><html lang=en>" + make[kind](int(size))
        return made[request.path]

    return Site({"*": page, "/form": FORM, "/thanks": "<h1>Thank you</h1>"})
