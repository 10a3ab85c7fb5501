"""What a caller gives a run besides its task: tools, files and session options. And instructions in a session."""

import base64
import json

import pytest

from harness import act, done, reply
from harness.pages import sign_up

LOOKUP = {
    "name": "look_up",
    "description": "A customer's number",
    "parameters": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
}


def test_a_run_waits_for_its_callers_tool_and_does_not_trust_the_result(errand, model, site):
    calls = [act("call", tool="look_up", input=given) for given in [{"name": 5}, {"name": "Ada"}, {"name": "Bo"}]]
    model.play(*calls, done(output={"number": "K-17"}))
    run = errand.run(url=sign_up(site), tools=[LOOKUP], response_format={"type": "object"})
    assert (run["waiting_for"]["type"], run["waiting_for"]["input"]) == ("tool", {"name": "Ada"})
    assert "does not fit the tool" in model.prompts[1] and "A customer's number" in json.dumps(model.bodies[0])
    run = errand.resume(errand.resume(run, result={"number": "K-17"}), error="No such customer")
    assert '\n{"number":"K-17"}\n</page-' in model.prompts[2] and "No such customer" in model.prompts[3]
    assert (run["status"], run["unverified"]) == ("succeeded", ["/number"])


@pytest.mark.parametrize(
    "body,named",
    [
        ({"tools": [LOOKUP, LOOKUP]}, "two tools"),
        ({"tools": [{"name": "a b"}]}, "letters"),
        ({"tools": [{"name": "a", "parameters": {"type": "nope"}}]}, "tool"),
        ({"files": [{"name": "a.txt"}]}, "a.txt"),
        ({"files": [{"name": "a.txt", "base64": "#"}]}, "not base64"),
        ({"headers": {"a b": "c"}}, "header"),
        ({"locale": "de-DE", "session_id": "ses_" + "0" * 32}, "locale"),
    ],
)
def test_a_wrong_input_is_refused_with_its_cause(errand, body, named):
    status, _, detail = errand.refused("POST", "/v1/runs", {"task": "a", **body})
    assert status == 422 and named in detail


def test_a_run_takes_files_and_session_options_and_shows_no_credential(errand, model, site):
    scan, site["/up"] = bytes(range(256)) * 12_000, "Danke"
    url = site.page("""<form method=post action=/up enctype=multipart/form-data><input type=file name=scan aria-label=Scan><button>Los</button></form>
      <script>document.body.append(Intl.DateTimeFormat().resolvedOptions().timeZone)</script>""")

    def upload(prompt):
        [file] = [line.split()[0] for line in prompt.splitlines() if line.endswith('"scan.bin"')]
        return reply(act("upload", "Scan", file_ids=[file]), act("click", "Los"))(prompt)

    model.play(upload, done())
    files = [{"name": "scan.bin", "base64": base64.encodebytes(scan).decode()}, {"name": "note.txt", "text": "Grüße"}]
    run = errand.succeed(url=url, files=files, locale="de-DE", timezone="Asia/Tokyo", headers={"x-key": "s3cret-value"})
    [sent] = site.hits("/up")
    assert (
        scan in sent.body
        and sent.headers["x-key"] == "s3cret-value"
        and sent.headers["accept-language"].startswith("de-DE")
    )
    assert "Asia/Tokyo" in model.prompts[0] and run["request"]["files"] == [{"name": "scan.bin"}, {"name": "note.txt"}]
    assert "s3cret" not in json.dumps([run, errand.events(run)])


def test_a_session_acts_and_observes_by_instruction(errand, model, site):
    page = errand.session(sign_up(site))

    def suggestions(prompt):
        return {
            "actions": [
                {"description": "Sends it", "action": act("click", "Submit")(prompt)},
                {"description": "", "action": {"type": "click", "ref": "e99"}},
            ]
        }

    model.play(suggestions)
    seen = page.observe(instruction="How is it sent?")
    assert [one["action"]["ref"] for one in seen["actions"]] == [page.ref("Submit")] and not site.writes
    for actions, code in [([], "not_found"), ([{"type": "evaluate", "expression": "1"}], "not_allowed")]:
        model.play({"actions": actions})
        assert errand.post(f"{page.path}/act", instruction="Fly")["error"]["code"] == code
    model.play(reply(act("fill", "Name", value="Ada"), act("click", "Submit")))
    result = errand.post(f"{page.path}/act", instruction="Sign up as Ada")
    assert (result["ok"], len(result["performed"]), result["usage"]["model_calls"]) == (True, 2, 1)
    assert site.hits("/thanks")[0].form == {"name": "Ada"} and "Thanks" in result["observation"]["snapshot"]
