"""The jobs of interfaces.py, with the Python SDK."""

import json
import sys
from collections.abc import Callable

from errand import Errand

given, client = json.loads(sys.argv[1]), Errand()
with client.session() as session:
    session.goto(given["desk"])
    jobs: dict[str, Callable[[], object]] = {
        "click": lambda: session.click("#add"),
        "observe": session.observe,
        "scrape": lambda: client.scrape(given["article"]),
        "extract": lambda: client.scrape(given["table"], given["schema"]),
        "run": lambda: client.agent.run("List all", url=given["table"], response_format=given["schema"]),
        "call": lambda: client.functions.run(given["function"], {}),
        "crawl": lambda: list(client.crawls.start(given["index"]).pages()),
        "upload": lambda: session.upload(given["file"]),
    }
    print(*jobs, flush=True)
    for line in sys.stdin:
        jobs[line.strip()]()
        print("done", flush=True)
