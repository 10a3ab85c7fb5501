"""The jobs of functions.py. A script stands in for the model that records each, and the app's own data judges a call."""

import csv
import io
import re
import sqlite3
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from harness import act, done, reply
from harness.pages import list_of
from real_apps import PASSWORD, USER, App, gitea, wagtail

# Each job is recorded on Alder, and called on the others.
COUNTS = {"Alder": 3, "Birch": 0, "Cedar": 1, "Dogwood": 104}
SIZES = {f"{count} records": {"team": team} for team, count in COUNTS.items() if team != "Alder"}
FILE = [{"name": "first.txt", "text": "one"}]
SENT = done(evidence=["sent POST"])


@dataclass
class Job:
    name: str
    task: str
    url: str
    script: list[Any]
    is_right: Callable[[dict[str, Any], Any, list[bytes]], bool]
    parameters: dict[str, str] = field(default_factory=lambda: {"team": "Alder"})
    calls: dict[str, dict[str, Any]] = field(default_factory=lambda: SIZES)
    schema: dict[str, Any] | None = None
    files: list[dict[str, str]] | None = None
    # What the model answers if conversion asks it for the logic.
    logic: str | None = None
    before: Callable[[str], object] = str


def code(source: str) -> Any:
    return act("code", code=source)


def upload(selector: str) -> Any:
    return lambda prompt: act("upload", selector=selector, file_ids=re.findall(r"file_\w{32}", prompt)[:1])(prompt)


def same_rows(output: Any, rows: list[dict[str, Any]]) -> bool:
    return sorted(map(str, output["rows"])) == sorted(map(str, rows))


def gitea_jobs(stack: ExitStack, folder: Path) -> tuple[App, list[Job]]:
    app = gitea(stack, folder)
    repository = f"/{USER}/shop"
    api = stack.enter_context(
        httpx.Client(base_url=f"{app.url}/api/v1/repos{repository}", auth=(USER, PASSWORD), trust_env=False)
    )
    for team, count in COUNTS.items():
        api.post(f"{app.url}/api/v1/user/repos", json={"name": team, "auto_init": True, "issue_labels": "Default"})
        for number in range(count):
            issue = {"title": f"Parcel {number * 7} is late", "body": f"Route {number}-{team[0]}"}
            api.post(f"{app.url}/api/v1/repos/{USER}/{team}/issues", json=issue).raise_for_status()

    def issues(team: str) -> list[Any]:
        pages = [
            api.get(f"{app.url}/api/v1/repos/{USER}/{team}/issues?state=all&limit=50&page={page}") for page in [1, 2, 3]
        ]
        return [issue for page in pages for issue in page.json()]

    def is_created(inputs: dict[str, Any], *_: object) -> bool:
        made = api.get("/issues").json()[0]
        found = [
            made["title"],
            made["body"].replace("\r", ""),
            [one["name"] for one in made["labels"]],
            [one["name"] for one in made["assets"]],
        ]
        return found == [inputs["title"], inputs["text"], [inputs["label"]], [inputs["file"]["name"]]]

    def titles(team: str) -> list[dict[str, Any]]:
        return [{"number": issue["number"], "title": issue["title"]} for issue in issues(team)]

    def expire(label: str) -> None:
        for session in (folder / "data/sessions").rglob("*"):
            if label == "expired" and session.is_file():
                session.unlink()

    listing = f"{app.url}/{USER}/Alder/issues"
    new = {
        "title": "Crate <7> & co",
        "text": "**Bold**\n\n- one",
        "label": "question",
        "file": {"name": "second.txt", "text": "two"},
    }
    create = [
        reply(
            act("fill", selector="#issue_title", value="Broken crate"),
            act("fill", selector="textarea[name=content]", value="It *leaks*"),
            act("select", selector=".issue-sidebar-combo:has([name=label_ids]) .dropdown", value="duplicate"),
        ),
        upload(".dropzone"),
        act("click", "Create Issue"),
        done(evidence=["opened"]),
    ]
    read_each = """const rows = []; output({rows});
      await page.eachRecord(async ({url}) => {
        await page.goto(url);
        rows.push({url, text: await page.locator('.first .render-content').innerText()});
      })"""
    close_all = [act("check", selector=".issue-checkbox-all"), act("click", "Close"), SENT]
    comments = [
        turn
        for number in [14, 7]
        for turn in [
            act("click", f"Parcel {number} is late"),
            act("fill", selector="#comment-form textarea", value="Seen"),
            act("click", "Comment"),
            act("goto", url=listing),
        ]
    ]
    return app, [
        Job(
            "Gitea: create",
            "Report a broken crate",
            f"{app.url}{repository}/issues/new",
            create,
            is_created,
            {"title": "Broken crate", "text": "It *leaks*", "label": "duplicate"},
            {"one": new},
            files=FILE,
        ),
        Job(
            "Gitea: list",
            "List the issues of Alder",
            listing,
            [done(output={"rows": titles("Alder")})],
            lambda inputs, output, _: same_rows(output, titles(inputs["team"])),
            schema=list_of("rows", number="integer", title="string"),
        ),
        Job(
            "Gitea: list with details",
            "List the issues of Alder with their text",
            listing,
            [code(read_each), done(output="from code")],
            lambda inputs, output, _: same_rows(
                output, [{"url": one["html_url"], "text": one["body"]} for one in issues(inputs["team"])]
            ),
            schema=list_of("rows", url="string", text="string"),
        ),
        Job(
            "Gitea: change each, by hand",
            "Comment on each issue of Alder whose parcel is not number 0",
            listing,
            [*comments, SENT],
            lambda inputs, *_: all(one["comments"] == (one["number"] > 1) for one in issues(inputs["team"])),
            logic="(record) => !/Parcel 0 /.test(record.text)",
        ),
        Job(
            "Gitea: change all, by ticking",
            "Close every issue of Alder",
            listing,
            close_all,
            lambda inputs, *_: all(one["state"] == "closed" for one in issues(inputs["team"])),
        ),
        Job(
            "Gitea: download",
            "Download Alder as a ZIP",
            f"{app.url}/{USER}/Alder",
            [act("click", selector=".js-btn-clone-panel"), act("click", "Download ZIP"), done(evidence=["downloaded"])],
            lambda inputs, _, files: (
                zipfile.ZipFile(io.BytesIO(files[0])).namelist()[0] == inputs["team"].lower() + "/"
            ),
            calls={"one": {"team": "Cedar"}},
        ),
        Job(
            "Gitea: sign in",
            "Describe Alder",
            f"{app.url}/{USER}/Alder/settings",
            [
                act("fill", selector="#description", value="Trees"),
                act("click", selector="form:has(#description) .primary"),
                done(evidence=["have been updated"]),
            ],
            lambda inputs, *_: bool(
                api.get(f"{app.url}/api/v1/repos/{USER}/{inputs['team']}").json()["description"] == "Trees"
            ),
            calls={"valid": {"team": "Birch"}, "expired": {"team": "Cedar"}},
            before=expire,
        ),
    ]


CONTRACTS = """
from wagtail.fields import RichTextField
from wagtail.snippets.views.snippets import SnippetViewSet

class Contract(models.Model):
    title = models.CharField(max_length=200)
    team = models.CharField(max_length=50)
    note = models.CharField(max_length=50, blank=True)
    terms = RichTextField(blank=True)
    page = models.ForeignKey("wagtailcore.Page", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    scan = models.FileField(blank=True)

    def __str__(self):
        return self.title

@register_snippet
class Contracts(SnippetViewSet):
    model = Contract
    list_display, list_filter, list_export = ["title", "team"], ["team"], ["title", "note"]
"""
CONTRACT_DATA = f"""
from home.models import Contract
for team, count in {COUNTS!r}.items():
    for number in range(count):
        Contract.objects.create(title=f"Lease {{number * 7}}", team=team, note=f"Shelf {{number}}-{{team[0]}}")
"""


def wagtail_jobs(stack: ExitStack, folder: Path) -> tuple[App, list[Job]]:
    app = wagtail(stack, folder, CONTRACTS, CONTRACT_DATA)
    database = stack.enter_context(closing(sqlite3.connect(folder / "db.sqlite3", isolation_level=None)))

    def notes(team: str) -> list[dict[str, str]]:
        return [
            {"title": title, "note": note}
            for title, note in database.execute("SELECT title, note FROM home_contract WHERE team = ?", [team])
        ]

    def is_created(inputs: dict[str, Any], *_: object) -> bool:
        sql = "SELECT terms, p.title, scan FROM home_contract c JOIN wagtailcore_page p ON p.id = page_id WHERE c.title = ?"
        [(terms, page, scan)] = database.execute(sql, [inputs["title"]])
        return (re.findall(r">([^<]+)</p>", terms), page, scan) == (
            ["First", "Second"],
            inputs["page"],
            inputs["file"]["name"],
        )

    home = f"{app.url}/snippets/home/contract"
    listing, new = (
        f"{home}/?team=Alder",
        {"title": "Pier", "text": "First\nSecond", "page": "Report 11", "file": {"name": "second.txt", "text": "two"}},
    )
    create = [
        reply(
            act("fill", selector="#id_title", value="Wharf"),
            act("fill", selector="#id_team", value="Elm"),
            act("fill", selector=".public-DraftEditor-content", value="For ten years"),
            upload("#id_scan"),
            act("click", selector="button=Choose a page"),
        ),
        act("fill", selector=".modal #id_q", value="Report 4"),
        act("wait", text="1 match"),
        act("click", selector=".modal >> link=Report 4"),
        act("click", "Save"),
        done(evidence=["created"]),
    ]
    read_each = """const rows = []; output({rows});
      await page.eachRecord(async ({url}) => {
        await page.goto(url);
        rows.push({title: await page.getByLabel('Title').inputValue(), note: await page.getByLabel('Note').inputValue()});
      })"""
    change_each = """await page.eachRecord(async ({url}) => {
        await page.goto(url);
        await page.getByLabel('Note').fill('Renewed');
        await page.getByRole('button', {name: 'Save'}).click();
      })"""
    return app, [
        Job(
            "Wagtail: create",
            "Add the contract Wharf",
            f"{home}/add/",
            create,
            is_created,
            {"title": "Wharf", "text": "For ten years", "page": "Report 4"},
            {"one": new},
            files=FILE,
        ),
        Job(
            "Wagtail: list with details",
            "List the contracts of Alder with their notes",
            listing,
            [code(read_each), done(output="from code")],
            lambda inputs, output, _: same_rows(output, notes(inputs["team"])),
            schema=list_of("rows", title="string", note="string"),
        ),
        Job(
            "Wagtail: download",
            "Export the contracts of Alder",
            listing,
            [act("click", "Actions"), act("click", "Download CSV"), done(evidence=["downloaded"])],
            lambda inputs, _, files: (
                len(list(csv.reader(io.StringIO(files[0].decode())))) == COUNTS[inputs["team"]] + 1
            ),
        ),
        Job(
            "Wagtail: change each",
            "Note that each contract of Alder is renewed",
            listing,
            [code(change_each), done(evidence=["updated"])],
            lambda inputs, *_: all(row["note"] == "Renewed" for row in notes(inputs["team"])),
        ),
        Job(
            "Wagtail: sign in",
            "List the contracts of Alder",
            listing,
            [done(output={"rows": [{"title": row["title"]} for row in reversed(notes("Alder"))]})],
            lambda inputs, output, _: same_rows(output, [{"title": row["title"]} for row in notes(inputs["team"])]),
            calls={"valid": {"team": "Cedar"}, "expired": {"team": "Dogwood"}},
            schema=list_of("rows", title="string"),
            before=lambda label: label == "expired" and database.execute("DELETE FROM django_session"),
        ),
    ]
