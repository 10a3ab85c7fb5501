"""A function that was recorded on three records does its job for none, one and many, or says that it did not."""

import re

import pytest
from desk import Desk, code, sent
from shop import call

from harness import Response, act, done, reply
from harness.pages import list_of

DETAILS = list_of("rows", title="string", hours="integer")
READ_EACH = """const rows = []; output({rows});
await page.eachRecord(async (record) => {
  await page.goto(record.url);
  rows.push({title: record.Titel, hours: Number(await page.locator('#hours').innerText())});
});"""
NOTE_EACH = """await page.eachRecord(async ({url}) => {
  await page.goto(url);
  await page.getByLabel('Notiz').fill('Erledigt für Nord');
  await page.getByRole('button', {name: 'Speichern'}).click();
});"""
CLOSE_EACH = "await page.eachRecord((record) => record.row.getByRole('button').click())"
CLOSE_SHOWN = "for (const button of await page.getByRole('button', {name: 'Schließen'}).all()) await button.click()"
TICK_ALL = reply(act("check", "Alle"), act("click", "Erledigen"))


def record(errand, model, desk, *script, schema=None, url=None):
    model.play(*script)
    run = errand.succeed("Bearbeite alle Fälle von Nord", url=url or desk.url(), response_format=schema)
    return {"run_id": run["id"], "name": "desk", "parameters": {"team": "Nord"}}


def function_of(errand, *recording, **options):
    return errand.post("/v1/functions", **record(errand, *recording, **options))


def details(desk, team):
    return {"rows": [{"title": ticket["title"], "hours": ticket["hours"]} for ticket in desk.of(team)]}


def as_stored_by_the_first_release(errand, function):
    program = {key: value for key, value in function["program"].items() if key not in ("downloads", "input_schema")}
    new = ("lists", "each_page", "sends")
    program["steps"] = [{key: value for key, value in step.items() if key not in new} for step in program["steps"]]
    return errand.ok("PATCH", f"/v1/functions/{function['id']}", {"program": program})


def outcome(run):
    return run["status"], run["verified"], run["usage"]["model_calls"]


@pytest.mark.parametrize("pager", ["numbers", "link"])
def test_code_reads_each_record_of_any_number(errand, model, site, pager):
    desk = Desk(site, pager)
    function = function_of(
        errand, model, desk, reply(lambda _: code(READ_EACH), done(output="from code")), schema=DETAILS
    )
    assert function["program"]["extraction"] == "code"
    for team in ["West", "Ost", "Süd"]:
        run = call(errand, function, {"team": team}, heal=False)
        assert (run["output"], outcome(run)) == (details(desk, team), ("succeeded", team != "Süd", 0)), run["checks"]


@pytest.mark.parametrize("script", [code(NOTE_EACH), code(CLOSE_EACH), TICK_ALL], ids=["form", "button", "tick all"])
@pytest.mark.parametrize("state", ["offen", "alle"])
def test_each_record_is_changed_once_whether_or_not_it_leaves_the_list(errand, model, site, script, state):
    desk = Desk(site)
    function = function_of(errand, model, desk, script, sent, url=desk.url(state=state))
    for team in ["West", "Ost", "Süd"]:
        run = call(errand, function, {"team": team}, heal=False)
        assert (desk.of(team), outcome(run)) == ([], ("succeeded", team != "Süd", 0)), (run["error"], run["checks"])
    assert len(site.writes) == (5 if script is TICK_ALL else 16)
    assert {ticket.get("note") for ticket in desk.of("West", "zu")} <= {None, "Erledigt für West"}


@pytest.mark.parametrize("pager", ["numbers", "link", "button"])
@pytest.mark.parametrize("script", [code(CLOSE_SHOWN), TICK_ALL], ids=["code", "tick all"])
def test_one_page_of_many_is_not_the_job(errand, model, site, script, pager):
    desk = Desk(site, pager)
    function = function_of(errand, model, desk, script, sent)
    for stored in [function, as_stored_by_the_first_release(errand, function)]:
        desk.tickets[:] = [ticket.update(state="offen") or ticket for ticket in desk.tickets]
        run = call(errand, stored, {"team": "West"}, heal=False, version=stored["version"])
        assert run["status"] == "failed" if desk.of("West") else run["verified"], run["checks"]


def test_paging_on_while_the_list_shrinks_leaves_records_and_fails(errand, model, site):
    desk = Desk(site, "link")
    onward = "if (!await page.getByText('Weiter').count()) break; await page.getByText('Weiter').click()"
    function = function_of(errand, model, desk, code(f"for (;;) {{ {CLOSE_SHOWN}; {onward} }}"), sent)
    assert "nothing was done for" in call(errand, function, {"team": "West"}, heal=False)["error"]["message"]


def test_a_form_that_comes_back_in_a_loop_stops_the_call(errand, model, site):
    desk = Desk(site)
    function, desk.refused = function_of(errand, model, desk, code(NOTE_EACH), sent), 7
    assert "/t/7 was answered with its form" in call(errand, function, {"team": "West"}, heal=False)["error"]["message"]


def by_hand(desk):
    turns = [
        [act("click", one["title"]), act("fill", "Notiz", value="Gut", submit=True)] for one in desk.of("Nord")[::2]
    ]
    return [*turns[0], *turns[1], sent]


def test_a_model_writes_the_condition_of_records_that_were_changed_by_hand(errand, model, site):
    desk = Desk(site)
    body = record(errand, model, desk, *by_hand(desk))
    for answer, why in [
        ("() => true", 'wrong for "Fall by"'),
        ("(record) => ['Fall az', 'Fall cx'].includes(record.Titel)", "names the records"),
        (None, "could not write"),
    ]:
        model.play({"code": answer})
        status, kind, message = errand.refused("POST", "/v1/functions", body)
        assert (status, kind) == (422, "not_convertible") and why in message and "eachRecord" in message
    model.play({"code": "(record) => record.Team === 'Nord' && parseInt(record.Frist) % 2 === 1"})
    function = errand.post("/v1/functions", **body)
    assert "Fall" not in function["program"]["steps"][0]["action"]["code"] and len(model.prompts) == 1
    run = call(errand, function, {"team": "West"}, heal=False)
    assert outcome(run) == ("succeeded", True, 0), (run["error"], run["checks"])
    assert [ticket["id"] for ticket in desk.of("West", "zu")] == [5, 7, 9, 11, 13, 15]


def test_a_model_writes_the_program_of_records_that_were_read_by_hand(errand, model, site):
    desk = Desk(site)
    visits = [turn for one in desk.of("Nord") for turn in [act("click", one["title"]), act("back")]]
    body = record(errand, model, desk, *visits, done(output=details(desk, "Nord")), schema=DETAILS)
    for source, why in [(READ_EACH.replace("Number(", "1 + Number("), "differs"), (CLOSE_EACH, "read_only")]:
        model.play({"code": source})
        assert why in errand.refused("POST", "/v1/functions", body)[2] and not site.writes
    model.play({"code": READ_EACH})
    run = call(errand, errand.post("/v1/functions", **body), {"team": "West"}, heal=False)
    assert (run["output"], outcome(run)) == (details(desk, "West"), ("succeeded", True, 0))


def test_code_that_spells_out_its_records_is_not_kept(errand, model, site):
    source = (
        "for (const name of ['Fall az', 'Fall by']) await page.getByRole('row', {name}).getByRole('button').click()"
    )
    body = record(errand, model, Desk(site), code(source), sent)
    assert "names the records that it saw" in errand.refused("POST", "/v1/functions", body)[2]


def test_a_stored_program_that_names_its_records_is_not_verified(errand, model, site):
    desk = Desk(site, Nord=5)
    function = function_of(errand, model, desk, code(CLOSE_EACH), sent)
    target = {"role": "button", "name": "Schließen"}
    steps = [{"action": {"type": "click"}, "target": target | {"row": one["title"]}} for one in desk.of("West")[:2]]
    function["program"]["steps"] = steps
    run = call(errand, as_stored_by_the_first_release(errand, function), {"team": "West"}, heal=False)
    assert not run["verified"] and "always takes" in run["checks"][1]["reason"]


def test_inputs_and_refs_in_code_become_general(errand, model, site):
    site["/find"] = lambda request: f"<h1>Treffer {request.query['q']}</h1>".replace("<b", "")
    url = site.page("<form action=/find><input aria-label=Suche name=q></form>")

    def step(prompt):
        field = re.search(r'"Suche" \[ref=(\w+)', prompt)[1]
        return code(f"""await page.locator('{field}').fill("Lampe"); await page.goto(`/find?q=Lampe`);
          await page.locator('h1:has-text("Lampe")').waitFor();
          output({{title: await page.getByText(/treffer lampe/i).innerText()}})""")

    model.play(step, done(output="from code"))
    run = errand.succeed(url=url, response_format={"type": "object"})
    function = errand.post("/v1/functions", run_id=run["id"], name="find", parameters={"q": "Lampe"})
    run = call(errand, function, {"q": "O'Neil & (Co.) `${x}`"}, heal=False)
    assert run["output"] == {"title": "Treffer O'Neil & (Co.) `${x}`"}, run["error"]


LISTED = list_of("rows", title="string", due="string")


def listed(tickets):
    return [{"title": ticket["title"], "due": f"2027-03-{ticket['id']:02}"} for ticket in tickets]


@pytest.mark.parametrize("pager", ["numbers", "link", "button"])
def test_rules_follow_a_pager_that_the_list_has_gained_or_fail(errand, model, site, pager):
    desk = Desk(site, pager)
    function = function_of(errand, model, desk, done(output={"rows": listed(desk.of("Nord"))}), schema=LISTED)
    run = call(errand, function, {"team": "West"}, heal=False)
    if pager == "button":
        assert '"Weiter" stands below the list' in run["error"]["message"]
    else:
        assert (run["output"], outcome(run)) == ({"rows": listed(desk.of("West"))}, ("succeeded", True, 0))


def test_a_numbered_pager_that_was_recorded_is_followed_to_its_end(errand, model, site):
    desk = Desk(site, Nord=7, West=16)
    first, rest = listed(desk.of("Nord")[:5]), listed(desk.of("Nord")[5:])
    script = reply(act("collect", rows=first), act("click", "2")), done(output={"rows": rest})
    function = function_of(errand, model, desk, *script, schema=LISTED)
    for team in ["Nord", "West", "Ost"]:
        run = call(errand, function, {"team": team}, heal=False)
        assert (run["output"], outcome(run)) == ({"rows": listed(desk.of(team))}, ("succeeded", True, 0)), run["error"]


def test_a_row_of_no_height_is_not_read_and_a_total_must_agree(errand, model, site):
    page = "<h1>Waren</h1><ul><li class=hit>Lampe<li class=hit>Sofa{}</ul><p>{} Waren"
    model.play(done(output=["Lampe", "Sofa"]))
    run = errand.succeed(url=site.page(page.format("", 2)), response_format={"type": "array"})
    function = errand.post("/v1/functions", run_id=run["id"], name="list")
    for total in [2, 58]:
        site.page(page.format("<li class=hit style='height:0;overflow:hidden'>Alt", total))
        run = call(errand, function, {}, heal=False)
        assert (run["output"], run["verified"]) == (["Lampe", "Sofa"], total == 2)


def test_a_repair_keeps_the_rows_so_far_and_goes_live_only_if_it_replays(errand, model, site):
    desk = Desk(site)
    function = function_of(errand, model, desk, done(output={"rows": listed(desk.of("Nord"))}), schema=LISTED)
    site["/"] = lambda request: desk.listing(request).replace(
        "Frist", "Termin" if request.query.get("p") == "3" else "Frist"
    )
    model.play(done(output={"rows": listed(desk.of("West")[10:])}))
    run = call(errand, function, {"team": "West"})
    assert (run["output"], run["verified"]) == ({"rows": listed(desk.of("West"))}, True)
    assert (
        run["function"]["healed_version"] is None or call(errand, function, {"team": "West"})["output"] == run["output"]
    )


def test_a_repair_that_is_not_verified_is_a_candidate_with_its_difference(errand, model, site):
    desk = Desk(site)
    function = function_of(errand, model, desk, done(output={"rows": listed(desk.of("Nord"))}), schema=LISTED)
    path, site["/"] = (
        f"/v1/functions/{function['id']}",
        lambda request: desk.listing(request).replace("Frist", "Termin"),
    )
    model.play(done(output={"rows": [{"title": "Erfunden", "due": "2027-01-01"}]}))
    kept = call(errand, function, {"team": "Ost"})["function"]
    assert (kept["healed_version"], kept["candidate_version"], errand.get(path)["version"]) == (None, 2, 1)
    assert errand.get(f"{path}/versions")["items"][0]["candidate"] == kept["not_kept"]
    assert b'-  "extraction": "rules"' in errand.get(f"{path}/versions/2/diff")
    model.play(done(output={"rows": listed(desk.of("Nord"))}))
    assert call(errand, function, {"team": "Nord"})["function"]["healed_version"] == 3
    assert b'+                "column": "Termin"' in errand.get(f"{path}/versions/3/diff?from=1")


def test_a_model_that_takes_over_may_close_the_next_page_too(errand, model, site):
    desk = Desk(site)
    function = as_stored_by_the_first_release(errand, function_of(errand, model, desk, TICK_ALL, sent))
    model.play(act("click", "Erledigen"), TICK_ALL, TICK_ALL, sent)
    run = call(errand, function, {"team": "West"})
    assert desk.of("West") == [] and "page after page" in run["function"]["not_kept"]


def test_a_call_returns_its_download_or_fails(errand, model, site):
    site["/export"] = Response("a,b", headers={"content-disposition": "attachment; filename=liste.csv"})
    model.play(act("click", "Export"), done(evidence=["liste.csv"]))
    run = errand.succeed(url=site.page("<a href=/export>Export</a>"))
    function = errand.post("/v1/functions", run_id=run["id"], name="export")
    run = call(errand, function, {}, heal=False)
    assert run["verified"] and errand.get(f"/v1/sessions/{run['session_id']}/files/{run['files'][0]['id']}") == b"a,b"
    site["/export"] = Response.redirect("/?error=1")
    for version in [1, as_stored_by_the_first_release(errand, function)["version"]]:
        assert call(errand, function, {}, heal=False, version=version)["error"]["code"] == "download_failed"


class Reminders:
    """A list that scripts draw anew after each change. Its rows have no links, and a counter that the change raises."""

    def __init__(self, site):
        names = {"Sud": ["Papier", "Encre", "Table"], "Est": ["Lampe", "Câble", "Câble", "Siège"]}
        self.rows, self.locked = (
            [{"team": team, "name": name, "count": 0} for team in names for name in names[team]],
            None,
        )
        site["/rows"], site["/remind"] = self.listing, self.remind
        self.url = site.page("""<html lang=fr><h1>Factures</h1><p id=toast role=status></p>
        <table><thead><tr><th>Article<th>Équipe<th>Relances<th><tbody id=rows></table><script>
        const load = async () => rows.innerHTML = await (await fetch('/rows' + location.search)).text(); load()
        async function remind(id) { toast.textContent = await (await fetch('/remind', {method: 'POST', body: 'id=' + id})).text(); load() }
        </script>""")

    def listing(self, request):
        line = "<tr><td>{name}<td>{team}<td>{count}<td><button onclick=remind({id})>Relance</button>"
        return "".join(
            line.format(id=id, **row) for id, row in enumerate(self.rows) if row["team"] == request.query["team"]
        )

    def remind(self, request):
        if (id := int(request.form["id"])) == self.locked:
            return "Facture verrouillée"
        self.rows[id]["count"] += 1
        return "Relancement fait"


@pytest.mark.parametrize("source", [CLOSE_EACH, CLOSE_SHOWN.replace("Schließen", "Relance")])
def test_like_rows_that_are_drawn_anew_are_each_changed_once_and_a_refusal_is_noticed(errand, model, site, source):
    app = Reminders(site)
    model.play(code(source), sent)
    run = errand.succeed("Relance tout pour Sud", url=f"{app.url}?team=Sud")
    function = errand.post("/v1/functions", run_id=run["id"], name="relance", parameters={"team": "Sud"})
    assert call(errand, function, {"team": "Est"})["verified"] and [row["count"] for row in app.rows] == [1] * 7
    app.locked = 4
    run = call(errand, function, {"team": "Est"})
    assert not run["verified"] and "Facture verrouillée" in str(run["checks"])


def test_a_class_that_ticking_gives_the_rows_is_no_part_of_the_list(errand, model, site):
    desk = Desk(site)
    mark = "<script>onchange = () => document.querySelectorAll('tbody tr').forEach((row) => row.className = 'gewaehlt')</script>"
    site["/"] = lambda request: desk.listing(request) + mark
    function = function_of(errand, model, desk, TICK_ALL, sent)
    assert "gewaehlt" not in str(function["program"])
    assert call(errand, function, {"team": "Ost"})["verified"] and desk.of("Ost") == []
