"""`select` on drop-downs that declare nothing."""

import pytest

# `chosen` is the page's own data. The menu is drawn anew, with the whole app, whenever anything changes.
APP = """<style>.k, .o { cursor: pointer } .w { position: relative; width: 200px } .m { position: absolute; top: 24px; background: #fff }
  .o svg { visibility: hidden } .o.c svg { visibility: visible }</style><div id=app></div><button>Weiter</button><script>
let chosen = CHOSEN, open = false;
const all = ['Rouge', 'Vert', 'Vert clair', 'Bleu'], several = SEVERAL;
const menu = () => all.map(name => `<div class="o ${chosen.includes(name) ? 'c' : ''}" data-v="${name}">${several ? '<svg width=9 height=9></svg>' : ''}<div>${name}</div>NOTE</div>`).join('');
const draw = () => app.innerHTML = VIEW;
addEventListener('click', ({target}) => {
  const name = target.closest('.o')?.dataset.v;
  if (name) chosen = !several ? KEEP : chosen.includes(name) ? chosen.filter(other => other !== name) : [...chosen, name];
  open = name ? several : Boolean(target.closest('.k')) && !open;
  draw();
});
draw()</script>"""
VIEWS = {
    "hidden": "`<div class=w><div class=k>${chosen} ▾</div><div class=m ${open ? '' : 'hidden'}>${menu()}</div></div>`",
    "made when opened": "`<div class=w><button class=k>${chosen} ▾</button>${open ? `<div class=m>${menu()}</div>` : ''}</div>`",
    "at the end of the page": "`<p><span class=k>${chosen} ▾</span></p><p>Vert</p>${open ? `<div class=m style=top:44px>${menu()}</div>` : ''}`",
}
LABELS = "`<div class=w><div class=k>Couleurs</div><div class=m ${open ? '' : 'hidden'}>${menu()}</div></div><p>${chosen.map(name => `<u>${name}</u>`).join('<br>')}`"


def app(view, several="false", keep="[name]", note=""):
    parts = {"VIEW": view, "CHOSEN": "['Rouge']", "SEVERAL": several, "KEEP": keep, "NOTE": note}
    html = APP
    for name, part in parts.items():
        html = html.replace(name, part)
    return html


@pytest.mark.parametrize("note", ["", "<small>en stock</small>"])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_drop_down_of_plain_elements(show, view, note):
    page = show(app(view, note=note))
    for name in ["Vert clair", "Vert", "Vert"]:
        assert page.must("select", selector=".k", value=name)["value"] == page.js("chosen") == [name]
    code, message = page.fails("select", selector=".k", value="Noir")
    assert code == "no_such_option" and "Bleu" in message and page.js("[chosen, open]") == [["Vert"], False]


@pytest.mark.parametrize("keep", ["chosen", "['Vert clair']"])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_choice_that_is_not_kept_is_a_failure(show, view, keep):
    assert show(app(view, keep=keep)).fails("select", selector=".k", value="Vert")[0] == "value_not_set"


def test_a_picker_whose_options_toggle(show):
    page = show(app(LABELS, several="true"))
    page.must("select", "Couleurs", value=["Rouge", "Bleu"])
    assert page.js("[chosen, open]") == [["Rouge", "Bleu"], False]
    page.must("select", "Couleurs", value="Rouge", remove=True)
    page.must("select", "Couleurs", value="Vert", remove=True)
    assert page.js("[chosen, open]") == [["Bleu"], False]


def test_removing_from_a_native_select(show):
    page = show("<select id=s aria-label=Tage multiple><option selected>Mo<option selected>Di<option>Mi</select>")
    assert page.must("select", "Tage", value="Mo", remove=True)["value"] == ["Di"] and page.js("s.value") == "Di"


def test_select_presses_no_link_and_sends_no_form(show):
    page = show("<form action=/sent><button>Senden</button></form><a href=/away>Fort</a>")
    assert [page.fails("select", name, value="x")[0] for name in ["Senden", "Fort"]] == ["not_selectable"] * 2


def test_an_icon_is_no_tick_and_a_tick_that_comes_and_goes_is_one(show):
    page = show(app(VIEWS["hidden"], note="${name === 'Bleu' ? '<svg width=9 height=9></svg>' : ''}"))
    assert page.must("select", selector=".k", value="Bleu")["value"] == page.js("chosen") == ["Bleu"]
    ticks = app(LABELS, several="true").replace("${several ? '<svg", "${chosen.includes(name) ? '<svg")
    page = show(ticks.replace("<p>${chosen.map(name => `<u>${name}</u>`).join('<br>')}", "<p>${chosen.length}"))
    page.act("select", "Couleurs", value="Rouge")
    assert page.js("chosen") == ["Rouge"]


@pytest.mark.parametrize("remove,value", [(False, "Bleu"), (True, "Rouge")])
def test_ticks_that_are_discarded_as_the_list_shuts(show, remove, value):
    page = show(
        app(LABELS, several="true").replace("  draw();\n});", "  if (!open) chosen = ['Rouge'];\n  draw();\n});")
    )
    assert page.fails("select", "Couleurs", value=value, remove=remove)[0] == "value_not_set"


def test_remove_presses_no_icon_in_a_row_that_shows_the_same_word(show):
    table = "<table><tr><td>Bob<td>Vert<td><button onclick='document.title = 1'>🗑</button></table>"
    page = show(app(VIEWS["hidden"].replace("</div></div>`", "</div></div>" + table + "`")))
    assert page.fails("select", selector=".k", value="Vert", remove=True)[0] == "no_such_option"
    assert page.js("document.title") == ""


def test_a_choice_that_becomes_a_chip_beside_its_control(show):
    page = show("""<div><p id=chips><span>Halle, Saale <button>×</button></span></p>
        <button onclick='menu.hidden ^= 1'>Ort wählen</button><ul id=menu hidden style='position: absolute; cursor: pointer'
        onclick='chips.innerHTML += `<span>${event.target.textContent} <button>×</button></span>`; hidden = true'>
        <li>Frankfurt, Oder<li>Ulm</ul></div>""")
    for city in ["Frankfurt, Oder", "Ulm"]:
        assert page.must("select", "Ort wählen", value=city)["value"] == [city] and city in page.js("chips.textContent")
