"""A password that a run is given as plain text is used, and is then in nothing that is stored or shown."""

import pytest

from harness import Gate, Response, act, done, reply

PASSWORD = "Tr0ub4dor&3'x"
LOGIN = """<form method=post action=/in><label>Benutzer <input name=user></label>
    <label>Kennwort <input name=secret type=password></label><button>Anmelden</button></form>"""
WELCOME = done(f"Signed in with {PASSWORD}", evidence=["Willkommen"])
FILLS = [act("fill", "Benutzer", value="ada"), act("fill", "Kennwort", value=PASSWORD), act("click", "Anmelden")]
CODE = f"await page.getByLabel('Kennwort').fill(\"{PASSWORD}\"); await page.getByRole('button').click()"
SCRIPT = [{"type": "fill", "selector": "label=Kennwort", "value": PASSWORD, "submit": True}]
WAYS = {
    "by the model": ([reply(act("hover", "Benutzer"), memory=f"use {PASSWORD}"), reply(*FILLS), WELCOME], {}),
    "by code": ([act("code", code=CODE), WELCOME], {}),
    "by a script": ([WELCOME], {"script": SCRIPT}),
}


@pytest.fixture
def login(site):
    site["/in"], site["/start"] = "<h1>Willkommen</h1>", Response.redirect("/")
    return site.page(LOGIN) + "start"


def shown(errand, run, key=None):
    return str([errand.get(f"/v1/runs/{run['id']}{part}", key=key) for part in ["", "/steps", "/events"]])


def link(run):
    return run["embed_url"].split("token=")[1]


def call(errand, function, **inputs):
    return errand.wait(errand.post(f"/v1/functions/{function['id']}/runs", inputs=inputs, heal=False))


def test_it_is_kept_only_in_encrypted_form_and_its_functions_still_sign_in(launch, postgres, model, site, login):
    errand = launch(**postgres.settings)
    for way, (replies, options) in WAYS.items():
        model.play(*replies)
        run = errand.succeed(f"Sign in as ada with {PASSWORD}", url=login, **options)
        assert run["task"] == "Sign in as ada with {{vault.password}}" and "Tr0ub4dor" not in shown(errand, run), way
        function = errand.post("/v1/functions", run_id=run["id"], name=way)
        assert call(errand, function)["status"] == "succeeded" and site.hits("/in")[-1].form["secret"] == PASSWORD, way
    with_input = errand.post("/v1/functions", run_id=run["id"], name="any", parameters={"word": PASSWORD})
    called = call(errand, with_input, word="An0ther one")
    assert site.hits("/in")[-1].form["secret"] == "An0ther one" and "An0ther" not in shown(errand, called)
    schedule = {"schedule": {"cron": "0 9 1 1 *", "inputs": {"word": "An0ther one"}}}
    assert "is a password" in errand.refused("PATCH", f"/v1/functions/{with_input['id']}", schedule)[2]
    model.play(reply(FILLS[1], secrets=[PASSWORD]), FILLS[2], WELCOME)
    in_plain_field = errand.succeed(f"Enter the token {PASSWORD}", url=site.page(LOGIN.replace("type=password", "")))
    function = errand.post("/v1/functions", run_id=in_plain_field["id"], name="token")
    assert call(errand, function)["status"] == "succeeded" and site.hits("/in")[-1].form["secret"] == PASSWORD
    assert [word for word in ["tr0ub4dor", "an0ther"] if word in postgres.dump().lower()] == []


def test_a_link_shows_the_task_only_once_the_model_has_said_what_in_it_is_secret(errand, model, login):
    gate = Gate(reply(done("The site is closed", success=False), secrets=[PASSWORD]))
    model.play(gate)
    run = errand.start_run(f"Sign in with {PASSWORD}", url=login)
    gate.wait()
    assert "Tr0ub4dor" not in str(errand.get(f"/v1/runs/{run['id']}", key=link(run)))
    gate.open()
    assert errand.wait(run)["status"] == "failed"
    assert "Sign in with {{vault.password}}" in shown(errand, run, link(run)) and "Tr0ub4dor" not in shown(errand, run)


def test_a_password_that_is_a_word_changes_no_result_and_breaks_no_function(errand, model, site):
    site["/in"] = "<h1>The admin panel</h1>"
    model.play(
        reply(act("fill", "Kennwort", value="admin"), act("click", "Anmelden")),
        done("It is the admin panel", evidence=["The admin panel"]),
    )
    run = errand.succeed("The password is admin", url=site.page("<h1>Site admin</h1>" + LOGIN))
    assert (run["task"], run["answer"]) == ("The password is {{vault.password}}", "It is the admin panel")
    assert call(errand, errand.post("/v1/functions", run_id=run["id"], name="in"))["verified"]
    assert site.hits("/in")[-1].form["secret"] == "admin"


def test_a_link_to_a_run_that_never_reached_the_password_does_not_show_it(errand, model, site, login):
    model.play(reply(*FILLS), WELCOME)
    recorded = errand.succeed(f"Sign in with {PASSWORD}", url=login)
    function = errand.post("/v1/functions", run_id=recorded["id"], name="in", parameters={"word": PASSWORD})
    site["/"] = Response("Wartung", 503)
    model.play(Response({"error": {"message": "wrong key"}}, 401))
    for run in [call(errand, function, word=PASSWORD), errand.run(f"Sign in with {PASSWORD}", url=login)]:
        assert run["status"] == "failed" and "Tr0ub4dor" not in shown(errand, run, link(run))
