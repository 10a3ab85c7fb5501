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
