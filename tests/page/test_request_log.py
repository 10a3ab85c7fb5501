import pytest

from harness import Gate, Response, act, done, eventually, reply

POST = "const post = (path, body) => fetch(path, {method: 'POST', body});"


def test_broken_pictures_do_not_push_a_refused_write_out_of_the_effects(show, site):
    site["/save"] = Response("", 422)
    page = show(f"""<button onclick="setTimeout(save, 1000)">Speichern</button><script>{POST}
      const broken = (_, index) => new Promise((end) => Object.assign(new Image(), {{src: `/${{index}}.png`, onerror: end}}));
      const save = () => post('/save').then(() => Promise.all(Array.from({{length: 120}}, broken))).then(() => fetch('/end'));
      </script>""")
    first = page.must("click", "Speichern")["effects"]["failed_requests"]
    eventually(lambda: site.hits("/end"))
    failed = first + page.must("find", text="Speichern")["effects"]["failed_requests"]
    assert [request["status"] for request in failed if request["method"] == "POST"] == [422]


def test_every_write_of_a_bulk_change_is_reported(show, site):
    site["*"] = "ok"
    page = show(f"""<button onclick="for (let row = 0; row < 80; row++) post('/rows/' + row)">Archiver</button>
      <script>{POST}</script>""")
    sent = page.must("click", "Archiver")["effects"]["sent_requests"]
    assert sent == [f"POST {site.url}/rows/{row}" for row in range(80)]


def test_a_save_is_reported_though_the_page_polls_the_same_endpoint(show, site):
    site["/graphql"] = {}
    page = show(f"""<button onclick="post('/graphql', 'mutation')">Guardar</button>
      <script>{POST} setInterval(() => post('/graphql', 'query'), 100)</script>""")
    polls = len(site.hits("/graphql"))
    eventually(lambda: len(site.hits("/graphql")) > polls + 3)
    page.must("find", text="Guardar")
    assert page.must("wait", ms=300)["effects"]["sent_requests"] == []
    assert f"POST {site.url}/graphql" in page.must("click", "Guardar")["effects"]["sent_requests"]


@pytest.mark.parametrize("status", [200, 500])
def test_a_write_that_is_answered_while_the_model_thinks_is_judged_with_the_claim(errand, model, site, status):
    site["/save"] = save = Gate(Response("", status))
    site["/answered"] = answered = Gate()
    answered.open()
    url = site.page(f"""<button>保存</button><script>{POST}
      document.querySelector('button').onclick = () => {{
        document.body.append('保存しました');
        setTimeout(() => post('/save').then(() => fetch('/answered')), 1200);
      }}</script>""")

    def claim_after_the_answer(prompt):
        save.open()
        answered.wait()
        return reply(done(evidence=["保存しました"]))(prompt)

    model.play(act("click", "保存"), claim_after_the_answer)
    run = errand.succeed(url=url)
    assert (run["verified"], len(run["failed_requests"])) == (status == 200, status != 200)


def test_a_heartbeat_does_not_lift_the_guard_on_what_a_script_sent(errand, model, site):
    site["/order"] = site["/beat"] = "ok"
    url = site.page(f"""<button onclick="post('/order')">Commander</button>
      <script>{POST} setInterval(() => post('/beat', Math.random()), 100)</script>""")
    with errand.session(url) as page:
        beats = len(site.hits("/beat"))
        eventually(lambda: len(site.hits("/beat")) > beats + 2)
        model.play(act("click", "Commander"), done("No confirmation", success=False))
        script = [{"type": "click", "selector": "button"}, {"type": "wait", "text": "Merci", "ms": 500}]
        run = errand.run(session_id=page.id, script=script)
    assert errand.steps(run)[2]["actions"][0]["error"]["code"] == "already_sent" and len(site.hits("/order")) == 1
