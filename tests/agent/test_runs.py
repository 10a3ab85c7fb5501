import json
import socket

import pytest

from harness import Gate, act, done, reply
from harness.django_admin import PASSWORD, USERS, DjangoAdmin
from harness.pages import QUOTE, TICKET, list_of, sign_up


def test_a_run_keeps_its_whole_record(errand, model, site):
    model.play(
        reply(
            act("fill", "Name", value="Ada"),
            act("check", "Accept terms"),
            act("click", "Submit"),
            act("reload"),
            reason="Fill it in",
        ),
        done(output={"ticket": 4417}, evidence=[QUOTE]),
    )
    run = errand.succeed("Sign up", url=sign_up(site), response_format=TICKET, metadata={"order": 7})
    assert [request.form for request in site.hits("/thanks")] == [{"name": "Ada", "terms": "on"}]
    assert (run["output"], run["verified"], run["metadata"]) == ({"ticket": 4417}, True, {"order": 7})
    assert run["evidence"] == [{"quote": QUOTE, "step": 2, "url": f"{site.url}/thanks"}]
    assert (run["usage"]["total_tokens"], run["usage"]["cached_tokens"]) == (220, 80)
    assert run["versions"]["model"] == "compatible/scripted" and "Chrome" in run["versions"]["browser"]
    first, _ = errand.steps(run)
    assert [action["status"] for action in first["actions"]] == ["succeeded"] * 3 + ["skipped"]
    assert (
        first["prompt"]["user"] == model.prompts[0]
        and json.loads(first["reply"])["reason"] == first["reason"] == "Fill it in"
    )
    assert first["observation"]["snapshot"] in model.prompts[0] and first["usage"]["input_tokens"] == 100
    assert errand.get(f"/v1/runs/{run['id']}/steps/1/screenshot").startswith(b"\xff\xd8")
    assert errand.get(f"/v1/sessions/{run['session_id']}")["close_reason"] == "run_finished"


def test_events_reach_early_late_and_returning_readers_alike(errand, model, site):
    model.play(thinking := Gate(act("click", "Submit")), done(evidence=[QUOTE]))
    run = errand.start_run(url=sign_up(site))
    with errand.http.stream(
        "GET", f"/v1/runs/{run['id']}/events", headers={"authorization": f"Bearer {errand.key}"}
    ) as stream:
        thinking.open()
        early = [line[7:] for line in stream.iter_lines() if line.startswith("event: ")]
    late = errand.events(run)
    assert (
        early
        == [name for _, name, _ in late]
        == ["run.queued", "run.started", "step.completed", "step.completed", "run.finished"]
    )
    assert [number for number, _, _ in late] == [1, 2, 3, 4, 5] and errand.events(run, after=3) == late[3:]
    assert errand.call("GET", f"/v1/runs/{run['id']}/events?after=5").status_code == 204


def test_a_reader_that_stalls_holds_up_no_run_and_misses_no_event(errand, model, site):
    steps = [reply(act("wait", ms=1), reason=f"{number} " + "why " * 400) for number in range(6)]
    model.play(thinking := Gate(steps[0]), *steps[1:], done(evidence=["Sign up"]))
    run = errand.start_run(url=sign_up(site))
    with socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        reader.connect(("127.0.0.1", errand.port))
        request = f"GET /v1/runs/{run['id']}/events HTTP/1.0\r\nauthorization: Bearer {errand.key}\r\n\r\n"
        reader.sendall(request.encode())
        assert reader.recv(12).endswith(b"200")
        thinking.open()
        assert errand.wait(run)["status"] == "succeeded"
        ids = [int(line[4:]) for line in reader.makefile() if line.startswith("id: ")]
    assert ids == list(range(1, 11))


def test_listing_with_filters_and_cursors(errand, model):
    session = errand.session()
    model.play(done(), done(success=False), done())
    ids = [errand.run(session_id=session.id)["id"] for _ in range(3)]
    page = errand.get(f"/v1/runs?session_id={session.id}&limit=2")
    rest = errand.get(f"/v1/runs?session_id={session.id}&limit=2&cursor={page['next_cursor']}")
    assert [run["id"] for run in page["items"] + rest["items"]] == ids[::-1] and rest["next_cursor"] is None
    assert [run["id"] for run in errand.get(f"/v1/runs?session_id={session.id}&status=failed")["items"]] == [ids[1]]


@pytest.mark.parametrize(
    "schema,output",
    [
        (
            {
                "type": "array",
                "items": {"$ref": "#/$defs/n"},
                "$defs": {"n": {"anyOf": [{"type": "integer"}, {"type": "null"}]}},
            },
            [1, None],
        ),
        ({"type": "string", "format": "date"}, "2026-03-31"),
        (
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "type": "object",
                "properties": {"next": {"$ref": "#"}},
            },
            {"next": {"next": {}}},
        ),
        ({"type": "boolean"}, False),
    ],
)
def test_any_valid_schema(errand, model, schema, output):
    model.play(done(output=7.5), done(output=output))
    assert errand.succeed(response_format=schema)["output"] == output
    assert "does not fit the schema" in model.prompts[1] and "$ref" not in json.dumps(
        model.bodies[0]["response_format"]
    )


def test_invalid_output_goes_back_a_bounded_number_of_times(errand, model):
    model.play(done(output={"ticket": "soon"}))
    run = errand.run(response_format=TICKET)
    assert (run["error"]["code"], run["output"], len(model.prompts)) == (
        "invalid_output",
        None,
        3,
    ) and "at /ticket" in model.prompts[1]


def test_replies_in_prose_are_read_and_bad_ones_get_one_clear_error(errand, model, site):
    model.play(
        "I cannot decide",
        act("click", "Submit", buton="left"),
        'Sure!\n```json\n{"actions": [{"type": "done", "success": true, "answer": "ok", "output": null}], "plan": null}\n```',
    )
    assert errand.succeed(url=sign_up(site))["answer"] == "ok"
    assert (
        "no JSON object" in model.prompts[1]
        and "unknown field `buton`" in model.prompts[2]
        and not site.hits("/thanks")
    )
    model.play(model.completion('{"actions": [{"type": "done", "success": true}]}', "length"))
    run = errand.run()
    assert run["error"]["code"] == "model_error" and "cut off" in run["error"]["message"]


def test_budgets(errand, model, site):
    model.play(*[act("fill", "Name", value=str(count)) for count in range(9)])
    assert errand.run(url=sign_up(site), max_steps=2)["error"]["code"] == "max_steps"
    offered = model.bodies[1]["response_format"]["json_schema"]["schema"]["properties"]["actions"]["items"]["anyOf"]
    assert {action["properties"]["type"]["enum"][0] for action in offered} == {"done"}
    run = errand.run(url=site.url, max_tokens=300)
    assert (run["error"]["code"], run["usage"]["total_tokens"]) == ("token_budget", 220)
    model.play(Gate())
    assert errand.run(timeout_seconds=1)["error"]["code"] == "timeout"


def test_cancel_interrupts_the_model_and_nothing_touches_the_page_afterwards(errand, model, site):
    model.play(thinking := Gate(act("click", "Submit")))
    page = errand.session(sign_up(site))
    run = errand.start_run(session_id=page.id)
    thinking.wait()
    assert errand.post(f"/v1/runs/{run['id']}/cancel")["status"] == "cancelled"
    thinking.open()
    assert "Submit" in page.must("reload")["observation"]["snapshot"] and not site.hits("/thanks")
    assert (
        errand.post(f"/v1/runs/{run['id']}/cancel")["status"] == "cancelled"
        and errand.events(run)[-1][1] == "run.finished"
    )


def test_cancel_stops_a_batch_between_its_actions(errand, model, site):
    site["/first"] = first = Gate()
    model.play(reply(act("click", "One"), act("click", "Two")))
    run = errand.start_run(
        url=site.page(
            "<button onclick=\"fetch('/first')\">One</button><button onclick=\"fetch('/second')\">Two</button>"
        )
    )
    first.wait()
    errand.post(f"/v1/runs/{run['id']}/cancel")
    first.open()
    assert [action["status"] for action in errand.steps(run)[0]["actions"]] == ["unknown"] and not site.hits("/second")


def test_django_admin(errand, model):
    def users(prompt):
        rows = [line.split(" | ") for line in prompt.splitlines() if line.startswith('| checkbox "Select this')]
        return done(output={"users": [{"name": row[1].split('"')[1]} for row in rows]}, evidence=["7 users"])

    model.play(
        reply(act("fill", "Username:", value="root"), act("fill", "Password:", value=PASSWORD, submit=True)),
        act("click", "Add", row="Users"),
        reply(
            act("fill", "Username:", value="zoe"),
            act("fill", "Password:", value="a-long-secret-9"),
            act("fill", "Password confirmation:", value="a-long-secret-9"),
            act("click", "Save"),
        ),
        act("click", "Users"),
        users,
    )
    with DjangoAdmin() as admin:
        run = errand.succeed(
            "Add zoe and list the users", url=admin.url, response_format=list_of("users", name="string")
        )
        stored = [name for (name,) in admin.sql("SELECT username FROM auth_user ORDER BY username")]
    assert (
        [user["name"] for user in run["output"]["users"]]
        == stored
        == sorted(["root", "zoe", *(name for name, _, _ in USERS)])
    )
    assert run["verified"]
