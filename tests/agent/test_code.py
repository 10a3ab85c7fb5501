"""Code steps: what they can do, and that they can do nothing else."""

import json

import pytest

from harness import Response, act, done, reply
from harness.pages import POST, list_of, outcomes

PEOPLE = ["Ada", "Bo", "Cy", "Di"]
SECRET = "correct-horse-battery"


def code(text):
    return act("code", code=text)


def logged(page, text, **fields):
    return page.must("code", code=text, **fields)["value"]["log"].strip()


def people(site):
    site["*"] = "ok"
    return site.page(f"""{POST}<table><thead><tr><th>Nom<th>Âge<th></thead><tbody id=rows></table><p id=said></p>
      <dialog id=sure>Vraiment ? <button onclick="remove_()">Oui</button></dialog><script>let names = {PEOPLE}, chosen;
      const draw = () => rows.innerHTML = names.map((name) => `<tr><td>${{name}}<td>${{name.length}}0<td><button
        onclick="chosen = '${{name}}'; sure.showModal()">Retirer</button>`).join('');
      const remove_ = async () => {{ sure.close(); await post('/remove/' + chosen); names = names.filter((name) => name != chosen);
        draw(); said.innerText = `Il reste ${{names.length}}` }}; draw()</script>""")


def test_a_batch_goes_on_by_selector_through_dialogs_and_pages_and_may_end_with_done(errand, model, site):
    site["/start"] = "<a href=/>Équipe</a>"
    people(site)
    steps = [act("click", selector=selector) for selector in ["link=Équipe", "row=Bo >> button=Retirer", "button=Oui"]]
    model.play(reply(*steps, done(evidence=["Il reste 3"])))
    run = errand.succeed(url=f"{site.url}/start")
    assert (run["verified"], run["usage"]["model_calls"], site.writes) == (True, 1, ["/remove/Bo"])


def test_a_batch_stops_at_a_surprise_and_a_foreseen_quote_that_does_not_come_costs_one_turn(errand, model, site):
    url = people(site)
    site["/remove/Bo"] = Response("", 500)
    remove = [
        [act("click", selector=f"row={name} >> button=Retirer"), act("click", selector="button=Oui")] for name in PEOPLE
    ]
    model.play(
        reply(*remove[0], done(evidence=["Il reste 3", "Supprimé"])), reply(*remove[1], *remove[2]), done(success=False)
    )
    errand.run(url=url)
    assert (
        site.writes == ["/remove/Ada", "/remove/Bo"]
        and "not taken" in model.prompts[1]
        and "NOT RUN" in model.prompts[2]
    )
    assert 'click button "Retirer" in "Ada"' in model.prompts[1]
    assert "new: Il reste 3" in model.prompts[1] and "gone: | Ada" in model.prompts[1]


def test_a_picture_goes_unasked_when_text_explains_nothing(errand, model, site):
    model.play(act("click", "Mute"), act("click", "Loud"), done(evidence=["Hello"]))
    run = errand.succeed(
        url=site.page("<button>Mute</button><button onclick=\"document.body.append('Hello')\">Loud</button>")
    )
    assert [step["prompt"]["image"] for step in errand.steps(run)] == [False, True, False]


@pytest.mark.parametrize(
    "loop",
    [
        "for (const name of ['Ada', 'Bo', 'Cy']) { await page.getByRole('row', {name}).getByRole('button', {name: 'Retirer'}).click(); await yes() }",
        "for (const button of (await page.getByRole('button', {name: /retirer/i}).all()).slice(0, 3)) { await button.click(); await yes() }",
        "for (const row of await page.locator('tbody tr').filter({hasNotText: 'Di'}).all()) { await row.getByText('Retirer').click(); await yes() }",
        "for (const one of await page.records()) if (one.Nom < 'D') { one.row.locator('button').click(); yes() }",
        "while (await page.getByRole('row').filter({has: page.getByRole('button')}).count() > 1) { await page.getByText('Retirer').first().click(); await yes() }",
    ],
    ids=["by name", "all buttons", "all rows", "records, with no await", "while"],
)
def test_a_loop_changes_each_record_once_though_the_list_is_drawn_anew(errand, model, site, loop):
    text = "const yes = () => page.getByRole('dialog').getByRole('button', {name: 'Oui'}).click()\n" + loop
    model.play(reply(code(text), done(evidence=["Il reste 1"])))
    run = errand.succeed(url=people(site))
    assert run["verified"] and outcomes(run) == [(f"/remove/{name}", "accepted") for name in PEOPLE[:3]]
    [step] = errand.steps(run)
    assert [(one["action"]["type"], one.get("line")) for one in step["actions"]] == [
        ("code", None),
        *[("click", 2), ("click", 1)] * 3,
        ("done", None),
    ]


def catalogue(site):
    def listed(request):
        number = int(request.query.get("p", 1))
        cards = "".join(
            f"<div class=card><a href=/item/{index}>Lampe {index}</a><p>{index},50 €</div>"
            for index in range(number * 4 - 4, number * 4)
        )
        return f"<main>{cards}</main>" + (f"<a href='?p={number + 1}'>Weiter</a>" if number < 3 else "")

    site["/"], site["*"] = listed, lambda request: f"<dl><dt>Farbe<dd>Ton {request.path[6:]}x</dl>"
    return site.url


COLLECT = """const rows = []; output({lamps: rows}); const all = []
for (const next = page.getByRole('link', {name: 'Weiter'}); ; await next.click()) {
  all.push(...await page.records())
  if (!await next.isVisible()) break
}
for (const {texts, url} of all) {
  await page.goto(new URL(url).pathname)
  rows.push({name: texts[0], colour: await page.locator('dd').innerText()})
}"""
LAMPS = list_of("lamps", name="string", colour="string")


def test_code_follows_a_pager_visits_each_record_and_sets_the_output(errand, model, site):
    model.play(reply(code(COLLECT), done(output="from code")))
    run = errand.succeed(url=catalogue(site), response_format=LAMPS)
    assert run["output"] == {"lamps": [{"name": f"Lampe {index}", "colour": f"Ton {index}x"} for index in range(12)]}
    assert (run["verified"], run["usage"]["model_calls"], run["partial"]) == (True, 1, False)
    function = errand.post("/v1/functions", run_id=run["id"], name="lamps")
    call = errand.wait(errand.post(f"/v1/functions/{function['id']}/runs", heal=False))
    assert (call["output"], call["verified"], call["usage"]["model_calls"]) == (run["output"], True, 0)


def test_a_failure_names_its_line_and_leaves_the_rows_so_far_as_partial(errand, model, site):
    url, site["/item/5"] = catalogue(site), Response("Kaputt", 500)
    model.play(code(COLLECT), done(output="from code"))
    run = errand.run(url=url, response_format=LAMPS, max_steps=2)
    assert "line 7:" in model.prompts[1] and "answered 500" in model.prompts[1] and "5 rows in all" in model.prompts[1]
    assert (run["status"], run["partial"], len(run["output"]["lamps"])) == ("failed", True, 5)


def test_rows_that_were_collected_outlast_a_limit(errand, model, site):
    model.play(act("collect", rows=["Ada"]), act("wait", ms=1))
    run = errand.run(url=site.page("Ada"), response_format={"type": "array"}, max_steps=2)
    assert (run["error"]["code"], run["partial"], run["output"], run["verified"]) == ("max_steps", True, ["Ada"], False)


def test_what_code_makes_up_or_typed_is_not_verified(errand, model, site):
    text = "await page.getByLabel('Note').fill('Mine'); output([await page.getByLabel('Note').inputValue(), 'Invented', 'Shown'])"
    model.play(reply(code(text), done(output="from code")), done(output="from code"))
    run = errand.succeed(url=site.page("<input aria-label=Note>Shown"), response_format={"type": "array"})
    assert (run["unverified"], run["usage"]["model_calls"]) == (["/0", "/1"], 2)


def test_a_caller_has_code_too(show, errand):
    page = show("""<label>Size <select><option>S<option>M</select></label><label><input type=checkbox> Gift</label>
      <input placeholder=Note><input type=file aria-label=Scan><a href="/x?a=1" hidden>Hidden</a><a href="/y?a=b c">Shown</a>
      <button onclick="document.title = confirm('Sure?')">Ask</button>""")
    file = errand.ok("POST", f"{page.path}/files", files={"file": ("a.txt", b"a")})
    text = f"""await page.getByLabel('Size').selectOption({{label: inputs.size}}); await page.getByRole('checkbox').check()
      await page.getByPlaceholder('note').fill(7); await page.getByLabel('Scan').setInputFiles(inputs.file)
      page.on('dialog', (dialog) => dialog.accept()); await page.locator('{page.ref("Ask")}').click()
      const url = new URL(await page.locator('a').getAttribute('href'), page.url()); url.searchParams.set('p', 2)
      return [await page.getByLabel('Size').inputValue(), await page.getByLabel('Gift').isChecked(), await page.title(),
        await page.locator('a').allInnerTexts(), url.search, await page.getByText('Absent').click().catch((error) => error.code)]"""
    result = page.must("code", code=text, inputs={"size": "M", "file": file["id"]})
    assert json.loads(result["value"]["log"]) == ["M", True, "true", ["Shown"], "?a=b%20c&p=2", "not_found"]
    assert [one["action"]["type"] for one in result["performed"]] == [
        "select",
        "check",
        "fill",
        "upload",
        "click",
        "dialog",
    ]


@pytest.mark.parametrize(
    "text,cause",
    [
        ("\nawait page.url(); for (;;);", "endless loop"),
        ("/(a+)+$/.test('a'.repeat(99) + 'b')", "endless loop"),
        ("const all = []; for (;;) all.push('x'.repeat(1e7) + all.length, new Array(1e6).fill(1))", "memory"),
        ("const deep = () => deep() + 1; deep()", "stack"),
        ("await new Promise(() => {})", "never happen"),
        ("output('x'.repeat(2e7))", "16 MiB"),
        ("\n\nlet let", "line 3"),
        ("\npage.getByText('Absent').click(); page.getByText('Go').click()", "line 2: nothing visible"),
        ("[1].forEach(async () => { await page.getByText('Off').fill('a') })", "line 1"),
        ("await page.getByRole('button').click()", "2 elements match"),
        ("for (;;) await page.getByText('Go').click()", "repeats itself"),
        ("for (;;) await page.getByText('Off').fill('a').catch(() => {})", "keep failing"),
        ("await page.evaluate(() => 1)", "cannot run scripts"),
        ("await page.goto('file:///etc/passwd')", "http"),
        ("await fetch('/')", "fetch is not defined"),
        ("await import('os')", "os"),
        ("await page.getByText('Go').perform({type: 'evaluate', expression: '1'})", "line 1"),
    ],
)
def test_code_that_goes_wrong_is_stopped_with_its_cause(show, text, cause):
    page = show("<button>Go</button><button>Off</button>")
    assert cause in page.fails("code", code=text)[1] and logged(page, "return 1 + 1") == "2"


def test_a_loop_stops_at_the_first_refused_write_though_it_catches_errors(errand, model, site):
    url, site["/remove/Bo"] = people(site), Response("", 403)
    text = "for (const {row} of await page.records()) try { await row.getByRole('button').click(); await page.getByText('Oui').click() } catch {}"
    model.play(code(text), done(success=False))
    errand.run(url=url)
    assert site.writes == ["/remove/Ada", "/remove/Bo"] and "it did 4 actions" in model.prompts[1]


def test_every_policy_holds_in_code(errand, model, site, private_site):
    url, text = people(site), "await page.getByText('Retirer').first().click(); await page.getByText('Oui').click()"
    model.play(code(text), done())
    assert outcomes(errand.run(url=url, read_only=True)) == [("/remove/Ada", "blocked")]
    for approval in ["consequential", "every_step"]:
        model.play(code(text), done())
        assert errand.resume(errand.run(url=url, approval=approval), approve=False)["status"] == "succeeded"
    model.play(code(f"await page.goto('{private_site.url}')"), done())
    errand.run(url=url)
    assert not site.writes and not private_site.connections and "ERRAND_ALLOW_PRIVATE" in model.prompts[1]
    model.play(code(text), done())
    errand.run(url=url, code=False)
    assert "does not allow code" in model.prompts[1] and "Playwright" not in json.dumps(model.bodies[0])


def test_code_can_neither_read_nor_guess_a_secret(errand, site):
    vault = errand.post("/v1/vaults", name="shop")
    errand.post(f"/v1/vaults/{vault['id']}/credentials", url=site.url, username="ada", password=SECRET)
    html = f"""<input type=password aria-label=Word oninput="setAttribute('value', value)"><p title={SECRET}>Key {SECRET}</p><p hidden>Unseen"""
    page = errand.session(site.page(html), vault_id=vault["id"])
    text = """const [word, key] = [page.getByLabel('Word'), page.locator('p')]; await word.fill('{{vault.password}}')
      const tries = ['[value^=c]', 'xpath=//p[contains(., "corr")]', 'p:has-text("corr")', 'text=corr'].map((one) => page.locator(one).count().catch((error) => error.code))
      return [await word.inputValue(), await word.getAttribute('value'), [...await key.innerText()].join(''), reversed(await key.getAttribute('title')),
        await page.getByText('correct-h').count(), await key.filter({hasText: /horse/}).count(), ...await Promise.all(tries)]
      function reversed(text) { return [...text].reverse().join('') }"""
    seen = json.loads(logged(page, text))
    assert seen == ["", None, "Key {{vault.password}}", "{{vault.password}}"[::-1], 0, 0, *["not_allowed"] * 4]


def test_a_loop_over_nth_reads_each_row_and_sees_its_own_changes(show):
    page = show(
        "<ul id=list>"
        + "".join(f"<li>Zeile {n} <button onclick='parentNode.remove()'>Weg</button>" for n in range(200))
    )
    code = """const [rows, texts] = [page.locator('li'), []];
        for (let n = 1; n < 200; n++) texts.push(await rows.nth(n).innerText());
        await page.locator('li button').nth(1).click();
        output([texts.length, texts.at(-1), await rows.nth(1).innerText()]);"""
    assert page.must("code", code=code)["value"]["output"] == [199, "Zeile 199 Weg", "Zeile 2 Weg"]
