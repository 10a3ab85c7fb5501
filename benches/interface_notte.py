"""The jobs of interfaces.py, with Notte's SDK."""

import json
import sys
from collections.abc import Callable

import notte_sdk.endpoints.base
from loguru import logger
from notte_sdk import NotteClient

notte_sdk.endpoints.base._version_check_performed = True
logger.remove()
given, client = json.loads(sys.argv[1]), NotteClient()


def run() -> None:
    with client.Session() as own:
        assert (
            client.Agent(session=own).run(task="List all", url=given["table"], response_format=given["schema"]).success
        )


with client.Session() as session:
    session.execute(type="goto", url=given["desk"])
    jobs: dict[str, Callable[[], object]] = {
        "click": lambda: session.execute(type="click", selector="#add"),
        "observe": session.observe,
        "scrape": lambda: client.scrape(given["article"]),
        "run": run,
        "upload": lambda: session.storage.upload(given["file"]),
    }
    print(*jobs, flush=True)
    for line in sys.stdin:
        jobs[line.strip()]()
        print("done", flush=True)
