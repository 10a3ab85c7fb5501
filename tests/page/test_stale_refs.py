import pytest

from harness import act, done, reply

HEAD = "<script>let hits = 0; addEventListener('click', event => hits += event.target.matches('button'))</script>"
TABLE = "<table><tr><td id=name>Invoice 17<td id=age>3 seconds ago<td><button id=b>Delete</button><tr><td>Invoice 18<td>now<td><button>Delete</button></table>"
CARDS = "<div class=card><h3 id=name>Ada</h3><div><button id=b>Delete</button></div></div><div class=card><h3>Bob</h3><div><button>Delete</button></div></div>"
WIZARD = "<h2 id=title>Step 1: Address</h2><form id=form onsubmit='return false'><label>Name <input></label><button id=b>Delete</button></form>"
DIALOG = "<div role=dialog><p id=name>Remove Ada?</p><button id=b>Delete</button></div>"

MEANS_SOMETHING_ELSE = {
    "other number": (TABLE, "age.textContent = '30 seconds ago'"),
    "removed": (TABLE, "b.remove()"),
    "renamed": (TABLE, "b.textContent = 'Delete all'"),
    "reused row": (TABLE, "document.getElementById('name').textContent = 'Invoice 99'"),
    "reused card": (CARDS, "document.getElementById('name').textContent = 'Eve'"),
    "new step": (WIZARD, "title.textContent = 'Step 2: Pay'"),
    "other order": ("<h1 id=h>Order #1041</h1>" + TABLE, "h.textContent = 'Order #1042'"),
    "other dialog": (DIALOG, "document.getElementById('name').textContent = 'Remove Bob?'"),
    "other record id": ("<ul><li id=r data-id=1>Draft <button>Delete</button></ul>", "r.dataset.id = 2"),
    "flat list": (
        "<span id=s>Ada</span><button>Delete</button><br><span>Bob</span><button>Delete</button>",
        "s.textContent = 'Eve'",
    ),
}
MEANS_THE_SAME = {
    "moved": (TABLE, "document.body.style.paddingTop = '2000px'"),
    "rows sorted": (TABLE, "b.closest('tbody').append(b.closest('tr'))"),
    "other row changed": (TABLE, "document.querySelectorAll('td')[3].textContent = 'Invoice 5'"),
    "message in the row": (TABLE, "b.before(Object.assign(document.createElement('span'), {textContent: 'Saved'}))"),
    "validation message": (WIZARD, "form.insertAdjacentHTML('afterbegin', '<p>Name is required</p>')"),
    "message gone": (WIZARD.replace("<label>", "<p id=p>Name is required</p><label>"), "p.remove()"),
    "banner": (CARDS, "document.body.insertAdjacentHTML('afterbegin', '<p role=status>Sale ends soon</p>')"),
}


@pytest.mark.parametrize("html,change", MEANS_SOMETHING_ELSE.values(), ids=MEANS_SOMETHING_ELSE)
def test_a_ref_that_means_something_else_touches_nothing(show, html, change):
    page = show(HEAD + html)
    ref = page.ref("Delete")
    page.js(f"void ({change})")
    result = page.act("click", ref=ref)
    assert (result["ok"], result["error"]["code"], page.js("hits")) == (False, "stale_ref", 0)
    assert f"[ref={ref}]" not in result["observation"]["snapshot"]


@pytest.mark.parametrize("html,change", MEANS_THE_SAME.values(), ids=MEANS_THE_SAME)
def test_a_ref_outlasts_changes_that_leave_its_meaning(show, html, change):
    page = show(HEAD + html + "<script>b.onclick = () => document.title = 'right one'</script>")
    ref = page.ref("Delete")
    page.js(f"void ({change})")
    assert page.must("click", ref=ref)["observation"]["title"] == "right one"


def test_a_row_that_is_reused_as_the_pointer_arrives_is_not_clicked(show):
    page = show(
        HEAD
        + TABLE
        + "<script>b.onmouseover = () => document.getElementById('name').textContent = 'Invoice 99'</script>"
    )
    assert (page.fails("click", "Delete")[0], page.js("hits")) == ("stale_ref", 0)


def test_refs_are_never_reused(show):
    page = show(TABLE)
    before = page.refs("Delete")
    page.must("reload")
    assert not set(before) & set(page.refs("Delete"))
    assert page.fails("click", ref=before[0])[0] == "stale_ref"
    assert page.fails("click", ref="e99999999")[0] == "unknown_ref"


# An app that draws itself anew from its data, and logs what was pressed.
APP = """<div id=app></div><script>
let rows = ROWS, toast = '', open = 0, log = [];
const draw = () => app.innerHTML = (toast && `<p class=t>${toast}</p>`) + (VIEW);
app.onclick = ({target}) => target.matches('button') && log.push(target.value);
draw()</script>"""
LIST = """rows.map(row => `<div class=r><b>${row}</b><i>offen</i><button value="${row}">Weg</button></div>`).join('')"""
DETAIL = """`<div><button value="${rows[open]}">Weg</button></div><div>Absender</div><div>${rows[open]}</div>`"""


def app(view, rows="['Ada', 'Bo', 'Cy']"):
    return APP.replace("ROWS", rows).replace("VIEW", view)


@pytest.mark.parametrize("looks", [False, True])
@pytest.mark.parametrize("change", ["0", "toast = 'Gespeichert'", "rows.shift()", "rows.reverse()", "rows.push('Di')"])
def test_a_ref_follows_its_control_through_a_redraw(show, change, looks):
    page = show(app(LIST))
    ref = page.refs("Weg")[1]
    page.js(f"void ({change}, setTimeout(draw, {0 if looks else 50}))")
    page.must("click", ref=ref)
    assert page.js("log") == ["Bo"] and ref in page.refs("Weg")


def test_a_batch_goes_on_over_redraws(errand, model, site):
    url = site.page(
        app(LIST) + "<script>app.addEventListener('click', () => { rows.shift(); toast = log; draw() })</script>"
    )
    model.play(reply(*[act("click", "Weg", row=name) for name in ["Ada", "Bo", "Cy"]]), done(evidence=["Ada,Bo,Cy"]))
    assert errand.succeed(url=url)["usage"]["model_calls"] == 2


def test_a_ref_follows_its_record_into_a_row_that_is_used_again(show):
    page = show(app(LIST))
    ref = page.refs("Weg")[1]
    page.js(
        "app.lastChild.remove(); [...app.children].forEach((row, n) => row.firstChild.textContent = row.lastChild.value = rows[n + 1])"
    )
    page.must("click", ref=ref)
    assert page.js("log") == ["Bo"]


@pytest.mark.parametrize(
    "html,change",
    [
        (app(LIST), "rows.shift()"),
        (app(LIST), "rows[0] = 'Eve'"),
        (app(LIST, "['Entwurf', 'Entwurf']"), "rows.shift()"),
        (app(LIST, "['Ada', 'Bo']"), "rows.push('Ada')"),
        (app(LIST, "['Ada', 'Ada</b><b>Kopie']"), "rows.shift()"),
        (app(LIST), "rows[0] = 'Eve</b><b>Ada'"),
        (app(LIST), "history.pushState(0, '', '/2')"),
        (app(DETAIL), "open = 1"),
        (app(DETAIL), "location.hash = '/2'"),
    ],
    ids=[
        "gone",
        "renamed",
        "one of two",
        "doubled",
        "its copy",
        "a longer row",
        "another page",
        "next in a pane",
        "next route",
    ],
)
def test_a_ref_does_not_follow_to_what_may_be_another_record(show, html, change):
    page = show(html)
    ref = page.ref("Weg")
    page.js(f"void ({change}, draw())")
    assert (page.fails("click", ref=ref)[0], page.js("log")) == ("stale_ref", [])


def test_a_lone_control_follows_within_the_same_view(show):
    page = show(app(DETAIL))
    ref = page.ref("Weg")
    page.js("void (toast = 'Gespeichert', draw())")
    page.must("click", ref=ref)
    assert page.js("log") == ["Ada"]


def test_a_click_is_not_lost_to_the_redraw_that_leaving_a_field_makes(show):
    page = show(app("`<input aria-label=Name onchange='setTimeout(draw); draw()'><button value=ok>Weg</button>`"))
    page.must("fill", "Name", value="Ada")
    page.must("click", "Weg")
    assert page.js("log") == ["ok"]


def ticking(view, write):
    return app(view).replace("let rows", f"let n = 10, tick = () => {{ n++; {write} }}, rows")


@pytest.mark.parametrize("redraws", [False, True])
@pytest.mark.parametrize("text", ["před ${n} minutami", "${n}分前", "kalan süre 09:${n}"])
def test_a_ref_outlasts_a_text_that_ticks_by_itself(show, text, redraws):
    write = "draw()" if redraws else f"app.querySelectorAll('i').forEach(age => age.textContent = `{text}`)"
    page = show(ticking(LIST.replace("offen", text), write))
    ref = page.refs("Weg")[1]
    page.js(
        "new Promise(ticked => { const timer = setInterval(() => { tick(); if (n > 12) clearInterval(timer), ticked() }, 60) })"
    )
    page.must("click", ref=ref)
    assert page.js("log") == ["Bo"]


@pytest.mark.parametrize(
    "view", [LIST.replace("offen", "${n},00 €"), LIST.replace("<b>${row}", "<b>Nr. ${n + rows.indexOf(row)}")]
)
def test_a_price_or_a_title_that_changes_by_itself_is_no_clock(show, view):
    page = show(ticking(view, "draw()"))
    ref = page.ref("Weg")
    page.js(
        "new Promise(ticked => { const timer = setInterval(() => { tick(); if (n > 14) clearInterval(timer), ticked() }, 60) })"
    )
    assert (page.fails("click", ref=ref)[0], page.js("log")) == ("stale_ref", [])


def test_a_ref_that_was_seen_to_be_gone_stays_gone(show):
    page = show(app("open ? '' : `<dialog open><p>Sicher?</p><button value=ja>Weg</button></dialog>`"))
    ref = page.ref("Weg")
    page.js("void (open = 1, draw())"), page.js("void (open = 0, draw())")
    assert page.fails("click", ref=ref)[0] == "stale_ref"


def test_what_was_typed_elsewhere_does_not_excuse_a_changed_row(show):
    page = show("<input aria-label=Suche>" + app(LIST.replace("offen", "${open || 'Ada'}"), "['Laptop', 'Tisch']"))
    ref = page.ref("Weg")
    page.must("fill", "Suche", value="Bo")
    page.js("void (open = 'Bo', draw())")
    assert page.fails("click", ref=ref)[0] == "stale_ref"


@pytest.mark.parametrize("count", [6, 21])
def test_refs_keep_to_their_records_in_long_and_like_lists(show, count):
    page = show(app(LIST, f"[...Array({count}).keys()].map(n => 'Nr ' + n)"))
    before = page.refs("Weg")
    page.js("app.lastChild.remove(); [...app.children].forEach((row, n) => row.firstChild.textContent = rows[n + 1])")
    assert page.refs("Weg") == before[1:]
    page.js("void (rows = rows.map(() => 'Gleich'), draw())")
    before = page.refs("Weg")
    page.js("void draw()")
    assert not set(before) & set(page.refs("Weg"))


def test_the_ref_of_an_option_does_not_pass_to_its_drop_down(show):
    view = """`<p>Farbe <span><button class=k>${rows[0]}</button>${open ? '' : '<span><button class=o>Bo</button></span>'}</span>`"""
    page = show(app(view))
    ref = page.ref("Bo")
    page.js("void (rows.shift(), open = 1, draw())")
    assert page.fails("click", ref=ref)[0] == "stale_ref"


def test_refs_outlast_a_dialog_that_comes_and_goes_with_redraws(show):
    dialog = "`<div style='position: fixed; inset: 0; background: #0008'><button>Ja</button></div>`"
    page = show(app(f"{LIST} + (open ? {dialog} : '')"))
    ref = page.refs("Weg")[1]
    assert page.must("evaluate", expression="void (open = 1, draw())")["observation"]["snapshot"].startswith("dialog")
    page.js("void (open = 0, draw())")
    page.must("click", ref=ref)
    assert page.js("log") == ["Bo"]


def test_a_field_that_is_drawn_anew_at_each_key_gets_its_text_and_the_page_no_keys(show):
    view = (
        "`<div><div><div><div><div><input id=q aria-label=Suche value='${rows[0]}' oninput='rows[0] = value; draw()'>`"
    )
    page = show(
        app(view, "['']")
        + "<script>onkeydown = e => void (e.target === document.body || e.key === 'Enter' ? log.push(e.target.id) : 0)</script>"
    )
    assert page.must("fill", "Suche", value="Lampe", submit=True)["value"] == "Lampe"
    assert page.js("[rows[0], log]") == ["Lampe", ["q"]]
