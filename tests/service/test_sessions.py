import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from harness import Gate, Response, done, eventually

STORE = """(async () => { document.cookie = 'a=1'; localStorage.a = 1;
    await new Promise(done => indexedDB.open('db').onsuccess = done) })()"""
READ = "(async () => [document.cookie, localStorage.length, (await indexedDB.databases()).length])()"


def test_nothing_passes_from_one_session_to_the_next(show):
    first = show("hi")
    first.js(STORE)
    assert first.js(READ) == ["a=1", 1, 1]
    assert first.close()["status"] == first.close()["status"] == "closed"
    assert show("hi").js(READ) == ["", 0, 0]
    assert first.errand.refused("POST", f"{first.path}/observe")[:2] == (409, "session_closed")


def test_settings_reach_the_page(show, site):
    page = show(
        "hi",
        locale="de_DE",
        timezone="Asia/Tokyo",
        user_agent="Probe/1",
        headers={"x-token": "t0p"},
        viewport={"width": 500, "height": 400},
    )
    assert page.js("[navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone, innerWidth]") == [
        "de-DE",
        "Asia/Tokyo",
        500,
    ]
    assert (site.hits("/")[0].headers["user-agent"], site.hits("/")[0].headers["x-token"]) == ("Probe/1", "t0p")
    assert "t0p" not in str(page.errand.get(page.path))


@pytest.mark.parametrize(
    "option,reason", [("idle_timeout_seconds", "idle_timeout"), ("max_duration_seconds", "max_duration")]
)
def test_time_limits(errand, option, reason):
    session = errand.session(**{option: 1})
    assert eventually(lambda: errand.get(session.path)["close_reason"]) == reason


def test_one_driver_at_a_time(errand, show, model):
    model.play(thinking := Gate(done()))
    page = show("<button>Go</button>")
    run = errand.start_run(session_id=page.id)
    thinking.wait()
    assert errand.refused("POST", f"{page.path}/actions", {"type": "reload"})[:2] == (409, "session_busy")
    assert errand.refused("POST", "/v1/runs", {"task": "x", "session_id": page.id})[:2] == (409, "session_busy")
    assert "Go" in page.text
    thinking.open()
    assert errand.wait(run)["status"] == "succeeded"
    page.must("reload")


def test_at_capacity_sessions_are_refused_and_runs_queue(launch):
    errand = launch(ERRAND_MAX_SESSIONS=1, ERRAND_MAX_QUEUED_RUNS=1)
    session = errand.session()
    refused = errand.call("POST", "/v1/sessions")
    assert refused.status_code == 429 and refused.headers["retry-after"] and "ERRAND_MAX_SESSIONS" in refused.text
    with pytest.raises(httpx.ReadTimeout):
        errand.call("POST", "/v1/sessions", timeout=0.2)
    run = errand.start_run()
    assert errand.get(f"/v1/runs/{run['id']}?wait=0.2")["status"] == "queued"
    assert errand.refused("POST", "/v1/runs", {"task": "x"})[:2] == (429, "queue_full")
    session.close()
    assert errand.wait(run)["status"] == "succeeded"


def test_chromium_is_confined_and_works_for_an_ordinary_user(launch, site):
    errand = launch(user="daemon" if os.geteuid() == 0 else None, OPENAI_API_KEY="sk-not-for-browsers")
    assert errand.session(site.page("Hello")).text == "Hello"
    for browser in errand.children("chrom"):
        assert "--no-sandbox" not in " ".join(browser.cmdline()) and browser.uids().real != 0
        assert not any(connection.status == psutil.CONN_LISTEN for connection in browser.net_connections())
        assert "sk-not-for-browsers" not in str(browser.environ())
    assert errand.children("chrom")


@pytest.mark.parametrize("both", [False, True])
def test_headers_go_only_to_their_sites(errand, site, other_site, both):
    other_site["*"], site["/api"], site["/away"] = "ok", "ok", Response.redirect(f"{other_site.url}/landed")
    url = site.page(f"<img src={other_site.url}/pixel><iframe src={other_site.url}/frame></iframe>")
    sites = {"header_sites": [site.url, other_site.url]} if both else {}
    page = errand.session(url, headers={"Authorization": "Bearer t0p"}, **sites)
    page.js("document.cookie = 'a=1', fetch('/api', {method: 'POST', body: 'sent=yes'}).then(() => 0)")
    page.must("goto", url=f"{site.url}/away")
    own, others = ["/", "/api", "/away"], ["/pixel", "/frame", "/landed"]
    assert [site.hits(path)[0].headers["authorization"] for path in own] == ["Bearer t0p"] * 3
    assert ["authorization" in other_site.hits(path)[0].headers for path in others] == [both] * 3
    assert (site.hits("/api")[0].form, site.hits("/api")[0].headers["cookie"]) == ({"sent": "yes"}, "a=1")


def test_headers_outlast_a_failed_first_address_and_a_prefetch(errand, site, other_site):
    site["/next"] = lambda request: f"Tenant {request.headers.get('x-tenant')}"
    rules = '{"prefetch": [{"source": "list", "urls": ["/next"]}]}'
    page = errand.session(headers={"x-tenant": "eu"})
    other_site.close()
    page.fails("goto", url=other_site.url)
    page.must("goto", url=site.page(f"<script type=speculationrules>{rules}</script><a href=/next>Next</a>"))
    assert page.must("click", "Next")["observation"]["snapshot"] == "Tenant eu"
    site["/rules"] = Response(rules, headers={"content-type": "application/speculationrules+json"})
    site["/ruled"] = Response("<a href=/next>Next</a>", headers={"speculation-rules": '"/rules"'})
    page.must("goto", url=f"{site.url}/ruled")
    assert page.must("click", "Next")["observation"]["snapshot"] == "Tenant eu" and len(site.hits("/next")) == 2


def test_a_projects_limit_holds_for_requests_that_come_at_once(launch):
    errand = launch(ERRAND_PROJECT_CONCURRENCY=2)
    with ThreadPoolExecutor(5) as threads:
        statuses = threads.map(lambda _: errand.call("POST", "/v1/sessions").status_code, range(5))
    assert sorted(statuses) == [201, 201, 429, 429, 429]
