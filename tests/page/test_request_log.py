from harness import Response, eventually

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
