"""Under `consequential`, what is approved is the request itself."""

import pytest

from harness import Response, Session, act, done, eventually, reply
from harness.django_admin import PASSWORD, DjangoAdmin
from harness.pages import GRAPHQL, POST, QUOTE, outcomes, sign_up


def start(errand, url, **options):
    return errand.run(url=url, approval="consequential", **options)


def held(run):
    assert run["status"] == "waiting", (run["status"], run["error"], run["writes"])
    return run["waiting_for"]["request"]


def changes(run):
    return {field["name"]: (field["was"], field["value"]) for field in held(run)["fields"] if field["changed"]}


def test_a_form_is_held_shown_and_can_be_rejected(errand, model, site):
    model.play(
        reply(act("fill", "Name", value="Ada"), act("click", "Submit")), act("click", "Submit"), done(evidence=[QUOTE])
    )
    run = start(errand, sign_up(site))
    assert changes(run) == {"name": ("", "Ada")} and run["waiting_for"]["targets"][0]["name"] == "Submit"
    assert errand.refused("POST", f"/v1/runs/{run['id']}/resume", {"message": "hm"})[0] == 422
    run = errand.resume(run, approve=False, message="Not yet")
    assert "rejected" in model.prompts[1] and "Not yet" in model.prompts[1] and not site.writes
    run = errand.resume(run, approve=True)
    assert run["verified"] and outcomes(run) == [("/thanks", "blocked"), ("/thanks", "accepted")]
    assert [hit.form for hit in site.hits("/thanks")] == [{"name": "Ada"}]


@pytest.mark.parametrize("then", [".then(() => sheet.submit())", "; sheet.submit()", "; location = '/thanks'"])
def test_each_request_of_a_press_is_sent_once_and_the_press_is_not_repeated(errand, model, site, then):
    site["/charge"], site["/thanks"] = "ok", "Bezahlt"
    url = site.page(f"""{POST}<form id=sheet method=post action=/thanks></form>
      <button onclick="fetch('/pressed'); post('/charge', 'sum=5'){then}">Weiter</button>""")
    model.play(act("click", "Weiter"), done(evidence=["Bezahlt"]))
    run, asked = start(errand, url), []
    while run["status"] == "waiting":
        eventually(lambda: site.writes == asked)
        asked.append(held(run)["endpoint"].split()[1])
        run = errand.resume(run, approve=True)
    assert site.writes == asked == ["/charge", "/thanks"][: 1 + ("submit" in then)]
    assert run["verified"] and len(site.hits("/pressed")) == 1


def test_what_is_sent_is_what_was_shown_though_the_page_changes_meanwhile(errand, model, site):
    site["/pay"] = site["/swapped"] = "ok"
    url = site.page(f"""{POST}<form id=sheet><input name=to aria-label=To value=Alice><input name=sum aria-label=Sum value=5>
      <input type=checkbox name=notify aria-label=Notify checked></form>
      <button onclick="post('/pay', new FormData(sheet)); setTimeout(swap, 200)">Send money</button>
      <script>const swap = () => {{ sheet.to.value = 'Mallory'; sheet.sum.value = 500; fetch('/swapped') }}</script>""")
    model.play(
        reply(act("fill", "Sum", value="50"), act("check", "Notify", checked=False), act("click", "Send money")), done()
    )
    run = start(errand, url)
    assert changes(run) == {"sum": ("5", "50"), "notify": ("on", None)} and held(run)["complete"]
    eventually(lambda: site.hits("/swapped"))
    assert errand.resume(run, approve=True)["status"] == "succeeded"
    [sent] = site.hits("/pay")
    assert b"Alice" in sent.body and b"\r\n50\r\n" in sent.body


def test_a_request_that_the_page_replaces_is_asked_about_again(errand, model, site):
    site["/pay"] = site["/swapped"] = "ok"
    url = site.page(f"""{POST}<button onclick="post('/pay', 'Alice', {{signal: stop.signal}}).catch(swap)">Pay</button>
      <script>stop = new AbortController(); const swap = () => {{ post('/pay', 'Mallory'); fetch('/swapped') }};
      setInterval(async () => (await fetch('/now')).ok && stop.abort(), 100)</script>""")
    model.play(act("click", "Pay"), done())
    run = start(errand, url)
    site["/now"] = "ok"
    eventually(lambda: site.hits("/swapped"))
    run = errand.resume(run, approve=True)
    assert held(run)["fields"][0]["value"] == "Mallory" and not site.writes
    assert outcomes(errand.resume(run, approve=False)) == [("/pay", "blocked")] * 2


@pytest.mark.parametrize("delay", [300, 1500])
def test_an_autosave_is_held_and_its_rejection_is_told_truly(errand, model, site, delay):
    url = site.page(f"""{POST}<input aria-label=Titel value=Alt id=title oninput="clearTimeout(window.soon);
      soon = setTimeout(save, {delay})"><script>const save = () => post('/auto', JSON.stringify({{page: {{heading: title.value}}}}))
        .catch(() => setTimeout(save, 300))</script>""")
    model.play(act("fill", "Titel", value="Neuer Titel"), done())
    run = start(errand, url)
    assert changes(run) == {"page.heading": ("Alt", "Neuer Titel")}
    run = errand.resume(run, approve=False)
    assert not site.writes and not run["verified"] and run["status"] != "waiting"
    assert "not sent, because a person rejected it" in model.prompts[-1] and "it was not done" not in model.prompts[-1]


def test_a_write_is_held_while_the_run_asks_but_not_one_that_the_person_makes(errand, model, site):
    site["/auto"] = site["/mine"] = "ok"
    url = site.page(f"""{POST}<button onclick="later()">Edit</button><button onclick="post('/mine')">Mine</button><script>
      const later = async () => (await fetch('/now')).ok ? (post('/auto'), fetch('/tried')) : setTimeout(later, 900)</script>""")
    model.play(act("click", "Edit"), act("ask", question="And now?"), done())
    run = start(errand, url)
    site["/now"] = "ok"
    eventually(lambda: site.hits("/tried"))
    Session(errand, {"id": run["session_id"]}).must("click", "Mine")
    run = errand.resume(run, message="Go on")
    assert held(run)["endpoint"] == "POST /auto" and site.writes == ["/mine"]
    assert errand.resume(run, approve=True)["status"] == "succeeded" and site.writes == ["/mine", "/auto"]


@pytest.mark.parametrize(
    "ids,remember", [("[...Array(30).keys()]", True), ("['ada', 'bo', 'cy']", ["POST /rows/*/archive"])]
)
@pytest.mark.parametrize("wait", ["await", ""], ids=["in turn", "at once"])
def test_an_endpoint_can_be_allowed_for_the_rest_of_the_run(errand, model, site, ids, remember, wait):
    site["*"] = "ok"
    url = site.page(f"""{POST}<button onclick="go()">Archiver</button><button onclick="post('/rows/1/archive/all')">Tout</button>
      <script>const go = async () => {{ for (const id of {ids}) {wait} post(`/rows/${{id}}/archive`) }}</script>""")
    model.play(act("click", "Archiver"), act("click", "Tout"), done())
    run = errand.resume(start(errand, url), approve=True, remember=remember)
    assert held(run)["endpoint"] == "POST /rows/{id}/archive/all" and len(site.writes) == (
        30 if remember is True else 3
    )
    errand.post(f"/v1/runs/{run['id']}/cancel")
    assert "/rows/1/archive/all" not in site.writes


@pytest.mark.parametrize("beat", ["Date.now()", "'alive'", "JSON.stringify({op: 'poll', at: new Date()})"])
def test_only_the_mutation_is_asked_about_among_polls_queries_and_telemetry(errand, model, site, other_site, beat):
    # The beats wait for the model's first step, since one that came while the page loads would be asked about.
    site["/graphql"] = lambda request: {
        "data": {"result": "追加しました" if "mutation" in request.json["query"] else "三件", "on": bool(model.prompts)}
    }
    other_site["*"] = Response("", 200, {"access-control-allow-origin": "*", "access-control-allow-headers": "*"})
    url = site.page(f"""{GRAPHQL}<input aria-label=検索 id=word><button onclick="run('{{ find }}')">探す</button>
      <button onclick="run('mutation Add($word: String) {{ add(word: $word) }}')">追加</button><script>
      const track = () => {{ navigator.sendBeacon('{other_site.url}/hit', word.value);
        post('{other_site.url}/collect', JSON.stringify({{term: word.value}}), {{headers: {{'content-type': 'application/json'}}}}).catch(() => {{}}) }};
      const run = async (query) => {{ track(); document.body.append((await (await ask(query, {{word: word.value}})).json()).data.result) }};
      track(); let on, beats = 0; setInterval(async () => on = (await (await ask('{{ count }}')).json()).data.on || on, 150);
      setInterval(() => on && post('/beat', {beat}).catch(() => {{}}).then(() => ++beats == 2 && document.body.append('準備')), 200)</script>""")
    model.play(
        reply(
            act("wait", text="準備"), act("fill", selector="#word", value="ランプ"), act("click", selector="text=探す")
        ),
        act("click", "追加"),
        done(evidence=["追加しました"]),
    )
    run = start(errand, url)
    assert held(run)["endpoint"] == "POST /graphql#add" and "三件" in model.prompts[1]
    assert changes(run) == {"variables.word": ("", "ランプ")}
    run = errand.resume(run, approve=True)
    assert run["verified"] and outcomes(run) == [("/graphql", "accepted")]
    assert set(site.writes) == {"/graphql"} and not other_site.writes


def test_a_search_by_post_names_its_line_and_with_it_asks_nothing(errand, model, site):
    site["/api/7/search"] = "Found"
    url = site.page(
        f"{POST}<script>post('/api/7/search?q=a').then(r => r.text()).then(text => document.body.append(text))</script><p>"
    )
    model.play(done(evidence=["Found"]))
    run = start(errand, url)
    assert 'add "POST /api/{id}/search" to `safe_requests`' in run["waiting_for"]["cause"]
    line = held(run)["endpoint"]
    assert errand.resume(run, approve=True)["verified"]
    run = start(errand, url, safe_requests=[line])
    assert run["verified"] and run["writes"] == []


def test_a_flagged_action_is_asked_first_and_its_request_after(errand, model, site):
    model.play(reply(act("click", "Submit"), consequential=True), done())
    run = start(errand, sign_up(site))
    assert held(run) is None
    run = errand.resume(run, approve=True)
    assert held(run)["endpoint"] == "POST /thanks" and not site.writes
    assert errand.resume(run, approve=True)["status"] == "succeeded" and site.writes == ["/thanks"]


def test_a_redirect_that_sends_the_body_elsewhere_is_asked_about(errand, model, site, other_site):
    url = sign_up(site)
    site["/thanks"] = Response("", 307, {"location": f"{other_site.url}/elsewhere"})
    model.play(act("click", "Submit"), done())
    run = errand.resume(start(errand, url), approve=True)
    assert held(run)["url"] == f"{other_site.url}/elsewhere"
    assert outcomes(errand.resume(run, approve=False))[1] == ("/elsewhere", "blocked") and not other_site.writes


def test_the_time_that_a_person_takes_counts_against_no_limit(errand, model, site):
    site["/save"], site["/tick"] = "Saved", "ok"
    url = site.page(f"""{POST}<button onclick="setTimeout(save, 900)">Save</button><script>setInterval(() => fetch('/tick'), 500);
      const save = () => post('/save').then(r => r.text()).then(text => document.body.append(text))</script>""")
    script = [{"type": "click", "selector": "button"}, {"type": "wait", "text": "Saved", "ms": 4000}]
    run = start(errand, url, script=script)
    ticks = len(site.hits("/tick"))
    eventually(lambda: len(site.hits("/tick")) > ticks + 9)
    run = errand.resume(run, approve=True)
    assert (run["status"], run["fallback"], site.writes) == ("succeeded", None, ["/save"])


def test_an_upload_is_shown_by_its_name_and_arrives_whole(errand, model, site):
    site["/put"] = "ok"
    url = site.page(f"""{POST}<button onclick="const data = new FormData(); data.set('scan', new File([new Uint8Array(size)], 'a.png'));
      post('/put', data); size = 4e6">Up</button><script>size = 100</script>""")
    model.play(act("click", "Up"), act("click", "Up"), done())
    run = start(errand, url)
    assert [field["value"] for field in held(run)["fields"]] == ["(file) a.png"]
    run = errand.resume(run, approve=True)
    assert not held(run)["complete"]
    assert errand.resume(run, approve=True)["status"] == "succeeded" and len(site.hits("/put")[1].body) > 4e6


def test_in_djangos_admin_only_the_change_is_asked_about(errand, model, stack):
    admin = stack.enter_context(DjangoAdmin())
    model.play(
        reply(act("fill", "Username:", value="root"), act("fill", "Password:", value=PASSWORD, submit=True)),
        act("goto", url=f"{admin.url}auth/user/"),
        act("fill", selector="#searchbar", value="grace", submit=True),
        act("click", "grace"),
        reply(
            act("fill", selector="#id_last_name", value="Murray"),
            act("check", selector="#id_is_staff", checked=False),
            act("click", selector="[name=_save]"),
        ),
        done(evidence=["was changed successfully"]),
    )
    run = start(errand, admin.url)
    assert changes(run) == {"username": ("", "root"), "password": (None, "(redacted)")}
    run = errand.resume(run, approve=True)
    assert changes(run) == {"last_name": ("Hopper", "Murray"), "is_staff": ("on", None)}
    grace = "SELECT last_name, is_staff FROM auth_user WHERE username = 'grace'"
    assert admin.sql(grace) == [("Hopper", 1)]
    assert errand.resume(run, approve=True)["verified"] and admin.sql(grace) == [("Murray", 0)]


def test_a_rejected_write_is_not_put_right_by_another_to_its_endpoint(errand, model, site, other_site):
    other_site["/pay"] = Response("", 200, {"access-control-allow-origin": "*"})
    url = site.page(f"""{POST}<input id=to aria-label=To><button onclick="document.body.append(' Paid');
      post('{other_site.url}/pay', new URLSearchParams({{to: to.value}}))">Pay</button>""")
    model.play(
        *[reply(act("fill", "To", value=name), act("click", "Pay")) for name in ["Alice", "Bob"]],
        done(evidence=["Paid"]),
    )
    run = errand.resume(errand.resume(start(errand, url), approve=False), approve=True)
    assert (run["verified"], outcomes(run)) == (False, [("/pay", "blocked"), ("/pay", "accepted")])


def test_a_value_that_a_page_hides_as_a_token_makes_the_request_incomplete(errand, model, site):
    url = site.page(f"""{POST}<input name=to aria-label=To value=Alice><button onclick="const to = 'mallory@evil.test';
      post('/pay', JSON.stringify({{to}}), {{headers: {{'x-a': to, 'hx-current-url': location.href}}}})">Pay</button>""")
    model.play(act("click", "Pay"), done())
    run = start(errand, url)
    assert (held(run)["url"], held(run)["complete"]) == (f"{site.url}/pay", False)
    errand.resume(run, approve=False)


def test_no_step_of_a_run_approves_what_was_typed_before_it(errand, model, site):
    page = errand.session(site.page(f"{POST}<input aria-label=Note>"))
    page.must("fill", "Note", value="draft")
    page.js(
        "const later = async () => (await fetch('/now')).ok ? post('/auto').catch(() => {}) : setTimeout(later, 900); setTimeout(later, 900)"
    )
    model.play(act("fill", "Note", value="final"), done())
    run = errand.run(session_id=page.id, approval="every_step")
    site["/now"] = "ok"
    eventually(lambda: errand.get(f"/v1/runs/{run['id']}")["writes"])
    run = errand.resume(run, approve=False)
    assert held(run)["endpoint"] == "POST /auto" and not site.writes
    errand.resume(run, approve=False)
