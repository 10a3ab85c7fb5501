import base64
import io
import re

import pytest
from PIL import Image, ImageChops

from harness import Gate, Response, act, done, reply
from harness.pages import list_of, sign_up


def pictures(model):
    return [isinstance(body["messages"][-1]["content"], list) for body in model.bodies]


def test_the_plan_is_written_while_the_page_loads_and_can_be_revised(errand, model, site):
    site["/"] = loading = Gate("<button>Go</button>")

    def plan(_):
        loading.wait()
        loading.open()
        return {"plan": ["Open", "Press Go"]}

    model.play(plan, reply(act("click", "Go"), plan=["Finish"]), done())
    run = errand.succeed(url=site.url, planner="compatible/thinker")
    assert [(body["model"], body["response_format"]["json_schema"]["name"]) for body in model.bodies[:2]] == [
        ("thinker", "plan"),
        ("scripted", "step"),
    ]
    assert "- Press Go" in model.prompts[1] and "- Finish" in model.prompts[2] and run["plan"] == ["Finish"]
    assert [data["plan"] for _, name, data in errand.events(run) if name == "plan.updated"] == [
        ["Open", "Press Go"],
        ["Finish"],
    ]


def test_a_screenshot_goes_when_asked_for_with_refs_drawn_on_it_alone(errand, model, site):
    model.play(act("look"), act("wait", ms=1), done())
    run = errand.succeed(url=sign_up(site))
    assert pictures(model) == [False, True, False]
    sent = Image.open(
        io.BytesIO(base64.b64decode(model.bodies[1]["messages"][-1]["content"][1]["image_url"]["url"].split(",")[1]))
    )
    before, stored, after = (errand.get(f"/v1/runs/{run['id']}/steps/{step}/screenshot") for step in [1, 2, 3])
    assert (
        before == stored == after
        and ImageChops.difference(sent, Image.open(io.BytesIO(stored))).getextrema()[1][1] > 150
    )


def test_a_canvas_is_seen_and_clicked_by_coordinates(errand, model, site):
    url = site.page(
        "<body style='margin:0'><canvas width=300 height=200 onclick='this.after(`Hit ${event.x},${event.y}`)'></canvas>"
    )
    model.play(act("click", x=120, y=80), done(evidence=["Hit 120,80"]))
    assert errand.succeed(url=url)["verified"] and pictures(model) == [True, True]
    model.play(done())
    errand.succeed(url=url, vision=False)
    assert pictures(model) == [False]


def test_a_model_without_vision_still_works(errand, model, site):
    refusal = Response({"error": {"message": "image input is not supported"}}, 500)
    model.play(*[refusal] * 5, act("click", "Submit"), done())
    errand.succeed(url=sign_up(site), vision=True)
    assert pictures(model) == [True] * 5 + [False, False]


def test_notes_outlast_the_history(errand, model, site):
    model.play(
        reply(act("fill", "Name", value="first move"), memory="The code is 8812"),
        *[act("fill", "Name", value=f"{count} {'x' * 110}") for count in range(30)],
        done(),
    )
    errand.succeed(url=sign_up(site), max_steps=40)
    assert "The code is 8812" in model.prompts[-1] and "first move" not in model.prompts[-1]


def test_rows_are_gathered_across_pages(errand, model, site):
    def listing(request):
        page = int(request.query.get("page", 0))
        return "".join(f"<p>Item {page * 3 + row}</p>" for row in range(3)) + (
            f"<a href=?page={page + 1}>Next</a>" if page < 2 else ""
        )

    def collect(prompt):
        rows = [{"id": int(found)} for found in re.findall(r"^Item (\d+)", prompt, re.M)]
        return reply(
            act("collect", rows=rows),
            act("collect", rows=rows[:1]),
            act("click", "Next") if '"Next" [ref' in prompt else done(output={"items": []}),
        )

    site["/"] = listing
    model.play(act("collect", rows=[{"id": "one"}]), collect)
    run = errand.succeed(url=site.url, response_format=list_of("items", id="integer"))
    assert run["output"] == {"items": [{"id": number} for number in range(9)]} and run["unverified"] == []
    assert "no row was kept" in model.prompts[1] and "6 rows are collected" in model.prompts[-1]


def test_a_later_run_follows_up_on_an_earlier_one(errand, model, site):
    session = errand.session(sign_up(site))
    model.play(act("click", "Submit"), done("The ticket is 4417"), done())
    errand.succeed("Get a ticket", session_id=session.id)
    errand.succeed("Now read it again", session_id=session.id)
    assert (
        "Get a ticket" in model.prompts[2]
        and "The ticket is 4417" in model.prompts[2]
        and "/thanks" in model.prompts[2]
    )


def test_evaluate_is_only_for_runs_that_allow_it(errand, model, site):
    for allowed, shown in [(False, "does not allow evaluate"), (True, "\n42\n")]:
        model.play(act("evaluate", expression="6 * 7"), done())
        errand.succeed(url=sign_up(site), allow_evaluate=allowed)
        assert shown in model.prompts[1]


def test_a_row_in_the_wrong_format_is_refused_while_it_can_be_mended(errand, model, site):
    schema = {"type": "array", "items": {"type": "string", "format": "date"}}
    model.play(act("collect", rows=["3 May 2026"]), act("collect", rows=["2026-05-03"]), done(output=[]))
    assert errand.succeed(url=site.page("3 May 2026"), response_format=schema)["output"] == ["2026-05-03"]


@pytest.mark.parametrize(
    "last,output", [("Coffee Rent", "Coffee Tea Coffee Rent"), ("Coffee Tea Rent", "Coffee Tea Rent")]
)
def test_the_last_page_may_have_a_row_like_an_earlier_one(errand, model, site, last, output):
    site["/2"] = "<p>Coffee<p>Rent"
    model.play(reply(act("collect", rows=["Coffee", "Tea"]), act("click", "Next")), done(output=last.split()))
    run = errand.succeed(url=site.page("<p>Coffee<p>Tea<p><a href=/2>Next</a>"), response_format={"type": "array"})
    assert run["output"] == output.split()
