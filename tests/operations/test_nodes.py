import signal

from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from faults import fault_test
from harness import Gate, Session, act, done, eventually
from harness.pages import sign_up


def test_any_node_answers_for_any_session_and_run(launch, postgres, model, site):
    one, two = (launch(**postgres.settings, ERRAND_MAX_SESSIONS=1) for _ in range(2))
    first = one.session(sign_up(site))
    through_two = Session(two, two.get(first.path))
    through_two.must("fill", "Name", value="Ada")
    file = two.ok("POST", f"{first.path}/files", files={"file": ("a.bin", bytes(3_000_000))})
    assert file["size"] == 3_000_000 and two.refused("POST", f"{first.path}/observe", key="wrong")[0] == 401
    with sync_playwright() as playwright:
        assert str(two.port) in through_two.info["cdp_url"]
        assert (
            playwright.chromium.connect_over_cdp(through_two.info["cdp_url"])
            .contexts[0]
            .pages[0]
            .input_value("[name=name]")
            == "Ada"
        )
    one.session()
    assert (one.metric("sessions"), two.metric("sessions")) == (1, 1)

    model.play(act("click", "Submit"), done(), thinking := Gate())
    run = two.succeed(session_id=first.id)
    assert one.events(run) == two.events(run) and site.hits("/thanks")[0].form["name"] == "Ada"
    run = one.start_run(session_id=first.id)
    thinking.wait()
    assert two.post(f"/v1/runs/{run['id']}/cancel")["status"] == "cancelled"
    first.must("back")
    assert through_two.close()["close_reason"] == "closed"


def test_a_node_that_lost_its_lease_neither_acts_nor_writes(launch, postgres, model, site):
    frozen = launch(**postgres.settings)
    model.play(act("fill", "Name", value="Ada"), thinking := Gate(act("click", "Submit")), done())
    run = frozen.start_run(url=sign_up(site))
    thinking.wait()
    other = launch(**postgres.settings)
    frozen.freeze()
    thinking.open()
    assert other.wait(run)["error"]["code"] == "interrupted"
    events = other.events(run)
    frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: postgres.sql("SELECT count(*) FROM nodes") == "2")
    assert frozen.events(run) == events and len(frozen.steps(run)) == 1 and not site.hits("/thanks")
    frozen.session(site.url)


def test_projects_take_turns_within_their_limit(launch, model):
    errand = launch(ERRAND_MAX_SESSIONS=1, ERRAND_PROJECT_CONCURRENCY=1)
    key, blocker = errand.cli("key", "create", "--project", "small").stdout.strip(), errand.session()
    assert "ERRAND_PROJECT_CONCURRENCY" in errand.refused("POST", "/v1/sessions")[2]
    runs = [errand.start_run("big") for _ in range(3)]
    errand.ok("POST", "/v1/runs", {"task": "small"}, key=key)
    blocker.close()
    errand.wait(runs[-1])
    assert "\nsmall\n" in "".join(model.prompts[:2])


def test_orders_under_faults():
    figures = fault_test(runs=24, faults=["node", "browser", "database"])
    assert figures["succeeded"] > 0 and figures["faults"] == 3


def test_a_node_that_freezes_inside_a_transaction_holds_nobody_up(launch, postgres, model, site):
    frozen = launch(**postgres.settings)
    model.play(thinking := Gate(act("click", "Submit")), done())
    run, session = frozen.start_run(url=sign_up(site)), frozen.session()
    thinking.wait()
    other = launch(**postgres.settings)
    with postgres.locked("run_steps"):
        thinking.open()
        eventually(lambda: postgres.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") != "0")
        frozen.freeze()
    assert other.refused("POST", f"{session.path}/observe")[1] == "outcome_unknown"
    # It had not acted, so it is run again.
    assert other.wait(run)["error"] is None and not site.hits("/thanks")
    assert [event[1] for event in other.events(run)].count("run.queued") == 2


def test_the_live_view_is_forwarded(launch, postgres, site):
    one, two = (launch(**postgres.settings, ERRAND_PUBLIC_URL="https://errand.example") for _ in range(2))
    session = one.session(site.page("Hi"))
    assert two.get(session.path)["viewer_url"].startswith("https://errand.example/")
    with connect(f"ws://127.0.0.1:{two.port}{session.path}/live?token={two.key}", proxy=None) as live:
        assert next(frame for frame in live if isinstance(frame, bytes)).startswith(b"\xff\xd8")
