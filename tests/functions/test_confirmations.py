"""A function with no output is known to have worked only by what confirmed its recording."""

import pytest
from shop import call

from harness import act, done, reply

FORM = """<select aria-label=Size id=size><option>S<option>M<option>L</select><p id=out></p>
    <button onclick="fetch('/send', {method: 'POST', body: size.value}).then(answer => answer.text()).then(%s)">%s</button>"""
WRITE = "text => out.textContent = text"
CHOOSE, SEND, DONE = act("select", "Size", value="M"), act("click", "Add"), done(evidence=["Item added"])
SCRIPT = [{"type": "select", "selector": "select", "value": "M"}, {"type": "click", "selector": "button"}]


def record(errand, model, site, replies, answer=WRITE, **options):
    site["/send"] = "Item added"
    model.play(*replies)
    run = errand.succeed(url=site.page(FORM % (answer, "Add")), **options)
    return errand.post("/v1/functions", run_id=run["id"], name="add", parameters={"size": "M"})


def tells_refusal_from_success(errand, site, function):
    calls = [call(errand, function, {"size": "L"}, heal=False) for site["/send"] in ["Item added", "Sold out"]]
    return [(run["status"], run["verified"]) for run in calls] == [("succeeded", True), ("failed", False)]


@pytest.mark.parametrize(
    "replies,options",
    [
        ([reply(CHOOSE, SEND), act("wait", ms=1), act("hover", "Size"), DONE], {}),
        ([reply(CHOOSE, SEND, DONE)], {}),
        ([DONE], {"script": SCRIPT}),
        ([reply(CHOOSE, SEND), DONE], {"answer": "alert"}),
    ],
    ids=["after waiting", "in the same step", "in a script", "in an alert"],
)
def test_the_confirmation_is_checked_wherever_it_came(errand, model, site, replies, options):
    assert tells_refusal_from_success(errand, site, record(errand, model, site, replies, **options))


def test_a_repair_keeps_the_confirmation(errand, model, site):
    function = record(errand, model, site, [reply(CHOOSE, SEND), DONE])
    site.page(FORM % (WRITE, "Put in"))
    model.play(act("click", "Put in"), DONE)
    assert call(errand, function, {"size": "L"})["function"]["healed_version"] == 2
    assert tells_refusal_from_success(errand, site, function)


def test_what_the_model_flagged_needs_approval_in_a_call_too(errand, model, site):
    site["/send"] = "Item added"
    model.play(reply(CHOOSE, SEND, consequential=True), DONE)
    run = errand.run(url=site.page(FORM % (WRITE, "Add")), approval="consequential")
    run = errand.resume(errand.resume(run, approve=True), approve=True)
    function = errand.post("/v1/functions", run_id=run["id"], name="add", parameters={"size": "M"})
    waiting = call(errand, function, {"size": "L"})
    assert waiting["waiting_for"]["targets"][0]["name"] == "Add" and len(site.hits("/send")) == 1
    errand.post(f"/v1/runs/{waiting['id']}/cancel")
