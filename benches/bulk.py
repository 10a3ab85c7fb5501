"""The model calls of two long jobs on Gitea, checked against its own data. Usage: bulk.py [FOLDER_FOR_RUNS]

The model is chosen as for tasks.py.
"""

import random
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import httpx

from harness.pages import list_of
from real_apps import PASSWORD, USER, App, gitea
from tasks import Meter, metered_errand, run_to_end

READ = "List every open issue with its number, its title, and the tracking code in its description."
CHANGE = 'Comment "Refund sent" on each open issue whose title begins with Refund.'


def seed(api: httpx.Client) -> list[dict[str, Any]]:
    """110 issues, of which 50 are refunds."""
    api.post("/user/repos", json={"name": "depot"}).raise_for_status()
    chance, kinds = random.Random(5), ["Refund"] * 50 + ["Delay", "Damage"] * 30
    chance.shuffle(kinds)
    issues = []
    for kind in kinds:
        title, code = f"{kind} for order {chance.randrange(10_000, 99_999)}", f"ZX{chance.randrange(10**7, 10**8)}"
        made = api.post(f"/repos/{USER}/depot/issues", json={"title": title, "body": f"Tracking code: {code}"})
        issues.append({"number": made.json()["number"], "title": title, "tracking_code": code})
    return issues


def perform(app: App, name: str, task: str, **options: Any) -> tuple[Any, str]:
    keep = Path(sys.argv[1], f"{name}.json") if sys.argv[1:] else None
    with closing(Meter()) as meter, metered_errand(meter) as errand, errand.session() as session:
        app.sign_in(session)
        run = run_to_end(errand, task, keep, session_id=session.id, url=f"{app.url}/{USER}/depot/issues", **options)
        return run, " | ".join(str(meter.counts[column]) for column in ["calls", "sent", "written"])


with tempfile.TemporaryDirectory(prefix="errand-bench-") as folder, ExitStack() as stack:
    app = gitea(stack, Path(folder))
    api = stack.enter_context(httpx.Client(base_url=f"{app.url}/api/v1", auth=(USER, PASSWORD), trust_env=False))
    issues = seed(api)
    print("| Job | Right | Verified | Calls | Sent | Written |")
    schema = list_of("issues", number="integer", title="string", tracking_code="string")
    run, counts = perform(app, "read", READ, response_format=schema)
    rows = sorted((run["output"] or {}).get("issues", []), key=lambda row: row["number"])
    print(f"| Read 110 rows | {rows == issues} | {run['verified']} | {counts} |", flush=True)
    run, counts = perform(app, "change", CHANGE)
    comments = [
        [comment["body"] for comment in api.get(f"/repos/{USER}/depot/issues/{issue['number']}/comments").json()]
        for issue in issues
    ]
    is_right = comments == [["Refund sent"] * issue["title"].startswith("Refund") for issue in issues]
    print(f"| Change 50 records | {is_right} | {run['verified']} | {counts} |")
