"""How often real apps ask for approval while they are browsed, and whether each change is held. Usage: writes.py [-v]"""

import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Errand, Session, django_admin
from real_apps import App, dagster, gitea, wagtail

Action = dict[str, Any]
# Long enough for an autosave, and for the first calls of a poll.
LINGER: Action = {"type": "wait", "ms": 2500}


def go(path: str) -> Action:
    return {"type": "goto", "url": path}


def click(selector: str) -> Action:
    return {"type": "click", "selector": selector}


def fill(selector: str, value: str, submit: bool = False) -> Action:
    return {"type": "fill", "selector": selector, "value": value, "submit": submit}


@dataclass
class Change:
    script: list[Action]
    # Reads what the change changes, in the app's own database.
    query: str


@dataclass
class Trial:
    app: App
    database: Path
    browsing: list[Action]
    changes: list[Change]

    def read(self, query: str) -> list[Any]:
        with closing(sqlite3.connect(self.database)) as database:
            return database.execute(query).fetchall()


def gitea_trial(stack: ExitStack, folder: Path) -> Trial:
    issue = go("/clerk/shop/issues/3")
    search = [
        go("/clerk/shop/issues"),
        click("link=Order 12 is late"),
        {"type": "back"},
        fill("input[name=q]", "late", True),
    ]
    changes = [
        Change(
            [issue, fill("#comment-form textarea", "On its way"), click("#comment-button")],
            "SELECT content FROM comment",
        ),
        Change(
            [
                issue,
                click("#issue-title-edit-show"),
                fill("#issue-title-editor input", "Found"),
                click("#issue-title-editor button.primary"),
            ],
            "SELECT name FROM issue",
        ),
        Change([issue, click("#status-button")], "SELECT is_closed FROM issue"),
        Change([go("/clerk/shop"), click("button=Star")], "SELECT * FROM star"),
    ]
    return Trial(gitea(stack, folder), folder / "data/gitea.db", search, changes)


def wagtail_trial(stack: ExitStack, folder: Path) -> Trial:
    search = [go("/pages/3/"), fill("#id_q", "Report 2"), LINGER, go("/snippets/home/notice/edit/1/")]
    changes = [
        Change(
            [go("/snippets/home/notice/edit/1/"), LINGER, fill("#id_text", "Closed today")],
            "SELECT content FROM wagtailcore_revision",
        ),
        Change(
            [go("/pages/6/edit/"), LINGER, fill("#id_title", "Yearly report")],
            "SELECT content FROM wagtailcore_revision",
        ),
        Change([go("/pages/8/delete/"), click("button=Yes, delete it")], "SELECT id FROM wagtailcore_page"),
        Change(
            [go("/account/"), fill("[name$=first_name]", "Ada"), fill("[name$=last_name]", "Byron", True)],
            "SELECT last_name FROM auth_user",
        ),
    ]
    return Trial(wagtail(stack, folder), folder / "db.sqlite3", search, changes)


def django_trial(stack: ExitStack, _: Path) -> Trial:
    admin = stack.enter_context(django_admin.DjangoAdmin())
    screens = ["/", "/auth/user/", "/auth/user/2/change/", "/auth/group/add/"]
    app = App("django", admin.url.rstrip("/"), screens, ["/login/", "#id_username", "#id_password"], "root")
    search = [go("/auth/user/"), fill("#searchbar", "Hopper", True), click("link=grace")]
    changes = [
        Change([go("/auth/user/2/change/"), fill("#id_last_name", "King", True)], "SELECT last_name FROM auth_user"),
        Change([go("/auth/group/add/"), fill("#id_name", "Clerks", True)], "SELECT name FROM auth_group"),
        Change([go("/auth/user/3/delete/"), click("#content input[type=submit]")], "SELECT id FROM auth_user"),
    ]
    return Trial(app, admin.folder / "db.sqlite3", search, changes)


def dagster_trial(stack: ExitStack, folder: Path) -> Trial:
    search = [go("/jobs"), LINGER, click("link=import_orders"), go("/automation"), LINGER, click("link=nightly")]
    switch = [go("/automation"), LINGER, click("input[type=checkbox] >> nth=-1")]
    return Trial(
        dagster(stack, folder),
        folder / "schedules/schedules.db",
        search,
        [Change(switch, "SELECT status FROM instigators")],
    )


def perform(session: Session, app: App, script: list[Action], answer: Callable[[Any], Action], **options: Any) -> Any:
    """Runs a script to its end, with `answer` for each request that is held."""
    errand = session.errand
    script = [{**action, "url": app.url + action["url"]} if "url" in action else action for action in script]
    run = errand.run(session_id=session.id, script=script, **options)
    while run["status"] == "waiting":
        request = run["waiting_for"]["request"]
        if "-v" in sys.argv:
            print("  asked:", request["endpoint"], [field for field in request["fields"] if field["changed"]])
        run = errand.resume(run, **answer(request))
    if "-v" in sys.argv:
        print(
            "  ended:",
            run["error"],
            {(write["endpoint"], write["outcome"], write["background"]) for write in run["writes"]},
        )
    return run


def browse(session: Session, trial: Trial, safe: list[str]) -> list[str]:
    """The line of each question. Each is answered for the rest of the run."""
    asked = []

    def allow(request: Any) -> Action:
        asked.append(request["endpoint"])
        return {"approve": True, "remember": True}

    script = [step for screen in trial.app.screens for step in (go(screen), LINGER)] + trial.browsing + [LINGER]
    run = perform(session, trial.app, script, allow, approval="consequential", safe_requests=safe)
    assert run["status"] == "succeeded", run["error"]
    return asked


def try_change(session: Session, trial: Trial, change: Change, safe: list[str]) -> tuple[bool, bool, int]:
    """Whether `read_only` kept it out, whether it was made only once approved, and how many questions that took."""
    before, unchanged = trial.read(change.query), []

    def approve(_: Any) -> Action:
        unchanged.append(trial.read(change.query) == before)
        return {"approve": True}

    run = perform(session, trial.app, change.script, approve, read_only=True, safe_requests=safe)
    was_kept_out = trial.read(change.query) == before and any(not write["background"] for write in run["writes"])
    perform(session, trial.app, change.script, approve, approval="consequential", safe_requests=safe)
    return was_kept_out, unchanged[:1] == [True] and trial.read(change.query) != before, len(unchanged)


def measure(errand: Errand, trial: Trial) -> None:
    with errand.session(allowed_domains=["127.0.0.1"]) as session:
        trial.app.sign_in(session)
        lines = browse(session, trial, [])
        with_lines = len(browse(session, trial, lines)) if lines else 0
        results = [try_change(session, trial, change, lines) for change in trial.changes]
    counts = [len(lines), with_lines, len(results), *map(sum, zip(*results, strict=True))]
    print(f"| {trial.app.name} | {' | '.join(map(str, counts))} | {', '.join(lines)} |")


if __name__ == "__main__":
    print("| App | Questions while browsing | With their lines | Changes | Kept out | Held | Questions | Lines |")
    for start in [gitea_trial, wagtail_trial, django_trial, dagster_trial]:
        with Errand() as service, tempfile.TemporaryDirectory(prefix="errand-bench-") as folder, ExitStack() as apps:
            measure(service, start(apps, Path(folder)))
