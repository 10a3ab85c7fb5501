import signal

import psutil

from harness import Gate, Response, act, done, eventually
from harness.pages import QUOTE, sign_up


def test_everything_is_there_after_a_restart_and_after_a_kill(launch, model, site):
    errand = launch()
    model.play(act("click", "Submit"), done(evidence=[QUOTE]))
    run = errand.succeed(url=sign_up(site))

    def record():
        return (
            errand.wait(run)["evidence"],
            errand.steps(run),
            errand.events(run),
            errand.get(f"/v1/runs/{run['id']}/steps/2/screenshot"),
        )

    before = record()
    for end in [errand.stop, errand.kill]:
        session = errand.session(site.url)
        processes, folders = (
            psutil.Process(errand.process.pid).children(recursive=True),
            list(errand.folder.glob("errand-scratch-*")),
        )
        end()
        errand.start()
        assert record() == before and folders and not any(folder.exists() for folder in folders)
        eventually(
            lambda processes=processes: (
                not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)
            )
        )
        assert eventually(lambda session=session: errand.get(session.path)["close_reason"]) in (
            "shutdown",
            "interrupted",
        )


def test_after_a_kill_a_run_that_acted_is_interrupted_and_one_that_did_not_is_repeated(launch, model, site):
    errand, url = launch(), sign_up(site)
    site["/thanks"] = order = Gate()
    model.play(act("click", "Submit"), thinking := Gate(), done())
    acted = errand.start_run(url=url)
    order.wait()
    idle = errand.start_run(url=url)
    thinking.wait()
    errand.kill()
    errand.start()
    assert errand.wait(idle)["status"] == "succeeded" and errand.wait(acted)["error"]["code"] == "interrupted"
    assert [action["status"] for action in errand.steps(acted)[0]["actions"]] == ["unknown"] and len(
        site.hits("/thanks")
    ) == 1


def test_a_crashed_browser_fails_its_run_and_the_pool_refills(launch, model, site):
    errand = launch()
    model.play(thinking := Gate(), done())
    run = errand.start_run(url=sign_up(site))
    thinking.wait()
    eventually(lambda: errand.metric("warm_browsers"))
    browsers = errand.children("chrom")
    for browser in browsers:
        browser.kill()
    assert errand.wait(run)["error"]["code"] == "browser_crashed"
    eventually(lambda: not any(browser.is_running() for browser in browsers))
    errand.succeed(url=site.url)
    assert eventually(lambda: errand.metric("warm_browsers")) == 1


def test_a_crashed_tab_fails_calls_and_can_be_left(launch, site):
    errand = launch(ERRAND_WARM_BROWSERS=0)
    page = errand.session(site.page("Alive"))
    for process in psutil.Process(errand.process.pid).children(recursive=True):
        if "--type=renderer" in " ".join(process.cmdline()):
            process.kill()
    eventually(lambda: errand.call("POST", f"{page.path}/observe").json().get("code") == "browser_crashed")
    assert page.must("goto", url=site.url)["observation"]["snapshot"] == "Alive"


def test_a_database_restart_is_ridden_out(launch, postgres, model, site):
    errand = launch(**postgres.settings)
    model.play(thinking := Gate(act("click", "Submit")), done(evidence=[QUOTE]))
    run = errand.start_run(url=sign_up(site))
    thinking.wait()
    postgres.crash()
    thinking.open()
    assert (
        errand.refused("GET", "/readyz")[:2] == errand.refused("GET", "/v1/runs")[:2] == (503, "database_unavailable")
    )
    assert errand.http.get("/healthz").status_code == 200 and not site.hits("/thanks")
    postgres.start()
    eventually(lambda: errand.http.get("/readyz").is_success)
    assert errand.wait(run)["verified"] and len(site.hits("/thanks")) == 1


def test_the_embedded_database_is_started_again_if_it_dies(launch):
    errand = launch()
    [postmaster] = errand.children("postgres")
    postmaster.kill()
    eventually(lambda: errand.children("postgres") not in ([], [postmaster]) and errand.http.get("/readyz").is_success)
    errand.succeed()


def test_sigterm_lets_a_run_finish(launch, model):
    errand = launch()
    model.play(thinking := Gate(done()))
    run = errand.start_run()
    thinking.wait()
    errand.process.send_signal(signal.SIGTERM)
    eventually(lambda: errand.http.get("/readyz").status_code == 503)
    assert errand.refused("POST", "/v1/sessions")[1] == "shutting_down"
    thinking.open()
    assert errand.process.wait(60) == 0 and not list(errand.folder.glob("errand-scratch-*"))
    assert errand.start().wait(run)["status"] == "succeeded" and len(model.bodies) == 1


def test_a_draining_node_goes_on_serving_its_sessions(launch, model, site):
    errand = launch(ERRAND_DRAIN_SESSIONS="true")
    session = errand.session(site.page("Here"))
    errand.process.send_signal(signal.SIGTERM)
    eventually(lambda: errand.http.get("/readyz").status_code == 503)
    errand.succeed(session_id=session.id)
    assert session.text == "Here" and session.close()["close_reason"] == "closed" and errand.process.wait(60) == 0


def test_a_webhook_that_is_still_owed_is_sent_after_a_kill(launch, site):
    errand = launch()
    site["/hook"] = Response("", 500)
    run = errand.run(webhook_url=f"{site.url}/hook")
    path = f"/v1/runs/{run['id']}/deliveries"
    eventually(lambda: site.hits("/hook"))
    errand.kill()
    site["/hook"] = "ok"
    errand.start()
    eventually(lambda: errand.get(path)["items"][0]["status"] == "delivered", 120)


def test_a_profile_is_saved_though_the_database_is_away_as_its_session_ends(launch, postgres, site):
    errand = launch(**postgres.settings)
    profile = errand.post("/v1/profiles", name="login")["id"]
    session = errand.session(site.page("Hi"), profile={"id": profile, "persist": True}, idle_timeout_seconds=2)
    session.js("document.cookie = 'who=ada'")
    postgres.crash()
    # The session's time runs out while three requests each wait for a connection in vain.
    assert [errand.refused("GET", "/readyz")[0] for _ in range(3)] == [503] * 3
    postgres.start()
    assert eventually(lambda: errand.call("GET", session.path).json().get("close_reason")) == "idle_timeout"
    assert errand.get(f"/v1/profiles/{profile}/state")["cookies"][0]["value"] == "ada"
