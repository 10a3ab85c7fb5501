from harness import Gate, Session, act, done, reply
from harness.pages import QUOTE, sign_up


def resume(errand, run, **answer):
    return errand.wait(errand.post(f"/v1/runs/{run['id']}/resume", **answer))


def test_a_question_waits_for_a_person_who_can_drive_meanwhile(errand, model, site):
    model.play(act("ask", question="Which name?"), done(evidence=[QUOTE]))
    run = errand.run(url=sign_up(site))
    assert (run["status"], run["waiting_for"]) == ("waiting", {"type": "question", "question": "Which name?"})
    Session(errand, {"id": run["session_id"]}).must("click", "Submit")
    assert resume(errand, run, message="I did it myself")["verified"] and "I did it myself" in model.prompts[1]
    assert errand.refused("POST", f"/v1/runs/{run['id']}/resume")[:2] == (409, "not_waiting")


def test_a_pause_stops_the_decision_that_was_under_way(errand, model, site):
    model.play(thinking := Gate(act("click", "Submit")), done())
    run = errand.start_run(url=sign_up(site))
    thinking.wait()
    assert errand.post(f"/v1/runs/{run['id']}/pause")["pause_requested"]
    thinking.open()
    assert errand.wait(run)["waiting_for"] == {"type": "paused"}
    assert resume(errand, run, message="Leave it")["status"] == "succeeded"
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
    assert errand.wait(run)["waiting_for"] == {"type": "paused"} and resume(errand, run)["status"] == "succeeded"
    assert "Not yet" in model.prompts[1] and "Still not" in model.prompts[2] and not site.hits("/thanks")


def test_a_form_post_needs_approval_and_can_be_rejected(errand, model, site):
    model.play(reply(act("fill", "Name", value="Ada"), act("click", "Submit")), act("click", "Submit"), done())
    run = errand.run(url=sign_up(site), approval="consequential")
    assert "/thanks" in run["waiting_for"]["cause"] and run["waiting_for"]["targets"][0]["name"] == "Submit"
    assert errand.refused("POST", f"/v1/runs/{run['id']}/resume", {"message": "hm"})[0] == 422
    assert resume(errand, run, approve=False, message="Not yet")["status"] == "waiting"
    assert "rejected" in model.prompts[1] and "Not yet" in model.prompts[1] and not site.hits("/thanks")
    assert resume(errand, run, approve=True)["status"] == "succeeded" and len(site.hits("/thanks")) == 1


def test_a_form_that_a_script_posts_is_held_too(errand, model, site):
    sign_up(site)
    model.play(act("click", "Go"), done())
    run = errand.run(
        url=site.page(
            "<form method=post action=/thanks></form><a href=# onclick='document.forms[0].submit(); return false'>Go</a>"
        ),
        approval="consequential",
    )
    assert run["status"] == "waiting" and not site.hits("/thanks")
    assert resume(errand, run, approve=True)["status"] == "succeeded" and len(site.hits("/thanks")) == 1


def test_an_approved_action_is_checked_again(errand, model, site):
    url = site.page("<ul><li><span id=who>Ada</span> <button onclick=\"fetch('/deleted')\">Delete</button><li>Bob</ul>")
    model.play(reply(act("click", "Delete"), consequential=True), done())
    run = errand.run(url=url, approval="consequential")
    Session(errand, {"id": run["session_id"]}).js("who.textContent = 'Eve'")
    resume(errand, run, approve=True)
    assert errand.steps(run)[0]["actions"][0]["error"]["code"] == "stale_ref" and not site.hits("/deleted")


def test_every_step_is_approved_once(errand, model, site):
    model.play(act("find", text="Name"), reply(act("fill", "Name", value="Ada"), act("click", "Submit")), done())
    run = errand.run(url=sign_up(site), approval="every_step")
    assert (run["waiting_for"]["step"], len(run["waiting_for"]["actions"])) == (2, 2)
    assert resume(errand, run, approve=True)["status"] == "succeeded"


def test_a_button_that_says_it_commits_needs_approval_though_the_model_flags_nothing(errand, model, site):
    model.play(act("click", "Details"), act("click", "Buy now"), done())
    url = site.page("""<button>Details</button> <button onclick="fetch('/buy', {method: 'POST'})">Buy now</button>""")
    run = errand.run(url=url, approval="consequential")
    assert "Buy now" in run["waiting_for"]["cause"] and not site.hits("/buy")
    assert resume(errand, run, approve=True)["status"] == "succeeded" and len(site.hits("/buy")) == 1
