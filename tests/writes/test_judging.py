"""A claim is judged by what became of the run's writes, late ones included."""

import pytest

from harness import Gate, Response, act, done, eventually
from harness.pages import GRAPHQL, POST, outcomes, sign_up

SHARED = {"access-control-allow-origin": "*"}


def saving(site, script):
    return site.page(f"""{GRAPHQL}<button id=save>保存</button>
      <script>save.onclick = async () => {{ document.body.append('保存しました'); {script} }}</script>""")


def claim(errand, model, url, **options):
    model.play(act("click", "保存"), done(evidence=["保存しました"]))
    return errand.run(url=url, **options)


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize(
    "script",
    [
        "setTimeout(() => post('/save'), 1000)",
        "setTimeout(() => post('/save'), 3500)",
        "setTimeout(() => setTimeout(() => post('/save'), 700), 700)",
    ],
    ids=["a second", "longer", "two timers"],
)
def test_a_write_that_is_put_off_is_waited_for(errand, model, site, script, status):
    site["/save"] = Response("", status)
    run = claim(errand, model, saving(site, script))
    assert (run["verified"], len(run["failed_requests"])) == (status == 200, status != 200)
    assert outcomes(run) == [("/save", "accepted" if status == 200 else "refused")]
    assert ("a write has since failed" in model.prompts[-1]) == (status != 200)


def test_an_autosave_that_a_repeating_timer_makes_is_waited_for(errand, model, site):
    site["/auto"] = Response("", 500)
    page = errand.session(
        site.page(f"""{POST}<input id=note aria-label=Notiz><p>Automatisch gespeichert<script>let seen = '';
          setInterval(() => fetch('/tick') && note.value != seen && (seen = note.value, setTimeout(() => post('/auto', seen), 900)), 400)</script>""")
    )
    eventually(lambda: site.hits("/tick"))
    model.play(act("fill", "Notiz", value="Neu"), done(evidence=["Automatisch gespeichert"]))
    run = errand.succeed(session_id=page.id)
    # The timer may also fire between two keys.
    assert (run["verified"], set(outcomes(run))) == (False, {("/auto", "refused")})


def test_a_refused_form_is_not_lost_among_broken_pictures(errand, model, site):
    url = sign_up(site)
    site["/thanks"] = Response("Thanks" + "".join(f"<img src=/{index}.png>" for index in range(60)), 500)
    model.play(act("click", "Submit"), done(evidence=["Thanks"]))
    run = errand.succeed(url=url)
    assert not run["verified"] and outcomes(run) == [("/thanks", "refused")]


@pytest.mark.parametrize(
    "answer,outcome",
    [
        (Response({}, 500), "refused"),
        ({"errors": [{"message": "在庫なし"}]}, "refused"),
        ({"data": {"save": None}, "errors": [{"message": "在庫なし"}]}, "refused"),
        ({"data": {"save": 1}}, "accepted"),
    ],
)
def test_a_mutation_is_judged_apart_from_the_queries_around_it(errand, model, site, answer, outcome):
    site["/graphql"] = lambda request: answer if "mutation" in request.json["query"] else {"data": {"list": []}}
    run = claim(
        errand, model, saving(site, "await ask('{ list }'); await ask('mutation { save }'); await ask('{ list }')")
    )
    assert (run["verified"], outcomes(run)) == (outcome == "accepted", [("/graphql", outcome)])
    assert ("在庫なし" in model.prompts[1]) == ("errors" in str(answer))


@pytest.mark.parametrize("bodies", [["op=list", "op=save"], ["op=save", "op=list"], ["id=1&op=save", "id=2&op=save"]])
def test_an_accepted_write_to_the_same_endpoint_does_not_hide_a_refused_one(errand, model, site, bodies):
    site["/api"] = lambda request: Response("", 500 if request.body in (b"op=save", b"id=1&op=save") else 200)
    assert not claim(errand, model, saving(site, f"for (const body of {bodies}) await post('/api', body)"))["verified"]


@pytest.mark.parametrize("headers,verified", [({}, True), (SHARED, False)], ids=["telemetry", "the app's API"])
def test_another_sites_refusal_counts_if_the_page_reads_it(errand, model, site, other_site, headers, verified):
    other_site["/in"] = Response("", 500, headers)
    script = f"post('{other_site.url}/in', new URLSearchParams('a=1'), {{mode: '{'cors' if headers else 'no-cors'}'}})"
    assert claim(errand, model, saving(site, script))["verified"] == verified


def test_a_failing_heartbeat_does_not_spoil_a_claim(errand, model, site):
    site["/save"], site["/beat"] = "ok", Response("", 500)
    url = saving(
        site, "post('/save') }; const beat = () => post('/beat', Date.now()); beat(); setInterval(beat, 50); {"
    )
    assert claim(errand, model, url)["verified"]


def test_a_long_poll_does_not_spoil_a_claim(errand, model, site):
    site["/first"], site["/hanging"] = first, hanging = Gate({}), Gate()
    site["/poll"] = lambda request: (first if request.body == b"after=0" else hanging)(request)
    site["/save"] = lambda _: "ok"
    url = saving(
        site, "post('/save') }; (async () => { for (let at = 0; ; at++) await post('/poll', 'after=' + at) })(); {"
    )
    model.play(act("click", "保存"), lambda _: first.open() or hanging.wait() or done(evidence=["保存しました"]))
    assert errand.succeed(url=url)["verified"]


def test_a_write_that_its_page_left_unanswered_is_not_verified(errand, model, site):
    site["/save"], site["/next"] = (save := Gate()), lambda _: save.wait() or "保存しました"
    run = claim(errand, model, saving(site, "post('/save'); location = '/next'"))
    assert (run["status"], run["verified"], outcomes(run)) == ("succeeded", False, [("/save", "unknown")])


@pytest.mark.parametrize(
    "wanted,met", [("POST /orders/{id}", True), ("POST /graphql#pay", False), ("PUT /orders/*", False)]
)
def test_expect_can_name_a_write_that_must_have_been_accepted(errand, model, site, wanted, met):
    site["/orders/7"], site["/graphql"] = "ok", {"errors": [{"message": "no"}]}
    run = claim(errand, model, saving(site, "post('/orders/7'); ask('mutation { pay }')"), expect={"write": wanted})
    assert (run["status"] == "succeeded") == met and (met or wanted in run["error"]["message"])


def test_a_run_that_fails_or_is_cancelled_lists_its_writes(errand, model, site):
    url = sign_up(site)
    model.play(act("click", "Submit"), done(success=False))
    run = errand.run(url=url)
    assert outcomes(run) == [("/thanks", "accepted")] and errand.events(run)[-1][2]["writes"] == run["writes"]
    site["/thanks"] = slow = Gate()
    model.play(act("click", "Submit"))
    run = errand.start_run(url=url)
    slow.wait()
    assert outcomes(errand.post(f"/v1/runs/{run['id']}/cancel")) == [("/thanks", "unknown")]


def test_a_run_whose_node_dies_lists_its_writes(launch, postgres, model, site):
    errand, url = launch(**postgres.settings), sign_up(site)
    site["/thanks"] = Gate()
    model.play(act("click", "Submit"))
    run = errand.start_run(url=url)
    eventually(lambda: "1" in str(postgres.sql("SELECT count(*) FROM run_writes")))
    errand.kill()
    postgres.sql("DELETE FROM nodes")
    run = errand.start().wait(run)
    assert run["error"]["code"] == "interrupted" and outcomes(run) == [("/thanks", "unknown")]


def test_what_a_service_worker_passes_on_is_listed_once(errand, model, site):
    site["/save"] = "ok"
    site["/worker.js"] = Response(
        "onactivate = () => clients.claim(); onfetch = (event) => event.respondWith(fetch(event.request))",
        headers={"content-type": "text/javascript"},
    )
    page = errand.session(
        site.page(f"""{POST}<button onclick="post('/save', 'a')">Save</button><script>navigator.serviceWorker.register('/worker.js');
          navigator.serviceWorker.oncontrollerchange = () => document.body.append('Ready')</script>""")
    )
    page.must("wait", text="Ready")
    for options, outcome in [({}, "accepted"), ({"read_only": True}, "blocked")]:
        model.play(act("click", "Save"), done())
        listed = outcomes(errand.succeed(session_id=page.id, **options))
        assert set(listed) == {("/save", outcome)} and site.writes == ["/save"] and (options or len(listed) == 1)
