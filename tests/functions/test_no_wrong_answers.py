"""Calls that could pass for a success, and runs whose program would do something else."""

import re
import time

import pytest
from shop import call, record_feed

from harness import Response, act, done, reply
from harness.pages import list_of

NAMES = list_of("rows", name="string")
TITLE = {"type": "object", "required": ["title"], "properties": {"title": {"type": "string"}}}


def convert(errand, run, **parameters):
    return errand.post("/v1/functions", run_id=run["id"], name="f", parameters=parameters)


def refusal(errand, run, **parameters):
    return errand.refused("POST", "/v1/functions", {"run_id": run["id"], "name": "f", "parameters": parameters})[2]


def test_an_error_page_is_not_data(errand, model, site):
    site["/p/lamp"], site["/p/sofa"] = "<h1>Desk light</h1>", Response("<h1>Service Unavailable</h1>", 503)
    model.play(done(output={"title": "Desk light"}))
    function = convert(errand, errand.succeed(url=f"{site.url}/p/lamp", response_format=TITLE), item="lamp")
    assert "503" in call(errand, function, {"item": "sofa"}, heal=False)["error"]["message"]


def test_an_address_that_an_input_led_to(errand, model, site):
    site["/u/ada"], site["/u/17"], site["/u/bob"] = "<h1>Countess</h1>", "<h1>Countess</h1>", "<h1>Builder</h1>"

    def record(path):
        model.play(
            act("fill", "Who", value="ada"), act("goto", url=site.url + path), done(output={"title": "Countess"})
        )
        return errand.succeed(url=site.page("<input aria-label=Who>"), response_format=TITLE)

    assert call(errand, convert(errand, record("/u/ada"), who="ada"), {"who": "bob"})["output"] == {"title": "Builder"}
    assert "the same for every input" in refusal(errand, record("/u/17"), who="ada")


@pytest.mark.parametrize(
    "recorded,good,bad",
    [
        ("Subscribed", "Subscribed", "You could not be subscribed"),
        ("1 records updated", "2 records updated", "0 records updated"),
        ("Invited Ada", "Invited Bob", "Error: user rejected"),
    ],
)
def test_a_refusal_is_not_a_confirmation(errand, model, site, recorded, good, bad):
    site["/send"] = recorded
    model.play(act("fill", "Who", value="ada", submit=True), done(evidence=[recorded]))
    url = site.page("<form method=post action=/send><input aria-label=Who name=who></form>")
    function = convert(errand, errand.succeed(url=url), who="ada")
    for site["/send"], status in [(good, "succeeded"), (bad, "failed")]:
        assert call(errand, function, {"who": "bob"}, heal=False)["status"] == status


def test_a_heal_does_not_send_the_form_again(errand, model, site):
    form = "<form method=post action=/order><input aria-label=Item name=item><button>Order</button></form>"
    site["/order"] = "<h1>Thank you</h1>"
    model.play(reply(act("fill", "Item", value="lamp"), act("click", "Order")), done(evidence=["Thank you"]))
    function = convert(errand, errand.succeed(url=site.page(form)), item="lamp")
    assert "sent POST" in model.prompts[1]
    site["/order"] = f"<h1>Anything else?</h1>{form}"
    model.play(act("click", "Order"), done(success=False))
    assert call(errand, function, {"item": "sofa"})["status"] == "failed"
    assert len(site.hits("/order")) == 2 and "already sent" in model.prompts[1]


def test_silent_clicks_that_sent_something_are_all_kept(errand, model, site):
    site["/add"] = "ok"
    model.play(act("click", "Add"), act("click", "Add"), done())
    url = site.page('<button onclick=\'fetch("/add", {method: "POST"})\'>Add</button>')
    assert len(convert(errand, errand.succeed(url=url))["program"]["steps"]) == 2


def test_a_number_that_is_also_part_of_another_field_is_refused(errand, model, site):
    model.play(reply(act("fill", "Qty", value="2"), act("fill", "Address", value="2 High Street")), done())
    run = errand.succeed(url=site.page("<input aria-label=Qty><input aria-label=Address>"))
    assert "2 High Street" in refusal(errand, run, quantity="2")


def test_rows_are_read_once_the_search_has_answered(errand, model, site):
    site[
        "/"
    ] = """<input aria-label=Q id=q><button onclick="setTimeout(() => t.innerHTML = `<tr><th>Name<tr><td>Big ${q.value}`, 1500)">Go</button>
        <table id=t><tr><th>Name<tr><td>Featured</table>"""
    rows = {"rows": [{"name": "Big lamp"}]}
    model.play(
        reply(act("fill", "Q", value="lamp"), act("click", "Go")), act("wait", text="Big lamp"), done(output=rows)
    )
    function = convert(errand, errand.succeed(url=site.url, response_format=NAMES), q="lamp")
    program = function["program"]
    program["steps"] = [step for step in program["steps"] if step.get("action", {}).get("type") != "wait"]
    errand.ok("PATCH", f"/v1/functions/{function['id']}", {"program": program})
    assert call(errand, function, {"q": "sofa"}, heal=False)["output"] == {"rows": [{"name": "Big sofa"}]}


@pytest.mark.parametrize(
    "page",
    [
        "<p>No results. You may also like:</p><ul><li class=hit>Sofa</ul>",
        "<ul><li class=hit>Sofa</ul><button>Load more results</button>",
        "<ul><li class=hit>Sofa</ul><a href='?offset=10'>2</a>",
        "<ul><li class=hit style='text-decoration:line-through'>Sofa</ul>",
    ],
)
def test_rows_that_are_not_the_whole_answer(errand, model, site, page):
    model.play(done(output={"rows": [{"name": "Lamp"}, {"name": "Rug"}]}))
    url = site.page("<ul><li class=hit>Lamp<li class=hit>Rug</ul>")
    function = convert(errand, errand.succeed(url=url, response_format=NAMES))
    site.page(page)
    assert call(errand, function, {}, heal=False)["error"]["code"] == "rule_failed"


def test_settings_that_a_program_cannot_hold_and_edits_that_would_not_work(errand, model, site):
    model.play(done(output={"title": "Lamp"}))
    with errand.session(site.page("<h1>Lamp</h1>"), headers={"x-tenant": "eu"}) as session:
        function = convert(errand, errand.succeed(session_id=session.id, response_format=TITLE))
        path = f"/v1/functions/{function['id']}"
        assert "session_id" in errand.refused("POST", f"{path}/runs", {"inputs": {}})[2]
        assert "needs_session" in errand.refused("PATCH", path, {"schedule": {"cron": "0 0 * * *"}})[2]
        assert call(errand, function, {}, session_id=session.id)["output"] == {"title": "Lamp"}
    for edit in [
        {"steps": [{"read": [{"at": "/title", "vaule": {}}]}]},
        {"parameters": {"unused": "x"}},
        {"expect": {"url_matches": "("}},
        {"viewport": {"width": 1, "height": 1}},
    ]:
        assert errand.refused("PATCH", path, {"program": function["program"] | edit})[0] == 422


def test_old_rows_are_not_read_while_the_search_is_still_out(errand, model, site):
    url = site.page("""<button onclick="fetch('/find').then(r => r.text()).then(rows => t.innerHTML = rows)">Go</button>
        <table id=t><tr><th>Name<tr><td>Featured</table>""")
    site["/find"] = "<tr><th>Name<tr><td>Lamp"
    model.play(act("click", "Go"), done(output={"rows": [{"name": "Lamp"}]}))
    function = convert(errand, errand.succeed(url=url, response_format=NAMES))
    # The site answers after an action has stopped waiting.
    site["/find"] = lambda _: time.sleep(12) or "<tr><th>Name<tr><td>Sofa"
    assert call(errand, function, {}, heal=False)["output"] == {"rows": [{"name": "Sofa"}]}


@pytest.mark.parametrize("selection,reason", [("all", None), ("some", "picked"), (None, "did not declare")])
def test_only_the_models_declaration_lets_rules_read_a_list(errand, model, site, selection, reason):
    model.play(done(output={"rows": [{"name": "Lamp"}, {"name": "Rug"}]}, selection=selection))
    url = site.page("<table><tr><th>Name<th>Price<tr><td>Lamp<td>£20<tr><td>Rug<td>£30</table>")
    program = convert(errand, errand.succeed("Liste die lieferbaren Waren", url=url, response_format=NAMES))["program"]
    assert program["extraction"] == ("model" if reason else "rules")
    assert (reason or "") in program.get("extraction_reason", "")


@pytest.mark.parametrize("delay", [0, 1000])
def test_a_list_that_loads_on_scrolling_is_followed(errand, model, site, delay):
    run = call(errand, record_feed(errand, model, site, delay=delay), {"size": "25"}, heal=False)
    assert run["output"] == {"rows": [{"name": f"Item {number}"} for number in range(25)]} and run["verified"]


def test_rows_that_fail_to_load_are_not_the_end_of_the_list(errand, model, site):
    function = record_feed(errand, model, site)
    site["/more"] = Response("", 429)
    assert "/more (429)" in call(errand, function, {"size": "25"}, heal=False)["error"]["message"]


@pytest.mark.parametrize("selection,count", [("some", 25), ("first", 10)])
def test_a_model_extracts_from_the_whole_feed_unless_only_its_head_is_wanted(errand, model, site, selection, count):
    function = record_feed(errand, model, site, selection)
    model.play(lambda prompt: {"output": {"rows": [{"name": name} for name in re.findall(r"Item \d+", prompt)]}})
    assert function["program"]["extraction"] == "model"
    assert len(call(errand, function, {"size": "25"}, heal=False)["output"]["rows"]) == count


@pytest.mark.parametrize(
    "answer,press,orders",
    [
        ("<h2>We are on it</h2>", act("click", "Order"), 2),
        ("<span role=alert>Order received</span>", act("click", selector="button=Order"), 2),
        ("<p role=alert>Order received. Don't forget it.</p>", act("click", "Order"), 2),
        ("<p role=alert>That did not work</p>", act("click", "Order"), 2),
        (Response("Zu spät", 504), act("click", "Order"), 2),
        (Response("Zu früh", 409), act("click", "Order"), 3),
    ],
)
def test_a_heal_repeats_what_a_script_sent_only_after_a_refusal(errand, model, site, answer, press, orders):
    site["/order"] = "Thank you"
    url = site.page("""<button onclick="fetch('/order', {method: 'POST'}).then(r => r.text()).then(t => out.innerHTML = t)">Order</button>
        <div id=out></div>""")
    model.play(act("click", "Order"), done(evidence=["Thank you"]))
    function = convert(errand, errand.succeed(url=url))
    site["/order"] = answer
    model.play(press, done(success=False))
    assert call(errand, function, {})["status"] == "failed" and len(site.hits("/order")) == orders


def test_a_press_that_was_confirmed_and_made_again_is_replayed_twice(errand, model, site):
    site["/add"] = "Added"
    url = site.page("""<button onclick="fetch('/add', {method: 'POST'}).then(() => out.innerHTML = `<p role=alert>${++n} added</p>`)">Add</button>
        <div id=out></div><script>n = 0</script>""")
    model.play(act("click", "Add"), act("click", "Add"), done(evidence=["2 added"]))
    function = convert(errand, errand.succeed(url=url))
    assert call(errand, function, {}, heal=False)["status"] == "succeeded" and len(site.hits("/add")) == 4


@pytest.mark.parametrize("link", ["/p/desk-light", "/p/17?q=lamp"])
def test_a_result_that_was_opened_by_its_address(errand, model, site, link):
    site["/s"], site[link.split("?")[0]] = f"<a href='{link}'>Result</a>", "<h1>Desk light</h1>"
    model.play(act("fill", "Q", value="lamp", submit=True), act("goto", url=link), done(output={"title": "Desk light"}))
    run = errand.succeed(url=site.page("<form action=/s><input aria-label=Q name=q></form>"), response_format=TITLE)
    assert "the same for every input" in refusal(errand, run, q="lamp")


def test_an_input_that_equals_a_constant_does_not_take_its_place(errand, model, site):
    form = "<form method=post action=/send><input aria-label=Nights name=n><input aria-label=Rooms name=r><button>{}</button></form>"
    site["/send"], booked = "Booked", done(evidence=["Booked"])
    model.play(reply(act("fill", "Nights", value="3"), act("fill", "Rooms", value="1"), act("click", "Go")), booked)
    function = convert(errand, errand.succeed(url=site.page(form.format("Go"))), nights="3")
    url = site.page(form.format("Continue"))
    model.play(act("click", "Continue"), booked)
    assert "fixed value" in call(errand, function, {"nights": "1"})["function"]["not_kept"]
    model.play(done())
    assert "two places" in refusal(errand, errand.succeed(url=f"{url}?id=1&tab=1"), id="1")


def test_a_model_extracts_from_every_page_or_fails(errand, model, site):
    def results(request):
        page, pages = int(request.query.get("p", 1)), int(request.query["pages"])
        more = f"<a href='?pages={pages}&p={page + 1}'>Next</a>" if page < pages else ""
        return f"<p>Item {'abcde'[page - 1]}</p>{more}"

    def record(pages):
        rows = [{"name": f"Item {letter}"} for letter in "abcde"[:pages]]
        model.play(*[act("click", "Next")] * (pages - 1), done(output={"rows": rows}, selection="some"))
        run = errand.succeed("List those that are new", url=f"{site.url}/?pages={pages}", response_format=NAMES)
        model.play(lambda prompt: {"output": {"rows": [{"name": name} for name in re.findall(r"Item \w", prompt)]}})
        return convert(errand, run, pages=str(pages))

    site["/"] = results
    assert len(call(errand, record(3), {"pages": "5"}, heal=False)["output"]["rows"]) == 5
    assert len(call(errand, record(1), {"pages": "5"}, heal=False)["output"]["rows"]) == 5
