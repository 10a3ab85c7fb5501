"""A model that takes over sends no write twice, yet may go on to other records."""

import pytest

from harness import Response, act, done, eventually, reply
from harness.pages import GRAPHQL, POST, outcomes

NEVER = {"type": "wait", "text": "Merci", "ms": 100}


def codes(errand, run):
    return [
        (one["error"] or {}).get("code")
        for step in errand.steps(run)
        for one in step["actions"]
        if step["source"] == "model"
    ]


@pytest.mark.parametrize("key", ["1", "crypto.randomUUID()", "++window.count"])
@pytest.mark.parametrize("again", ["Commander", "Réessayer"])
def test_an_order_to_an_endpoint_that_is_polled_is_not_sent_twice(errand, model, site, key, again):
    site["/graphql"] = {"data": {"done": 1}}
    url = site.page(f"""{GRAPHQL}<button onclick="order()">Commander</button><button onclick="order()">Réessayer</button><script>
      count = 0; const order = () => ask('mutation {{ order }}', {{key: {key}}}); setInterval(() => ask('{{ cart }}'), 100)</script>""")
    model.play(act("click", again), done(success=False))
    run = errand.run(url=url, script=[{"type": "click", "selector": "text=Commander"}, NEVER])
    assert codes(errand, run)[0] == "already_sent" and outcomes(run) == [
        ("/graphql", "accepted"),
        ("/graphql", "blocked"),
    ]
    assert sum(b"mutation" in hit.body for hit in site.hits("/graphql")) == 1


def test_a_heartbeat_goes_on_and_does_not_lift_the_guard(errand, model, site):
    site["/order"] = site["/beat"] = "ok"
    page = errand.session(
        site.page(f"""{POST}<button onclick="post('/order')">Commander</button>
          <script>setInterval(() => post('/beat', Math.random()), 100)</script>""")
    )
    eventually(lambda: site.hits("/beat"))
    model.play(act("wait", ms=300), act("click", "Commander"), done(success=False))
    run = errand.run(session_id=page.id, script=[{"type": "click", "selector": "button"}, NEVER])
    assert codes(errand, run)[1] == "already_sent" and len(site.hits("/order")) == 1
    assert "blocked" not in {write["outcome"] for write in run["writes"] if write["background"]}


@pytest.mark.parametrize("path", ["'/remove'", "`/people/${who}`"], ids=["id in the body", "id in the path"])
def test_the_same_kind_of_write_goes_out_for_other_records_once_each(errand, model, site, path):
    site["*"] = "ok"
    rows = "".join(
        f"<tr><td>{name}<td><button onclick='who = {index}; sure.showModal()'>Quitar</button>"
        for index, name in enumerate(["Ada", "Bo"])
    )
    url = site.page(f"""{POST}<table>{rows}</table><dialog id=sure>¿Seguro? <button onclick="sure.close();
      post({path}, JSON.stringify({{id: who, token: crypto.randomUUID()}}))">Sí</button></dialog>""")
    removals = [
        reply(act("click", "Quitar", row=name), act("click", selector="text=Sí")) for name in ["Bo", "Ada", "Bo"]
    ]
    model.play(*removals, done())
    script = [{"type": "click", "selector": "text=Quitar >> nth=0"}, {"type": "click", "selector": "text=Sí"}, NEVER]
    run = errand.succeed(url=url, script=script)
    assert codes(errand, run) == [None, None, None, "already_sent", None, "already_sent", "unverified_claim", None]
    assert [request.json["id"] for request in site.requests if request.method == "POST"] == [0, 1]


def test_a_form_goes_out_again_with_other_entries_but_not_by_reloading(errand, model, site):
    site["/"] = site["/add"] = lambda _: (
        f"""<form method=post action=/add><input type=hidden name=token value=t{len(site.requests)}x>
      <input aria-label=Name name=name><button>Add</button></form>"""
    )
    model.play(act("reload"), *[act("fill", "Name", value=name, submit=True) for name in ["Ada", "Bo"]], done())
    run = errand.succeed(
        url=site.url, script=[{"type": "fill", "selector": "[name=name]", "value": "Ada", "submit": True}, NEVER]
    )
    assert codes(errand, run)[:3] == ["already_sent", "already_sent", None]
    assert [hit.form["name"] for hit in site.hits("/add")] == ["Ada", "Bo"]


def test_a_function_keeps_its_rules_and_a_call_can_be_read_only(errand, model, site):
    site["/find"], site["/save"] = "ok", Response("Saved")
    url = site.page(
        f"""{POST}<button onclick="post('/find').then(() => post('/save')).then(() => document.body.append('Saved'))">Go</button>"""
    )
    model.play(act("click", "Go"), done(evidence=["Saved"]))
    run = errand.succeed(url=url, safe_requests=["POST /find"], expect={"write": "POST /save"})
    path = f"/v1/functions/{errand.post('/v1/functions', run_id=run['id'], name='save')['id']}"
    call = errand.wait(errand.post(f"{path}/runs", read_only=True, heal=False))
    assert outcomes(call) == [("/save", "blocked")] and "read_only" in call["error"]["message"]
    assert site.writes == ["/find", "/save", "/find"] and "expect.write" in errand.refused("GET", f"{path}/export")[2]
    [batched] = errand.post(f"{path}/batch", calls=[{}])["items"]
    assert batched["request"]["ask"] is False and errand.wait(batched)["verified"]


def test_what_the_next_page_sends_as_it_loads_is_not_sent_again_by_a_reload(errand, model, site):
    site["/charge"], site["/confirm"] = "ok", f"{POST}<script>post('/charge', 'cart=7')</script><p>Un moment"
    model.play(act("reload"), done(success=False))
    run = errand.run(url=site.page("<a href=/confirm>Payer</a>"), script=[{"type": "click", "selector": "a"}, NEVER])
    assert outcomes(run) == [("/charge", "accepted"), ("/charge", "blocked")] and site.writes == ["/charge"]
