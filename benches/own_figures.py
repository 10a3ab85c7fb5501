"""Measuring Errand through HTTP with its defaults on: sandbox, proxy, persistence and screenshots."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from harness import Errand, Model, Site, act, done, eventually
from measuring import PAGES, REPEATS, memory, millis, repeated
from peers import Figures, characters

TASK = "Sign up as Ada"


def sign_up(prompt: str) -> Any:
    steps = [
        act("fill", "Name", value="Ada"),
        act("fill", "Email", value="ada@example.com"),
        act("check", "Accept terms"),
        act("click", "Submit"),
    ]
    return [*steps, done(evidence=["Thank you"])][prompt.count("→")]


def rest(errand: Errand) -> None:
    """Lets the pool refill, so that it does not compete with what is timed."""
    eventually(lambda: errand.metric("warm_browsers") == int(errand.env["ERRAND_WARM_BROWSERS"]))
    time.sleep(0.4)


def rested(errand: Errand, work: Callable[[], object]) -> float:
    rest(errand)
    return millis(work)


def starts(errand: Errand, site: Site) -> list[float]:
    times, sessions = [], []
    for _ in range(REPEATS + 1):
        rest(errand)
        times.append(millis(lambda: sessions.append(errand.session(f"{site.url}/form"))))
        sessions.pop().close()
    return times[1:]


def pages(errand: Errand, site: Site) -> Figures:
    session, service = errand.session(f"{site.url}/form"), [errand.service]
    button = session.ref("Add")
    rest(errand)
    figures = {"click": repeated(lambda: session.must("click", ref=button))}
    assert f"Count: {REPEATS + 1}" in session.text
    for name, path in [*PAGES.items(), ("ten times huge", "/std/vec/ten-times.html")]:
        session.must("goto", url=site.url + path)
        time.sleep(2)
        assert not session.observe()["missing"]
        figures[f"observe {name}"] = repeated(session.observe)
        if name == "huge":
            assert not session.observe(scope="page", max_chars=2_000_000)["truncated"]
            figures["observe whole"] = repeated(lambda: session.observe(scope="page", max_chars=2_000_000))
        figures["memory" if name == "huge" else f"memory {name}"] = [memory(service)]
    session.close()
    return figures


def runs(errand: Errand, model: Model, site: Site) -> Figures:
    url, figures = f"{site.url}/form", Figures({"run": [], "run with session": [], "replay": []})
    function = errand.post(
        "/v1/functions", run_id=errand.succeed(TASK, url=url)["id"], name="sign up", parameters={"name": "Ada"}
    )
    figures["characters"] = [characters(body) for body in model.bodies[:5]]

    def replay() -> None:
        run = errand.wait(errand.post(f"/v1/functions/{function['id']}/runs", inputs={"name": "Bob"}))
        assert run["verified"] and run["usage"]["model_calls"] == 0

    for _ in range(REPEATS):
        with errand.session(url) as session:
            rest(errand)
            figures["run"].append(millis(lambda: errand.succeed(TASK, session_id=session.id)))
        rest(errand)
        figures["run with session"].append(millis(lambda: errand.succeed(TASK, url=url)))
        rest(errand)
        figures["replay"].append(millis(replay))
    for at_once in [1, 4, 16]:
        with ThreadPoolExecutor(at_once) as pool:
            started, count = time.perf_counter(), max(12, at_once * 2)
            assert all(run["verified"] for run in pool.map(lambda _: errand.succeed(TASK, url=url), range(count)))
            figures[f"rate {at_once}"] = [count * 60 / (time.perf_counter() - started)]
    return figures


def page_figures(site: Site) -> Figures:
    with Errand(ERRAND_WARM_BROWSERS=2) as errand:
        figures = pages(errand, site) | {"start": starts(errand, site)}
    with Errand(ERRAND_WARM_BROWSERS=0) as errand:
        return figures | {"cold start": starts(errand, site)}


def run_figures(site: Site) -> Figures:
    with closing(Model()) as model, Errand(model, ERRAND_WARM_BROWSERS=2) as errand:
        model.play(sign_up)
        figures, readings = runs(errand, model, site), []
    with Errand(ERRAND_WARM_BROWSERS=0) as errand:
        for _ in range(5):
            errand.session(site.url + PAGES["medium"])
            time.sleep(1.5)
            trees = [
                process
                for browser in errand.children("chrom")
                for process in [browser, *browser.children(recursive=True)]
            ]
            readings.append(memory([errand.service, *trees]))
    return figures | {"session memory": [(readings[-1] - readings[0]) / 4]}
