"""Exported scripts, run under real Playwright."""

import json
import os
import subprocess
import sys

import pytest
from shop import Shop, expected, record, record_feed

from harness import ROOT, Response, act, chromium, done

RUNNERS = {"python": ("script.py", sys.executable), "typescript": ("script.mts", ROOT / "node_modules/.bin/tsx")}


@pytest.fixture(params=RUNNERS)
def exported(request, errand, tmp_path):
    name, runner = RUNNERS[request.param]
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")

    def run(function, **inputs):
        (tmp_path / name).write_bytes(errand.get(f"/v1/functions/{function['id']}/export?language={request.param}"))
        environment = os.environ | {"CHROMIUM": chromium()}
        command = [runner, name, json.dumps(inputs)]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=90)

    return run


def test_a_script_gives_the_output_for_a_new_input(errand, model, site, exported):
    Shop(site).change = lambda html: html.replace("<h1>Results", '<h1>Results """ \' \\ `${x}` */ é')
    ran = exported(record(errand, model, site), query="chair")
    assert ran.returncode == 0 and json.loads(ran.stdout) == expected("chair"), ran.stderr


def test_a_script_scrolls_for_every_row(errand, model, site, exported):
    ran = exported(record_feed(errand, model, site), size="25")
    assert ran.returncode == 0 and len(json.loads(ran.stdout)["rows"]) == 25, ran.stderr


def test_a_script_fails_on_a_refusal_or_an_error_page(errand, model, site, exported):
    site["/send"] = "Subscribed"
    model.play(act("click", "Join"), done(evidence=["Subscribed"]))
    run = errand.succeed(url=site.page("<form method=post action=/send><button>Join</button></form>"))
    function = errand.post("/v1/functions", run_id=run["id"], name="join")
    answers = ["Subscribed", "You could not be subscribed", Response("Subscribed", 503)]
    assert [exported(function).returncode for site["/send"] in answers] == [0, 1, 1]


@pytest.mark.parametrize(
    "script,expect,refusal",
    [
        ("fetch('/send', {method: 'POST'}); out.textContent = 'Saved'", None, Response("", 500)),
        ("fetch('/send', {method: 'POST'}).then(answer => answer.text()).then(alert)", None, "Refused"),
        (
            "fetch('/send').then(answer => answer.text()).then(text => out.innerHTML = `Done<p>${text}`)",
            {"no_text": "refused"},
            "Refused",
        ),
    ],
    ids=["a failed request", "an alert", "expect"],
)
def test_a_script_has_the_checks_of_a_replay(errand, model, site, exported, script, expect, refusal):
    site["/send"] = "Saved"
    model.play(act("click", "Save"), done(evidence=["Done" if expect else "Saved"]))
    run = errand.succeed(url=site.page(f'<button onclick="{script}">Save</button><div id=out></div>'), expect=expect)
    function = errand.post("/v1/functions", run_id=run["id"], name="save")
    assert [exported(function).returncode for site["/send"] in ["Saved", refusal]] == [0, 1]


def test_a_script_waits_for_a_value_that_comes_late(errand, model, site, exported):
    url = site.page("""<input aria-label=Q id=q><button onclick="setTimeout(() => out.textContent = q.value + ' thing', 700)">Look</button>
        <dl><dt>Title<dd id=out>Featured thing</dl>""")
    model.play(act("fill", "Q", value="lamp"), act("click", "Look"), done(output={"title": "lamp thing"}))
    run = errand.succeed(url=url, response_format={"type": "object", "properties": {"title": {"type": "string"}}})
    function = errand.post("/v1/functions", run_id=run["id"], name="look", parameters={"q": "lamp"})
    assert json.loads(exported(function, q="chair").stdout) == {"title": "chair thing"}


def test_a_script_does_not_take_a_reworded_pager_for_the_end(errand, model, site, exported):
    site["/2"], first = "<ul><li>Rug<li>Vase</ul>", "<ul><li>Lamp<li>Sofa</ul><a href=/2>Next</a>"
    model.play(act("collect", rows=["Lamp", "Sofa"]), act("click", "Next"), done(output=["Rug", "Vase"]))
    run = errand.succeed(url=site.page(first), response_format={"type": "array", "items": {"type": "string"}})
    function = errand.post("/v1/functions", run_id=run["id"], name="list")
    site.page(first.replace("Next", "Next page"))
    assert "more pages" in exported(function).stderr


def test_a_wizard_that_stays_on_its_page_stops_a_call_and_a_script(errand, model, site, exported):
    wizard = (
        "<h1 id=place>Schritt 2 von 4</h1><button onclick=\"place.textContent = 'Schritt %d von 4'\">Weiter</button>"
    )
    model.play(act("click", "Weiter"), done(evidence=["Schritt 3 von 4"]))
    function = errand.post("/v1/functions", run_id=errand.succeed(url=site.page(wizard % 3))["id"], name="on")
    assert exported(function).returncode == 0
    site.page(wizard % 2)
    call = errand.wait(errand.post(f"/v1/functions/{function['id']}/runs", heal=False))
    assert call["error"]["code"] == "checkpoint_failed" and exported(function).returncode != 0
