import json

import pytest

from harness import Gate, Session, act, done, reply
from harness.pages import QUOTE, sign_up


def test_a_question_waits_for_a_person_who_can_drive_meanwhile(errand, model, site):
    model.play(act("ask", question="Which name?"), done(evidence=[QUOTE]))
    run = errand.run(url=sign_up(site))
    assert (run["waiting_for"]["type"], run["waiting_for"]["question"]) == ("question", "Which name?")
    Session(errand, {"id": run["session_id"]}).must("click", "Submit")
    assert errand.resume(run, message="I did it myself")["verified"] and "I did it myself" in model.prompts[1]
    assert errand.refused("POST", f"/v1/runs/{run['id']}/resume")[:2] == (409, "not_waiting")


def test_a_pause_stops_the_decision_that_was_under_way(errand, model, site):
    model.play(thinking := Gate(act("click", "Submit")), done())
    run = errand.start_run(url=sign_up(site))
    thinking.wait()
    assert errand.post(f"/v1/runs/{run['id']}/pause")["pause_requested"]
    thinking.open()
    assert (run := errand.wait(run))["waiting_for"]["type"] == "paused"
    assert errand.resume(run, message="Leave it")["status"] == "succeeded"
    assert "Leave it" in model.prompts[1] and not site.hits("/thanks")


def test_a_message_sent_before_a_pause_took_hold_is_read_and_a_later_pause_holds(errand, model, site):
    model.play(first := Gate(act("click", "Submit")), second := Gate(act("click", "Submit")), done())
    run = errand.start_run(url=sign_up(site))
    for thinking, message in [(first, "Not yet"), (second, "Still not")]:
        thinking.wait()
        errand.post(f"/v1/runs/{run['id']}/pause")
        assert not errand.post(f"/v1/runs/{run['id']}/resume", message=message)["pause_requested"]
        if thinking is second:
            errand.post(f"/v1/runs/{run['id']}/pause")
        thinking.open()
    assert (run := errand.wait(run))["waiting_for"]["type"] == "paused" and errand.resume(run)["status"] == "succeeded"
    assert "Not yet" in model.prompts[1] and "Still not" in model.prompts[2] and not site.hits("/thanks")


def test_an_approved_action_is_checked_again(errand, model, site):
    url = site.page("<ul><li><span id=who>Ada</span> <button onclick=\"fetch('/deleted')\">Delete</button><li>Bob</ul>")
    model.play(reply(act("click", "Delete"), consequential=True), done())
    run = errand.run(url=url, approval="consequential")
    Session(errand, {"id": run["session_id"]}).js("who.textContent = 'Eve'")
    errand.resume(run, approve=True)
    assert errand.steps(run)[0]["actions"][0]["error"]["code"] == "stale_ref" and not site.hits("/deleted")


def test_every_step_is_approved_once(errand, model, site):
    model.play(act("find", text="Name"), reply(act("fill", "Name", value="Ada"), act("click", "Submit")), done())
    run = errand.run(url=sign_up(site), approval="every_step")
    assert (run["waiting_for"]["step"], len(run["waiting_for"]["actions"])) == (2, 2)
    assert errand.resume(run, approve=True)["status"] == "succeeded"


@pytest.mark.parametrize(
    "change,goes_ahead",
    [
        (
            "document.body.prepend(Object.assign(document.createElement('p'), {innerText: 'USD 0 in 2 unsaved edits'}))",
            True,
        ),
        ("setInterval(() => clock.innerText = `Ora ${Date.now()}`, 200); clock.innerText = 'Ora 2'", True),
        ("sum.innerText = '900 kr'", False),
        ("who.value = 'Mallory'", False),
    ],
    ids=["a message", "a clock", "a sum", "a field"],
)
@pytest.mark.parametrize("action", [act("click", "Salva"), act("press", key="F2")], ids=["click", "key"])
def test_an_approved_action_survives_what_does_not_concern_it(errand, model, site, change, goes_ahead, action):
    page = errand.session(
        site.page("""<body onkeydown="fetch('/save')"><input id=who aria-label=Chi value=Alice>
          <button onclick="fetch('/save')">Salva</button><p id=sum>50 kr<p id=clock>Ora 1""")
    )
    model.play(action, done())
    run = errand.run(session_id=page.id, approval="every_step")
    page.js(change)
    assert errand.resume(run, approve=True)["status"] == "succeeded"
    assert (len(site.hits("/save")), "the page changed" in model.prompts[1]) == (goes_ahead, not goes_ahead)


def test_an_answer_counts_only_for_its_own_question(errand, model, site):
    url = site.page(
        "<button onclick=\"fetch('/draft')\">Delete draft</button><button onclick=\"fetch('/all')\">Delete account</button>"
    )
    model.play(act("click", "Delete draft"), act("click", "Delete account"), done())
    first = errand.run(url=url, approval="every_step")
    second, path = errand.resume(first, approve=True), f"/v1/runs/{first['id']}/resume"
    stale = {"approve": True, "waiting_id": first["waiting_for"]["id"]}
    assert errand.refused("POST", path, stale)[:2] == (409, "stale_answer")
    assert errand.refused("POST", path, {"approve": True, "remember": True})[0] == 422
    assert errand.wait(second)["waiting_for"] == second["waiting_for"] and not site.hits("/all")
    assert errand.wait(errand.post(path, approve=False))["status"] == "succeeded" and not site.hits("/all")
    assert errand.refused("POST", path, stale)[:2] == (409, "not_waiting")


def test_a_wait_has_a_limit(errand, model, site):
    model.play(act("ask", question="Which?"))
    run = errand.run(url=sign_up(site), wait_timeout_seconds=1)
    error = errand.events(run)[-1][2]["error"]
    assert error["code"] == "timeout" and "wait_timeout_seconds" in error["message"]


def test_a_run_that_may_not_ask_is_not_offered_to(errand, model, site):
    model.play(act("ask", question="Which?"), done())
    errand.succeed(url=sign_up(site), ask=False)
    assert "nobody can be asked" in model.prompts[1] and "question" not in json.dumps(model.bodies[0])


def test_waiting_runs_leave_their_browsers_room_to_the_queue(launch, model, site):
    errand, url = launch(ERRAND_MAX_SESSIONS=2), sign_up(site)
    model.play(
        lambda prompt: act("ask", question="Which?") if "Ask" in prompt and "# History" not in prompt else done()
    )
    waiting = [errand.run("Ask", url=url) for _ in range(2)]
    held_back = errand.start_run(url=url, approval="consequential")
    assert errand.succeed("Ask", url=url) and "nobody can be asked" in model.prompts[-1]
    assert errand.get(f"/v1/runs/{held_back['id']}")["status"] == "queued"
    assert [errand.resume(run, message="That")["status"] for run in waiting] == ["succeeded"] * 2
    assert errand.wait(held_back)["status"] == "succeeded"
