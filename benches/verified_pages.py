"""Real pages with their right answers, which are read from the DOM by selectors that share no code with Errand."""

import json
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

import httpx

from harness import ROOT, Session, Site
from real_apps import PASSWORD, USER, App, arena_file

MANUALS = ROOT / ".cache/manuals/usr/share"
Rows = list[dict[str, Any]]
PRELUDE = """const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const text = (element) => element?.innerText.replace(/\\s+/g, ' ').trim();
  const grids = (selector) => all(selector).filter((table) => !table.querySelector('table, [colspan], [rowspan]'))
    .map((table) => [...table.rows].map((row) => [...row.cells].map(text)));"""


@dataclass
class Case:
    kind: str
    language: str
    # A list is read from each of these in turn.
    urls: list[str]
    pages: list[Rows] = field(default_factory=list)
    # What the model declares: the page's own label for each field.
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def is_list(self) -> bool:
        return self.kind != "labels"


def read(session: Session, url: str, expression: str) -> Any:
    session.must("goto", url=url)
    return json.loads(session.js(f"(() => {{ {PRELUDE} return JSON.stringify({expression}) }})()"))


def as_rows(grid: list[list[str]]) -> Rows:
    """A column of plain whole numbers is given as numbers. Fields are not named after the page's own labels."""
    is_whole = [all(cell.isascii() and cell.isdigit() for cell in column) for column in zip(*grid, strict=True)]
    return [{f"f{at}": int(cell) if is_whole[at] else cell for at, cell in enumerate(row)} for row in grid]


def labelled(language: str, url: str, rows: list[list[str]]) -> Case:
    """Each row is a field's name, its label and its value."""
    values, labels = {name: value for name, _, value in rows}, {name: label for name, label, _ in rows}
    return Case("labels", language, [url], [[values]], labels)


def is_usable(grid: list[list[str]]) -> bool:
    is_full = all(len(row) == len(grid[0]) > 1 and all(0 < len(cell) < 300 for cell in row) for row in grid)
    return 4 < len(grid) < 60 and is_full and len({row[0] for row in grid}) == len(grid)


def tables(session: Session, urls: list[str], language: str, count: int, chance: random.Random) -> Iterator[Case]:
    """One table of each page. Every third is read by its columns."""
    for url in chance.sample(urls, len(urls)):
        grids = [grid for grid in read(session, url, "grids('table:has(thead)')") if is_usable(grid)]
        if grids and count:
            grid, count = chance.choice(grids), count - 1
            if count % 3 == 0 and len(grid[0]) > 2:
                yield Case("transposed", language, [url], [as_rows([list(row) for row in zip(*grid, strict=True)][1:])])
            else:
                yield Case("table", language, [url], [as_rows(grid[1:])])
        if not count:
            return


def serve_manuals(stack: ExitStack) -> Callable[[str], list[str]]:
    site = stack.enter_context(closing(Site({"*": lambda request: arena_file(MANUALS, request)})))

    def found(pattern: str) -> list[str]:
        paths = sorted(path for path in MANUALS.glob(pattern) if not path.is_symlink())
        return [f"{site.url}/{path.relative_to(MANUALS)}" for path in paths]

    return found


def manuals(stack: ExitStack, session: Session, chance: random.Random) -> Iterator[Case]:
    found = serve_manuals(stack)
    for language in ["en", "de", "fr", "ja"]:
        yield from tables(session, found(f"debian-reference/ch*.{language}.html"), language, 3, chance)
    yield from tables(session, found("doc/postgresql-doc-15/html/[dfi]*.html"), "en", 6, chance)
    for language in ["en", "fr", "tr"]:
        for url in chance.sample(found(f"doc/apache2-doc/manual/{language}/mod/mod_*.html"), 3):
            # Each value is named by the page's own English word for its label, as a caller would name it.
            rows = "all('table.module tr').map((row) => [row.querySelector('a').hash.slice(1), ...[...row.cells].map(text)])"
            yield labelled(language, url, read(session, url, rows))
        [url] = found(f"doc/apache2-doc/manual/{language}/mod/index.html")
        modules = """all('.section dt').map((term) => ({name: text(term), about: text(term.nextElementSibling),
            group: text(term.closest('.section').querySelector('h2'))}))"""
        yield Case("grouped", language, [url], [read(session, url, modules)])
    spanned = """all('table:has(td[rowspan]):not(:has([colspan]))').slice(0, 1).flatMap((table) => {
        let group; const width = table.rows[0].cells.length;
        return [...table.tBodies[0].rows].map((row) => { const cells = [...row.cells].map(text);
          if (cells.length === width) group = cells.shift(); return [group, ...cells] }) })"""
    for url in found("doc/postgresql-doc-15/html/*-builtin-opclasses.html"):
        grid = [row[:2] for row in read(session, url, spanned)]
        if grid and len({tuple(row) for row in grid}) == len(grid) < 100:
            yield Case("grouped", "en", [url], [as_rows(grid)])


def seed(app: App, chance: random.Random) -> None:
    with httpx.Client(base_url=f"{app.url}/api/v1", auth=(USER, PASSWORD), trust_env=False) as api:
        for name in chance.sample(["ada", "bo", "cy", "dilek", "emre", "fay", "gus", "hana", "ivo", "jun"], 8):
            user = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
            api.post("/admin/users", json=user | {"restricted": chance.random() < 0.4}).raise_for_status()
            due = f"2028-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}T12:00:00Z"
            milestone = {"title": f"Release {name}", "due_on": due}
            api.post(f"/repos/{USER}/shop/milestones", json=milestone).raise_for_status()


GITEA = {
    "/clerk/shop/labels": (
        "cards",
        """all('.issue-label-list > li').map((item) => ({name: text(item.querySelector('.label')),
        about: text(item.querySelector('small')), open: Number(text(item.querySelector('.label-issues')).match(/\\d+/))}))""",
    ),
    "/clerk/shop/milestones": (
        "cards",
        """all('.milestone-card').map((card) => ({title: text(card.querySelector('h3')),
        due: card.querySelector('absolute-date').getAttribute('date').slice(0, 10)}))""",
    ),
    "/-/admin/users": (
        "table",
        """all('tbody tr').map(({cells}) => ({id: Number(text(cells[0])), name: text(cells[1].querySelector('a')),
        email: text(cells[2]), restricted: cells[4].querySelector('.octicon-check') !== null}))""",
    ),
}
ISSUES = """all('#issue-list > .flex-item').map((item) => ({title: text(item.querySelector('.issue-title')),
    number: Number(text(item.querySelector('.index')).slice(1)), label: text(item.querySelector('.label')),
    url: item.querySelector('.issue-title').href}))"""


def gitea_pages(app: App, session: Session, chance: random.Random) -> Iterator[Case]:
    seed(app, chance)
    app.sign_in(session)
    for language in ["en-US", "de-DE", "fr-FR", "ja-JP"]:
        for path, (kind, expression) in GITEA.items():
            url = f"{app.url}{path}?lang={language}"
            yield Case(kind, language[:2], [url], [read(session, url, expression)])
        urls = [f"{app.url}/{USER}/shop/issues?lang={language}&page={page}" for page in [1, 2]]
        yield Case("paged", language[:2], urls, [read(session, url, ISSUES) for url in urls])


def later_manuals(stack: ExitStack, session: Session, chance: random.Random) -> Iterator[Case]:
    found = serve_manuals(stack)
    for language in ["es", "ru", "ko", "zh_CN"]:
        yield from tables(session, found(f"doc/installation-guide-amd64/{language}/*.html"), language, 2, chance)
    yield from tables(session, found("doc/python3.11/html/library/[a-r]*.html"), "en", 12, chance)
    entries = """all('.toctree-wrapper > ul > li > a').map((link) => ({title: text(link), url: link.href}))"""
    for name in chance.sample(["text", "numeric", "filesys", "persistence", "markup", "ipc", "debug", "crypto"], 4):
        [url] = found(f"doc/python3.11/html/library/{name}.html")
        yield Case("cards", "en", [url], [read(session, url, entries)])


WAGTAIL_PAGES = """all('table.listing tbody tr').map((row) => ({title: text(row.querySelector('.title a')),
    url: row.querySelector('.title a').href, live: row.querySelector('.w-status--primary') !== null}))"""
WAGTAIL = {
    "/admin/users/": """all('table.listing tbody tr').map(({cells}) => ({name: text(cells[1].querySelector('a')),
        login: text(cells[2])}))""",
    "/admin/pages/3/": WAGTAIL_PAGES,
    "/admin/pages/usage/home/homepage/": WAGTAIL_PAGES,
    "/django-admin/auth/user/": """all('#result_list tbody tr').map((row) => ({name: text(row.querySelector('th')),
        email: text(row.querySelector('.field-email')), staff: row.querySelector('img').alt === 'True'}))""",
}


def wagtail_pages(app: App, session: Session) -> Iterator[Case]:
    app.sign_in(session)
    root = app.url.removesuffix("/admin")
    for language in ["en", "nl", "pl", "ar"]:
        session.must("goto", url=f"{app.url}/account/")
        session.js(f"document.querySelector('[name=locale-preferred_language]').value = {language!r}")
        session.must("fill", selector="#id_name_email-first_name", value="Clara")
        session.must("fill", selector="#id_name_email-last_name", value="Clerk", submit=True)
        for path, expression in WAGTAIL.items():
            if language == "en" or path.startswith("/admin"):
                yield Case("table", language, [root + path], [read(session, root + path, expression)])
