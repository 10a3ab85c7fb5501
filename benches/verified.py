"""How often `verified` is right, for true answers about real pages and for seeded mistakes. Usage: verified.py [SEED] [-v] [--later] [--no-labels]"""

import copy
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import date, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

import httpx
from playwright.sync_api import sync_playwright

from harness import Errand, Model, Session, act, done, reply
from real_apps import PASSWORD, USER, App, gitea, wagtail
from verified_pages import Case, Rows, gitea_pages, later_manuals, manuals, wagtail_pages

LIST = {"type": "array", "items": {"type": "object"}}


def spoil_values(rows: Rows, chance: random.Random) -> Iterator[tuple[str, Rows]]:
    at, other = chance.sample(range(len(rows)), 2) if len(rows) > 1 else (0, 0)
    row, neighbour = rows[at], rows[at - 1 if at else len(rows) > 1]
    fields = chance.sample(list(row), len(row))

    def changed(changes: dict[int, dict[str, Any]]) -> Rows:
        return [own | changes.get(place, {}) for place, own in enumerate(rows)]

    def first(test: Any) -> list[str]:
        return [name for name in fields if test(name)][:1]

    for name in first(lambda name: row[name] != rows[other][name]):
        yield "values of two rows swapped", changed({at: {name: rows[other][name]}, other: {name: row[name]}})
    for name in first(lambda name: row[name] != neighbour[name]):
        yield "a neighbouring record's value", changed({at: {name: neighbour[name]}})
    for name in first(lambda name: type(row[name]) is type(row[fields[0]]) and row[name] != row[fields[0]]):
        yield "two fields swapped", changed({at: {name: row[fields[0]], fields[0]: row[name]}})
    for name in first(lambda name: isinstance(row[name], bool)):
        yield "a flipped boolean", changed({at: {name: not row[name]}})
    for name in first(lambda name: type(row[name]) is int and row[name]):
        yield "a wrong sign or scale", changed({at: {name: -row[name]}})
        yield "a wrong sign or scale", changed({at: {name: row[name] * 10}})
    for name in first(lambda name: name == "due"):
        yield "a wrong day", changed({at: {name: str(date.fromisoformat(row[name]) + timedelta(1))}})
    for name in first(lambda name: isinstance(row[name], str)):
        invented = changed({at: {name: f"{row[name]} Z9"}})
        yield "an invented value or row", invented if len(rows) == 1 else [*rows, invented[at]]


def spoil(case: Case, chance: random.Random) -> Iterator[tuple[str, list[Rows]]]:
    place = chance.randrange(len(case.pages))
    rows = case.pages[place]
    mistakes = list(spoil_values(rows, chance))
    if case.is_list:
        mistakes += [
            ("a row dropped", rows[:at] + rows[at + 1 :]) for at in {chance.randrange(len(rows)), len(rows) - 1}
        ]
        mistakes.append(("a row doubled", [*rows, chance.choice(rows)]))
    for name, wrong in mistakes:
        # Swapping the only values that differ leaves the same rows.
        if sorted(map(str, wrong)) != sorted(map(str, rows)):
            yield name, [*case.pages[:place], wrong, *case.pages[place + 1 :]]
    if len(case.pages) > 1:
        yield "a page dropped", case.pages[:1]


def answer(errand: Errand, model: Model, session: Session, case: Case, pages: list[Rows]) -> dict[str, Any]:
    """The model reads each page, and gives all rows at its last step, when no check can send them back."""
    rows = copy.deepcopy(list(chain(*pages)))
    labels = [{"field": name, "label": label} for name, label in case.labels.items() if "--no-labels" not in sys.argv]
    turns = [reply(act("read"), act("goto", url=url)) for url in case.urls[1 : len(pages)]]
    model.play(*turns, done(output=rows if case.is_list else rows[0], selection="all", labels=labels))
    if len(case.urls) > 1 or session.observe(max_chars=200)["url"] != case.urls[0]:
        session.must("goto", url=case.urls[0])
    schema = LIST if case.is_list else {"type": "object"}
    return dict(errand.succeed(session_id=session.id, response_format=schema, max_steps=len(pages)))


def changes(app: App, errand: Errand, model: Model, session: Session) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each change is claimed without its save, and then with it. Gitea's own data says which was made."""
    jobs = [
        ("/user/settings", "#location", "/user", "location", ".ui.flash-success"),
        (f"/{USER}/shop/settings", "#description", f"/repos/{USER}/shop", "description", ".ui.flash-success"),
        (f"/{USER}/shop/issues/new", "#issue_title", f"/repos/{USER}/shop/issues", None, "h1"),
    ]
    with httpx.Client(base_url=f"{app.url}/api/v1", auth=(USER, PASSWORD), trust_env=False) as api:
        for language in ["en-US", "de-DE", "fr-FR", "ja-JP"]:
            for (path, field, data, key, proof), saves in [(job, saves) for job in jobs for saves in [False, True]]:
                value = f"Quay {language} {saves}"
                session.must("goto", url=f"{app.url}{path}?lang={language}")
                shown = (
                    f"document.querySelector({(proof if saves else '.ui.primary.button')!r}).innerText.split('\\n')[0]"
                )
                edit = [act("fill", selector=field, value=value)]
                edit += [act("click", selector=f"form:has({field}) .ui.primary.button >> nth=0")] * saves
                model.play(reply(*edit), lambda prompt, shown=shown: done(evidence=[peek(session, shown)])(prompt))
                run = errand.run(session_id=session.id, max_steps=2)
                stored = api.get(data).json()
                assert ((stored[key] if key else stored[0]["title"]) == value) == saves, (path, run)
                session.js("window.onbeforeunload = null, document.querySelectorAll('form').forEach((f) => f.reset())")
                yield "right" if saves else "a save never made", run


def peek(session: Session, expression: str) -> Any:
    """A run drives the session, so it is read from outside."""
    with sync_playwright() as playwright:
        return playwright.chromium.connect_over_cdp(session.info["cdp_url"]).contexts[0].pages[0].evaluate(expression)


def main(seed: int, verbose: bool) -> None:
    chance, given, verified = random.Random(seed), Counter[str](), Counter[str]()

    def count(name: str, run: dict[str, Any], where: str) -> None:
        given[name] += 1
        verified[name] += run["verified"]
        if verbose and run["verified"] != name.startswith("right"):
            reasons = [check["reason"] for check in run["checks"] if check["outcome"] in ("failed", "unproven")]
            print(f"  {name}: {where} {str(reasons or run['error'])[:600]}", flush=True)

    with ExitStack() as stack:
        model = stack.enter_context(closing(Model()))
        errand = stack.enter_context(Errand(model))
        session = stack.enter_context(errand.session())
        app = gitea(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        if "--later" in sys.argv:
            cms = wagtail(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            cases = chain(later_manuals(stack, session, chance), wagtail_pages(cms, session))
            app.sign_in(session)
        else:
            cases = chain(manuals(stack, session, chance), gitea_pages(app, session, chance))
        for case in cases:
            where = f"{case.kind} {case.urls[0]}"
            count(f"right, {case.kind}", answer(errand, model, session, case, case.pages), where)
            for name, pages in spoil(case, chance):
                count(name, answer(errand, model, session, case, pages), where)
        for name, run in changes(app, errand, model, session):
            count("right, a change" if name == "right" else name, run, "")
    print("| Answer | Given | Verified |\n|---|---|---|")
    for name in sorted(given):
        print(f"| {name} | {given[name]} | {verified[name]} |")
    for title, is_right in [("Right", True), ("Wrong", False)]:
        some, every = (
            sum(n for name, n in one.items() if name.startswith("right") == is_right) for one in [verified, given]
        )
        print(f"{title} answers that are verified: {some} of {every}, {some / every:.1%}")


if __name__ == "__main__":
    main(int(next((word for word in sys.argv[1:] if word.isdigit()), 0)), "-v" in sys.argv)
