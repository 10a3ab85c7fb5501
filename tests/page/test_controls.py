"""Everything that a person can operate has a ref, a name and its state, whatever it is made of."""

import pytest

from harness import Response, ref_in

LOG = "<script>let log = []</script>"
PEOPLE = ["Ada", "Bo", *(f"Gast {number}" for number in range(40))]


def rows(inside):
    return "".join(f"<div class=z><b>{name}</b> {inside.replace('NAME', name)}</div>" for name in PEOPLE)


def listed(page, *fields):
    return [tuple(element.get(field) for field in fields) for element in page.observe()["elements"]]


HOVERS = {
    "opacity": "<style>.a { opacity: 0; transition: .1s } .z:hover .a { opacity: 1 }</style>",
    "visibility": "<style>.a { visibility: hidden } .z:hover .a { visibility: visible }</style>",
    "display": "<style>.a { display: none } .z:hover .a { display: inline } .z:hover u { display: none }</style>",
    "unless": "<style>.z:not(:hover) .a { display: none }</style>",
    "nested": "<style>.a { visibility: hidden; &:is(:where(.z):hover *) { @media (hover: hover) { visibility: visible } } }</style>",
    "script": """<style>.a:not(.on) { display: none }</style><script>addEventListener('DOMContentLoaded', () => document.querySelectorAll('.z')
        .forEach(row => row.onmouseenter = row.onmouseleave = () => row.lastChild.classList.toggle('on')))</script>""",
}


@pytest.mark.parametrize("how", HOVERS.values(), ids=HOVERS)
def test_a_control_that_shows_on_hover_is_hovered_first(show, how):
    button = "<u>heute</u><span class=a><button onclick='log.push(`NAME`)'>Löschen</button></span>"
    page = show(f"{LOG}{how}<style>.z {{ height: 40px }}</style>{rows(button)}")
    text = page.text
    assert "(on hover: " in text and "Löschen" not in page.scrape()["markdown"]
    for name in ["Bo", "Gast 38", "Ada"]:
        page.must("click", ref=ref_in(text, "Löschen", row=f"{name} "))
    assert page.fails("click", selector="button=Löschen")[0] == "ambiguous_selector"
    page.must("click", selector=".z:has-text('Gast 7') >> button=Löschen")
    assert page.js("log") == ["Bo", "Gast 38", "Ada", "Gast 7"]


def test_hover_rules_from_another_site_and_what_no_hover_shows(show, other_site):
    css = ".a { visibility: hidden } .z:hover .a { visibility: visible }"
    other_site["/a.css"] = Response(css, headers={"content-type": "text/css"})
    buttons = "<button class=a onclick='log.push(`NAME`)'>Weg</button><button hidden>Nie</button>"
    page = show(f"{LOG}<link rel=stylesheet href={other_site.url}/a.css>{rows(buttons)}")
    page.must("click", ref=page.refs("Weg")[1])
    assert page.js("log") == ["Bo"] and "Nie" not in page.text


def test_a_link_with_no_address_in_a_clickable_row(show):
    row = "<tr style='cursor: pointer' onclick='log.push(event.target.localName)'><td><a>{0}-17</a><td>{0} Hansen<td>40"
    page = show(f"{LOG}<table width=600>{row.format('Ada')}{row.format('Bo')}</table>")
    page.must("click", "Bo-17"), page.must("click", "Bo Hansen")
    assert page.js("log") == ["a", "td"] and page.text.count("Bo Hansen") == 1


@pytest.mark.parametrize(
    "html",
    [
        "<ul id=x style='cursor: pointer'><li>Día<li>Semana<li>Mes</ul>",
        "<ul id=x><li>Día<li>Semana<li>Mes</ul>",
        "<div id=x style='cursor: pointer'><span>Día</span> <span>Semana</span> <span>Mes</span></div>",
        "<div id=x style='cursor: pointer'><h3>Vista</h3><p data-k=d>Día</p><p data-k=s>Semana</p><p data-k=m>Mes</p></div>",
        "<main><p class=k>Día</p><div><p class=k>Semana</p></div><p class=k>Mes</p></main><script>x = document</script>",
    ],
)
def test_each_child_of_a_delegated_listener_has_its_own_ref(show, html):
    listener = (
        "x.addEventListener('click', event => log.push(event.target.closest('li, span, .k, [data-k]').textContent))"
    )
    page = show(f"{LOG}{html}<script>{listener}</script>")
    [found] = page.must("find", text="Mes")["value"]["matches"]
    page.must("click", ref=found["ref"]), page.must("click", "Día")
    assert page.js("log") == ["Mes", "Día"]


def test_the_lines_of_a_card_are_not_controls(show):
    card = "<div class=c style='cursor: pointer' onclick='log.push(1)'><p>{}</p><p>Roma</p></div>"
    assert listed(show(card.format("Ada") + card.format("Bo")), "name") == [("Ada Roma",), ("Bo Roma",)]


def test_icons_and_symbols_get_names(show):
    picture = "<svg width=12 height=12><path d='M0 0h9v9z'/></svg>"
    page = show(f"""<style>i {{ display: inline-block; width: 12px; height: 12px }}</style>
        <button title=Kalender>📅</button><button class='btn btn-sm btn-outline'><i class='fa fa-trash'></i></button>
        <button class='btn btn-sm'><svg width=12 height=12><use href='/s.svg#stift'/></svg></button>
        <button class=btn data-tip='Link kopieren'>{picture}</button><button class=btn data-do=archive>{picture}</button>
        <button class=btn><span title=Drucken>{picture}</span></button><button class=stern>☆</button>
        <div><span>Ort</span><input></div><table><tr><th>Menge<tr><td><input type=number></table>""")
    names = ["Kalender", "trash", "stift", "Link kopieren", "archive", "Drucken", "☆", "Ort", "", "Menge"]
    assert listed(page, "name") == [(name,) for name in names] and 'hint="stern"' in page.text
    assert page.must("click", selector="button=📅")["target"]["name"] == "Kalender"
    assert page.must("fill", selector="label=Ort", value="Ulm")["value"] == "Ulm" and page.text.count("Ort") == 1


TOGGLES = {
    "switch": """.t { width: 36px; height: 20px; background: #ccc } .t div { width: 20px; height: 20px; background: #fff }
        .t.q div { margin-left: 16px }""",
    "switch by a style sheet": """.t { position: relative; width: 36px; height: 20px; background: #ccc } .t.q::after { transform: translateX(16px) }
        .t::after { content: ''; position: absolute; left: 2px; width: 16px; height: 16px; background: #fff }""",
    "checkbox": ".t { width: 16px; height: 16px; border: 1px solid } .t.q::after { content: '✓' }",
    "checkbox that fills": ".t { width: 16px; height: 16px; border: 1px solid } .t.q { background: #06c }",
}


@pytest.mark.parametrize("kind", TOGGLES)
def test_a_toggle_that_is_only_drawn_shows_its_state_and_can_be_checked(show, kind):
    page = show(f"""<style>.t {{ cursor: pointer }} .r {{ display: flex }} {TOGGLES[kind]}</style><div id=app></div><script>
        const on = {{Post: true, Telefon: false}};
        const draw = () => app.innerHTML = Object.keys(on).map(name =>
          `<div class=r><span>${{name}}</span><div class="t ${{on[name] ? 'q' : ''}}" onclick="on.${{name}} ^= 1; draw()"><div></div></div></div>`).join('');
        draw()</script>""")
    role = kind.split()[0]
    assert listed(page, "role", "name", "states") == [(role, "Post", ["checked"]), (role, "Telefon", ["unchecked"])]
    page.must("check", "Post"), page.must("check", "Telefon"), page.must("check", "Post", checked=False)
    assert page.js("on") == {"Post": 0, "Telefon": 1}


def test_what_is_drawn_unlike_its_kind_says_so(show):
    page = show("""<style>.l, .k { cursor: pointer } .l.gewählt, .x9f { background: #cde } .ungelesen td { font-weight: 700 }
        .odd { background: #eee }</style>
        <div><div class=l>Himmel</div><div class='l gewählt'>Berg</div><div class='l neu'>See</div></div>
        <div><div class=k>Tag</div><div class='k x9f'>Woche</div></div>
        <table><tr class=ungelesen><td>Ada<td>Hallo<tr class=ungelesen><td>Bo<td>Frage<tr><td>Cy<td>Danke</table>
        <table><tr class=odd><td>a<td>1<tr class=even><td>b<td>2<tr class=odd><td>c<td>3<tr class=even><td>d<td>4</table>""")
    marked = [row for row in listed(page, "name", "states", "mark") if row[1]]
    assert marked == [("Berg", ["highlighted"], "gewählt"), ("Woche", ["highlighted"], None)]
    assert "| Ada | Hallo | (bold: ungelesen)\n| Bo | Frage | (bold: ungelesen)\n| Cy | Danke |\n" in page.text
    assert page.text.count("highlighted") == 2


def test_the_hovered_row_and_swatches_have_no_state(show):
    swatches = "".join(f"<b class=s style='background: {color}'></b>" for color in ["red", "green", "blue"])
    page = show(f"""<style>p, b {{ cursor: pointer }} p:hover {{ background: #eee }}
        .s {{ display: inline-block; width: 16px; height: 16px }}</style><div><p class=r>A<p class=r>B</div><div>{swatches}</div>""")
    page.must("hover", "A")
    assert listed(page, "role", "states") == [("clickable", [])] * 5


def test_a_home_made_accordion_says_what_is_open(show):
    part = "<div class=p><div class=h onclick='this.nextSibling.hidden ^= 1'>{}</div><div hidden>Text</div></div>"
    page = show(part.format("Livraison") + part.format("Retour"))
    page.must("click", "Retour")
    assert listed(page, "name", "states") == [("Livraison", ["collapsed"]), ("Retour", ["expanded"])]


@pytest.mark.parametrize(
    "html,controls",
    [
        ("<ul onclick='0'><li><a>Eins</a><li><a>Zwei</a></ul>", [("link", "Eins"), ("link", "Zwei")]),
        (
            "<style>.x:where(:not(:has(.y))) { cursor: pointer } .b:hover { opacity: .9 }</style>"
            "<button class=b>Da</button><button class=b hidden>Nie</button>"
            "<script>onclick = e => e.target.closest('#' + 1) &&\n(name = 'a')</script>",
            [("button", "Da")],
        ),
        (
            "<style>.bar { display: block; height: 3px; margin: 3px; background: #000 }</style>"
            "<div aria-label=Menü style='width: 30px; cursor: pointer'><i class=bar></i><i class=bar></i><i class=bar></i></div>",
            [("clickable", "Menü")],
        ),
        (
            "<div data-slot=card style='cursor: pointer'><p data-slot=head>Ada<p data-slot=body>Rom</div>" * 2,
            [("clickable", "Ada Rom")] * 2,
        ),
        ("<button style='width: 28px; height: 28px; border: 1px solid'>✓</button>", [("button", "✓")]),
        (
            "<div style='position: relative; width: 200px; height: 8px; background: #ccc'><span tabindex=0 title=Griff"
            " style='position: absolute; width: 16px; height: 16px; border: 1px solid; cursor: pointer'></span></div>",
            [("clickable", "Griff")],
        ),
        (
            "<div style='position: relative' onmouseenter=0><div title=Wahl onclick=0 style='width: 90px; border: 1px solid'>"
            "<b style='display: block; width: 38px; height: 38px; margin-left: auto; background: #eee'></b></div>"
            "<ul style='display: none; position: absolute; top: 100%'><li onclick=0>Eins</ul></div>",
            [("clickable", "Wahl")],
        ),
        (
            "<svg aria-label=Plan onclick=0><circle aria-label=A1 r=9 cx=9 cy=9 /><rect aria-label=B1 x=40 width=9 height=9 /></svg>",
            [("clickable", "Plan"), ("clickable", "A1"), ("clickable", "B1")],
        ),
    ],
)
def test_what_only_looks_like_more_controls_or_another_kind(show, html, controls):
    assert [pair for pair in listed(show(html), "role", "name") if pair[0] != "list"] == controls
