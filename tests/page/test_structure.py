"""Dialogs, records, lists and grids, as the snapshot marks them."""

import re

import pytest

from harness import done

PAGE = "<h1>Laden</h1><button>Kaufen</button><input aria-label=Suche>"
VEIL = "position: fixed; inset: 0; background: #0008"
PANEL = "<h2>Sicher?</h2><button>Ja</button>"
DIALOGS = {
    "native": f"<dialog id=d>{PANEL}</dialog><script>d.showModal()</script>",
    "in its backdrop": f"<div style='{VEIL}'><div style='margin: 200px; background: #fff'>{PANEL}</div></div>",
    "beside its backdrop": f"<div style='{VEIL}'></div><div style='position: fixed; inset: 30%; background: #fff'>{PANEL}</div>",
    "a drawer": f"<div style='{VEIL}'></div><div style='position: fixed; inset: 0 0 0 75%; background: #fff'>{PANEL}</div>",
}


def bare(text):
    return re.sub(r" \[ref=\w+\]", "", text)


@pytest.mark.parametrize("dialog", DIALOGS.values(), ids=DIALOGS)
def test_a_dialog_comes_first_and_what_it_covers_is_not_offered(show, dialog):
    page = show(PAGE + dialog)
    assert bare(page.text) == 'dialog:\n## Sicher?\nbutton "Ja"\n(the page behind the dialog:)\n# Laden\nKaufen'
    assert page.fails("click", selector="button=Kaufen")[0] == "covered"


def test_what_is_drawn_over_a_dialog_is_offered(show):
    toast = "<div style='position: fixed; top: 0; right: 0; z-index: 9'><button>Rückgängig</button></div>"
    names = [element["name"] for element in show(PAGE + toast + DIALOGS["in its backdrop"]).observe()["elements"]]
    assert names == ["Ja", "Rückgängig"]


@pytest.mark.parametrize(
    "html",
    [
        f"<div style='position: fixed; inset: 0; background: #fff'>{PAGE}</div>",
        f"<div style='position: fixed; inset: 0; background: #eee'></div><div style='position: relative'>{PAGE}</div>",
        f"{PAGE}<div style='position: fixed; inset: 0; pointer-events: none'>Gespeichert</div>",
        f"{PAGE}<div style='position: fixed; inset: 85% 0 0; background: #fff'>Cookies <button>Ok</button></div>",
        f"{PAGE}<div role=dialog aria-modal=true style='position: fixed; inset: 0; pointer-events: none'>Lade</div>",
        f"<div style='position: fixed; inset: 0'>{PAGE}</div><p style='position: fixed; top: 300px; pointer-events: none'>Gelöscht",
    ],
    ids=[
        "an app's frame",
        "a background",
        "a layer for messages",
        "a banner",
        "a shut drawer",
        "a message over a frame",
    ],
)
def test_not_every_fixed_layer_is_a_dialog(show, html):
    page = show(html)
    assert page.text.startswith("# Laden") and page.must("click", "Kaufen")


CARD = """<div class=c style='cursor: pointer' onclick='document.title = "{0}"'><div>AB</div><h3>{0}</h3><div>{1} €</div>
    <div>Auf Lager</div><a href=/p/{1}>Mehr</a><button onclick='event.stopPropagation()'>Merken</button></div>"""


def test_a_record_is_one_line_with_its_text_once(show):
    page = show(
        f"<div>{''.join(CARD.format(name, price) for price, name in enumerate(['Lampe', 'Tisch', 'Sofa', 'Bett']))}</div><p>Ende"
    )
    assert bare(page.text).splitlines() == [
        'list ""',
        '- AB ### clickable "Lampe" 0 € · Auf Lager link "Mehr" url=/p/0 button "Merken"',
        '- AB ### clickable "Tisch" 1 € · Auf Lager link "Mehr" url=/p/1 button "Merken"',
        '- AB ### clickable "Sofa" 2 € · Auf Lager link "Mehr" url=/p/2 button "Merken"',
        '- AB ### clickable "Bett" 3 € · Auf Lager "Mehr" "Merken"',
        "Ende",
    ]
    assert page.observe()["elements"][-2]["url"].endswith("/p/3")
    assert page.must("click", "Sofa")["observation"]["title"] == "Sofa"


@pytest.mark.parametrize("budget", [200, 330, 1000])
def test_the_marks_of_records_count_against_the_budget(show, budget):
    page = show("<ul>" + "".join(f"<li><p>Nr {n}<p>x<ul><li><b>a</b><p>b<li>c</ul>" for n in range(60)) + "</ul>")
    numbers, part = [], {"next_cursor": None}
    while part["next_cursor"] or not numbers:
        part = page.observe(scope="page", max_chars=budget, cursor=part["next_cursor"])
        assert len(part["snapshot"]) <= budget
        numbers += map(int, re.findall(r"Nr (\d+)", part["snapshot"]))
    assert numbers == list(range(60)) and len(page.observe(max_chars=budget)["snapshot"]) <= budget


def test_a_row_or_a_heading_at_a_cursor_is_written_as_anywhere_else(show):
    page = show("".join(f"<h2>Teil {n}</h2><table><tr><td>Nr {n}<td>a<tr><td>b<td>c</table>" for n in range(40)))
    lines, part = [], {"next_cursor": None}
    while part["next_cursor"] or not lines:
        part = page.observe(scope="page", max_chars=200 + len(lines) % 30, cursor=part["next_cursor"])
        lines += part["snapshot"].splitlines()
    whole = page.observe(scope="page")["snapshot"].splitlines()
    assert [line for line in lines if line[0] in "#|-"] == [line for line in whole if line[0] in "#|-"]


def test_a_list_keeps_its_ref_when_its_start_is_out_of_sight(show):
    page = show(f"<ul aria-label=Gäste>{''.join(f'<li>Gast {n}' for n in range(3000))}</ul>")
    ref = page.ref("Gäste")
    page.must("scroll", direction="down", amount=30_000)
    assert "Gast 0\n" not in page.text and page.ref("Gäste") == ref


def test_a_control_that_only_hovering_shows_is_no_evidence(errand, model, site):
    url = site.page("<style>a { display: none } p:hover a { display: inline }</style><p>Auftrag <a href=/x>bezahlt</a>")
    model.play(done(evidence=["bezahlt"]))
    assert not errand.run(url=url)["verified"] and "bezahlt" in model.prompts[0]


def test_a_cursor_gives_each_cards_ref_once(show):
    page = show("".join(CARD.format(f"Ware {number}", number) for number in range(40)))
    names, part = [], {"next_cursor": None}
    while part["next_cursor"] or not names:
        part = page.observe(scope="page", max_chars=230, cursor=part["next_cursor"])
        names += [element["name"] for element in part["elements"] if element["role"] == "clickable"]
    assert names == [f"Ware {number}" for number in range(40)]


def test_a_control_with_only_a_hint_keeps_it_in_every_record(show):
    icon = "<span class={} style='display: inline-block; width: 9px; height: 20px; background: red' onclick=0></span>"
    page = show("<ul>" + "".join(f"<li>Brief {n} {icon.format('bin')} {icon.format('pin')}" for n in range(6)))
    assert page.text.count("bin") == page.text.count("pin") == 6
