import json
import re
from collections import Counter

from shop import Shop, call, expected, record

from harness import act, done, eventually, reply
from harness.django_admin import PASSWORD, USERS, DjangoAdmin
from harness.pages import QUOTE, TICKET, list_of, sign_up


def convert(errand, run, **parameters):
    return errand.post("/v1/functions", run_id=run["id"], name="test", parameters=parameters)


def test_a_search_in_django_admin_gives_other_rows_with_no_model(errand, model):
    def users(query):
        found = sorted(user for user in USERS if query.lower() in " ".join(user).lower())
        return {
            "users": [
                {"username": name, "email": f"{name}@example.com", "last_name": last, "staff": name == "grace"}
                for name, _, last in found
            ]
        }

    with DjangoAdmin() as admin:
        vault = errand.post("/v1/vaults", name="admin")["id"]
        errand.post(f"/v1/vaults/{vault}/credentials", url=admin.url, username="root", password=PASSWORD)
        model.play(
            act("click", ref="e999"),
            reply(
                act("fill", "Username:", value="{{vault.username}}"),
                act("fill", "Password:", value="{{vault.password}}", submit=True),
            ),
            act("click", "Users"),
            lambda prompt: act(
                "fill", ref=re.search(r'textbox "Search" \[ref=(\w+)', prompt)[1], value="ada", submit=True
            ),
            done(output=users("ada")),
        )
        schema = list_of("users", username="string", email="string", last_name="string", staff="boolean")
        function = convert(
            errand,
            errand.succeed("Find users like ada", url=admin.url, vault_id=vault, response_format=schema),
            query="ada",
        )
        program = json.dumps(function["program"])
        assert (
            function["program"]["extraction"] == "rules"
            and '"ref"' not in program
            and "{{vault.password}}" in program
            and len(function["program"]["steps"]) == 5
        )
        for query in ["Hopper", "alan", "nobody"]:
            run = call(errand, function, {"query": query})
            assert (run["output"], run["usage"]["model_calls"], run["verified"]) == (users(query), 0, True), run[
                "fallback"
            ]
        assert errand.steps(run)[0]["has_screenshot"] and errand.events(run)[-1][1] == "run.finished"


def test_single_values_are_read_afresh_and_an_input_picks_its_row(errand, model, site):
    site["/"] = (
        "<table><tr><th>Order<th>"
        + "".join(f"<tr><td>{order}<td><a href=/order?id={order}>Open</a>" for order in ["A-17", "B-20"])
        + "</table>"
    )
    orders = {"A-17": ("Ada", "1.249,50"), "B-20": ("Bob", "7,00")}
    site["/order"] = lambda request: "<h1>Order</h1><dl><dt>Customer<dd>{}<dt>Sum<dd>{} €</dl>".format(
        *orders[request.query["id"]]
    )
    model.play(act("click", "Open", row="A-17"), done(output={"order": "A-17", "customer": "Ada", "total": 1249.5}))
    function = convert(
        errand, errand.succeed("Open A-17", url=site.url, response_format={"type": "object"}), order="A-17"
    )
    run = call(errand, function, {"order": "B-20"})
    assert (run["output"], run["usage"]["model_calls"]) == ({"order": "B-20", "customer": "Bob", "total": 7}, 0)
    assert call(errand, function, {"order": "C-1"}, heal=False)["error"]["code"] == "target_not_found"


def test_what_cannot_be_learned_takes_one_extraction(errand, model, site):
    Shop(site, "cards")
    model.play(done(output={"cheapest": "Desk lamp"}), {"output": {"cheapest": "Pine chair"}})
    function = convert(
        errand,
        errand.succeed("Cheapest lamp", url=f"{site.url}/search?q=lamp", response_format={"type": "object"}),
        query="lamp",
    )
    run = call(errand, function, {"query": "e ch"})
    assert (function["program"]["extraction"], run["output"], run["usage"]["model_calls"]) == (
        "model",
        {"cheapest": "Pine chair"},
        1,
    )
    assert "Cheapest e ch" in model.prompts[1] and site.hits("/search")[-1].query == {"q": "e ch"}


def test_a_list_over_any_number_of_pages(errand, model, site):
    def listing(request):
        page, last = int(request.query.get("page", 0)), int(request.query["last"])
        return (
            "<ul>"
            + "".join(f"<li class=item>Item {page * 2 + row}" for row in range(2))
            + "</ul>"
            + (f"<a href='?last={last}&page={page + 1}'>Next</a>" if page < last else "")
        )

    def collect(prompt):
        rows = [{"id": int(found)} for found in re.findall(r"^Item (\d+)", prompt, re.M)]
        return reply(act("collect", rows=rows), act("click", "Next") if '"Next" [ref' in prompt else done(output={}))

    site["/"] = listing
    model.play(collect)
    function = convert(
        errand, errand.succeed(url=f"{site.url}/?last=1", response_format=list_of("items", id="integer")), last=1
    )
    for last in [3, 0]:
        run = call(errand, function, {"last": last})
        assert (run["output"], run["usage"]["model_calls"]) == (
            {"items": [{"id": id} for id in range(last * 2 + 2)]},
            0,
        ), run["fallback"]


def test_a_submission_must_be_confirmed_and_is_not_repeated_by_the_repair(errand, model, site):
    url = sign_up(site)
    model.play(reply(act("fill", "Name", value="Ada"), act("click", "Submit")), done(evidence=[QUOTE]))
    function = convert(errand, errand.succeed("Sign up Ada", url=url), name="Ada")
    assert call(errand, function, {"name": "Bob {{name}}"})["verified"]
    site["/thanks"] = "<h1>Thanks</h1><p>We will write to you</p>"
    assert call(errand, function, {"name": "Cy"}, heal=False)["error"]["code"] == "checkpoint_failed"
    model.play(done(evidence=["We will write"]))
    assert call(errand, function, {"name": "Di"})["function"]["healed_version"] == 2
    assert 'click button "Submit" → ok' in model.prompts[0] and "do not repeat" in model.prompts[0]
    assert [request.form["name"] for request in site.hits("/thanks")] == ["Ada", "Bob {{name}}", "Cy", "Di"]


def test_bad_conversions_and_inputs_are_refused(errand, model, site):
    Shop(site)
    function = record(errand, model, site)
    path, run_id = (
        f"/v1/functions/{function['id']}",
        errand.get(f"/v1/functions/{function['id']}/versions")["items"][0]["run_id"],
    )
    assert (
        "would change nothing"
        in errand.refused("POST", "/v1/functions", {"run_id": run_id, "name": "x", "parameters": {"q": "sofa"}})[2]
    )
    for inputs, named in [
        ({}, "missing"),
        ({"query": "a", "other": "b"}, "other"),
        ({"query": "{{vault.password}}"}, "vault"),
    ]:
        assert named in errand.refused("POST", f"{path}/runs", {"inputs": inputs})[2]
    assert "calls[1]" in errand.refused("POST", f"{path}/batch", {"calls": [{"inputs": {"query": "a"}}, {}]})[2]
    assert (
        "steps[0]"
        in errand.refused(
            "PATCH", path, {"program": {**function["program"], "steps": [{"action": {"type": "fly"}}, {"read": []}]}}
        )[2]
    )
    assert errand.get(f"/v1/runs?function_id={function['id']}")["items"] == []
    model.play(done(success=False))
    assert errand.refused("POST", "/v1/functions", {"run_id": errand.run()["id"], "name": "x"})[1] == "not_convertible"


def test_a_script_calls_the_agent_only_if_an_action_fails(errand, model, site):
    script = [
        {"type": "fill", "selector": "label=Name", "value": "Ada"},
        {"type": "click", "selector": "button=Submit"},
    ]
    run = errand.succeed(url=sign_up(site), script=script)
    assert (run["fallback"], run["steps"], model.bodies) == (None, 2, [])
    model.play({"output": {"ticket": 4417}})
    assert errand.succeed(url=site.url, script=script, response_format=TICKET)["output"] == {"ticket": 4417}
    model.play(act("click", "Submit"), done(evidence=[QUOTE]))
    run = errand.succeed(url=site.url, script=[script[0], {"type": "click", "selector": "#old"}])
    assert run["fallback"]["code"] == "not_found" and [step["source"] for step in errand.steps(run)] == [
        "script",
        "script",
        "model",
        "model",
    ]


def test_a_schedule_runs_once_per_tick_on_two_nodes(launch, postgres, model, site):
    one, _ = launch(**postgres.settings), launch(**postgres.settings)
    Shop(site)
    function = record(one, model, site)
    path = f"/v1/functions/{function['id']}"
    assert "cron" in one.refused("PATCH", path, {"schedule": {"cron": "often"}})[2]
    to_private = {"cron": "0 9 * * *", "inputs": {"query": "rug"}, "webhook_url": "http://127.0.0.3/"}
    assert one.refused("PATCH", path, {"schedule": to_private})[1] == "blocked_address"
    assert one.ok(
        "PATCH", path, {"schedule": {"cron": "0 9 * * *", "timezone": "Asia/Tokyo", "inputs": {"query": "rug"}}}
    )["next_run_at"].endswith("T00:00:00Z")
    one.ok("PATCH", path, {"schedule": {"cron": "*/2 * * * * *", "inputs": {"query": "rug"}}})
    runs = eventually(lambda: (found := one.get(f"/v1/runs?function_id={function['id']}")["items"])[2:] and found)
    assert one.ok("PATCH", path, {"schedule": None})["next_run_at"] is None
    assert set(Counter(run["metadata"]["scheduled_for"] for run in runs).values()) == {1} and one.wait(runs[-1])[
        "output"
    ] == expected("rug")


def test_the_command_line(errand, model, site, tmp_path):
    Shop(site)
    run_id = errand.get(f"/v1/functions/{record(errand, model, site)['id']}/versions")["items"][0]["run_id"]
    id = json.loads(
        errand.cli("function", "create", run_id, "--name", "from the shell", "--parameter", "query=lamp").stdout
    )["id"]
    assert id in errand.cli("function", "list").stdout
    assert json.loads(errand.cli("function", "run", id, "--input", "query=rug").stdout)["output"] == expected("rug")
    (inputs := tmp_path / "inputs.json").write_text('[{"query": "chair"}, {"query": "sofa"}]')
    lines = errand.cli("function", "run", id, "--each", inputs).stdout.splitlines()
    assert [json.loads(line)["output"] for line in lines] == [expected("chair"), expected("sofa")]
    errand.cli("function", "delete", id)
    assert errand.cli("function", "show", id, check=False).returncode == 2
