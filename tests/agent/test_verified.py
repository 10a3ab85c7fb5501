import copy
import json

import pytest

from harness import Response, act, done, reply
from harness.pages import rows_of

ROWS = [
    {"name": "Lampe Oslo", "price": 24.5, "in_stock": True, "reviews": 120, "added": "2027-03-26"},
    {"name": "Stuhl Riga", "price": 89, "in_stock": True, "reviews": 31, "added": "2026-11-04"},
    {"name": "Tisch Bern", "price": 1200, "in_stock": False, "reviews": 7, "added": "2026-05-17"},
    {"name": "Regal Graz", "price": 59.9, "in_stock": True, "reviews": 64, "added": "2027-01-09"},
]
SCHEMA = rows_of(name="string", price="number", in_stock="boolean", reviews="integer", added="string")
TEXTS = {
    "de": zip(
        ["24,50 €", "89,00 €", "1.200 €", "59,90 €"],
        ["Auf Lager", "Auf Lager", "Ausverkauft", "Auf Lager"],
        ["26. März 2027", "04.11.2026", "17. Mai 2026", "9. Jan. 2027"],
        strict=True,
    ),
    "en-US": zip(
        ["$24.50", "$89.00", "$1,200", "$59.90"],
        ["In stock", "In stock", "Sold out", "In stock"],
        ["March 26, 2027", "11/04/2026", "May 17th, 2026", "Jan 9, 2027"],
        strict=True,
    ),
}
CELLS = {
    lang: [
        [row["name"], price, stock, f"{row['reviews']} ★", day]
        for row, (price, stock, day) in zip(ROWS, texts, strict=True)
    ]
    for lang, texts in TEXTS.items()
}


def table(rows):
    return (
        "<table>"
        + "".join("<tr>" + "".join(f"<{'td' if n else 'th'}>{cell}" for cell in row) for n, row in enumerate(rows))
        + "</table>"
    )


LAYOUTS = {
    "table": lambda rows: table([list("ABCDE"), *rows]),
    "columns": lambda rows: table(zip(["", *"BCDE"], *rows, strict=True)),
    "cards": lambda rows: (
        "<ul>"
        + "".join(f"<li><a href=#>{name}</a>" + "".join(f"<div>{c}</div>" for c in rest) for name, *rest in rows)
        + "</ul>"
    ),
    "headings": lambda rows: "".join(f"<h2>{name}</h2><p>{' · '.join(rest)}</p>" for name, *rest in rows),
}


def changed(*changes):
    rows = copy.deepcopy(ROWS)
    for row, field, value in changes:
        rows[row][field] = value
    return rows


WRONG = {
    "two prices swapped": changed((0, "price", 89), (1, "price", 24.5)),
    "two fields swapped": changed((1, "price", 31), (1, "reviews", 89)),
    "a flipped boolean": changed((2, "in_stock", True)),
    "another flipped boolean": changed((0, "in_stock", False)),
    "a wrong scale": changed((2, "price", 1.2)),
    "day and month swapped": changed((1, "added", "2026-04-11")),
    "a row left out": ROWS[:3],
    "a row twice": [*ROWS, ROWS[1]],
    "no rows": [],
}


def shop(site, layout="table", lang="de"):
    site["/"] = (
        f"<!doctype html><html lang={lang}><meta charset=utf-8><h1>Shop</h1>{LAYOUTS[layout](CELLS[lang])}<footer>© 2027</footer>"
    )
    return site.url


def claim(errand, model, schema=SCHEMA, *, where, **fields):
    model.play(done(**{"evidence": ["Shop"]} | fields))
    return errand.succeed(response_format=schema, max_steps=1, **where)


def reasons(run):
    return {check["name"]: check["reason"] for check in run["checks"] if check["outcome"] in ("failed", "unproven")}


@pytest.mark.parametrize("lang", CELLS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_right_answer_is_verified(errand, model, site, layout, lang):
    where = {"session_id": errand.session(shop(site, layout, lang)).id}
    run = claim(errand, model, where=where, output=ROWS, selection="all")
    assert (reasons(run), run["verified"]) == ({}, True)
    assert [name for name, rows in WRONG.items() if claim(errand, model, where=where, output=rows)["verified"]] == []
    assert claim(errand, model, where=where, output=ROWS[:2], selection="some")["verified"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fields_that_differ_only_in_case_are_told_apart(errand, model, site, layout):
    people = [("Ana Ruiz", "aruiz"), ("Dilek", "dilek"), ("Jon Berg", "jb"), ("Mei Lin", "mlin")]
    site["/"] = "<h1>Shop</h1>" + LAYOUTS[layout]([[*person, "x", "y", "z"] for person in people])
    where, schema = {"session_id": errand.session(site.url).id}, rows_of(name="string", login="string")

    def is_verified(people):
        rows = [{"name": name, "login": login} for name, login in people]
        return claim(errand, model, schema, where=where, output=rows)["verified"]

    assert is_verified(people)
    assert is_verified([(name.lower(), login) for name, login in people])
    assert not is_verified([people[0], ("dilek", "Dilek"), *people[2:]])


def test_a_difference_goes_back_to_the_model_and_each_value_has_its_source(errand, model, site):
    model.play(done(output=WRONG["two prices swapped"]), done(output=ROWS), insists=False)
    run = errand.succeed(url=shop(site), response_format=SCHEMA)
    assert (
        '/1/price is 24.5, but the page has "89,00 €" there' in model.prompts[1]
        and "Regal Graz" in model.prompts[1].split("You gave")[1]
    )
    assert (run["output"], run["verified"]) == (ROWS, True)
    [source] = errand.get(f"/v1/runs/{run['id']}/sources?pointer=/2/price")["items"]
    assert (source["text"], source["step"], source["url"]) == ("1.200 €", 2, f"{site.url}/") and "Tisch Bern" in source[
        "record"
    ]
    assert len(errand.get(f"/v1/runs/{run['id']}/sources")["items"]) == 20


def test_what_stays_wrong_is_named_after_one_more_call(errand, model, site):
    model.play(done("It costs 77,00 €", output=WRONG["a row left out"]), insists=False)
    run = errand.succeed(url=shop(site), response_format=SCHEMA)
    assert len(model.prompts) == 2 and not run["verified"]
    assert "Regal Graz" in reasons(run)["completeness"] and "77,00" in reasons(run)["values"]


def test_wrong_rows_are_not_collected(errand, model, site):
    rows = [act("collect", into="", rows=rows) for rows in [WRONG["two fields swapped"], ROWS]]
    model.play(*rows, done(output=[]))
    run = errand.succeed(url=shop(site), response_format=SCHEMA)
    assert "no row was kept: /1/" in model.prompts[1] and (run["output"], run["verified"]) == (ROWS, True)


@pytest.mark.parametrize(
    "more",
    [
        "<p>58 Verträge</p>",
        "<p>1–4 von 58</p>",
        "<nav><b>1</b> <a href=?s=2>2</a> <a href=?s=3>3</a></nav>",
        "<a rel=next href=?s=2>Weiter</a>",
    ],
)
def test_a_list_that_goes_on_is_not_complete(errand, model, site, more):
    url = site.page("<html lang=de><h1>Shop</h1>" + LAYOUTS["table"](CELLS["de"]) + more)
    assert list(reasons(claim(errand, model, where={"url": url}, output=ROWS))) == ["completeness"]


def test_an_object_is_one_record_and_each_value_is_by_its_label(errand, model, site):
    where, schema = {"session_id": errand.session(shop(site)).id}, {"type": "object"}
    verdicts = [
        claim(errand, model, schema, where=where, output={"name": "Stuhl Riga", "cost": cost})["verified"]
        for cost in [89, 24.5]
    ]
    where = {"url": site.page("<h1>Shop</h1><dl><dt>Net weight<dd>12 kg<dt>Height<dd>80 cm</dl>", "/sizes")}
    for weight, height in [(12, 80), (80, 12)]:
        verdicts.append(
            claim(errand, model, schema, where=where, output={"netWeight": weight, "height": height})["verified"]
        )
    assert verdicts == [True, False, True, False]


def test_a_group_gives_its_name_to_its_own_rows(errand, model, site):
    groups = {"Nord": [("Kiel", 24), ("Husum", 31)], "Süd": [("Ulm", 12), ("Passau", 58)]}
    body = "".join(
        f"<tr><th colspan=2>{group}" + "".join(f"<tr><td>{city}<td>{n}" for city, n in rows)
        for group, rows in groups.items()
    )
    where = {"url": site.page(f"<h1>Shop</h1><table><thead><tr><th>Ort<th>Zahl</thead>{body}</table>")}
    rows = [{"city": city, "n": n, "group": group} for group, rows in groups.items() for city, n in rows]
    schema = rows_of(city="string", n="integer", group="string")
    assert reasons(claim(errand, model, schema, where=where, output=rows)) == {}
    rows[2]["group"] = "Nord"
    assert claim(errand, model, schema, where=where, output=rows)["unverified"] == ["/2/group"]


@pytest.mark.parametrize("saves", [True, False])
def test_an_edit_counts_once_it_is_sent_and_by_what_came_of_it(errand, model, site, saves):
    site["/save"] = "ok"
    url = site.page(
        """<h1>Profil</h1><form onsubmit="fetch('/save', {method: 'POST'}); return false"><label>Stadt <input></label><button>OK</button></form>"""
    )
    edit = reply(act("fill", "Stadt", value="Ulm"), *[act("click", "OK")] * saves)
    model.play(
        edit,
        done(evidence=["Profil"]),
        done(evidence=[f"sent POST {site.url}/save" if saves else "Profil"]),
        insists=False,
    )
    run = errand.succeed(url=url)
    assert ("there before the last change" if saves else '"Stadt" was edited, and nothing has sent') in model.prompts[2]
    assert run["verified"] == saves


def test_a_download_and_a_state_are_evidence_and_none_is_asked_for_once(errand, model, site):
    site["/file"] = Response(b"1", headers={"content-disposition": "attachment; filename=mai.csv"})
    url = site.page("<a href=/file>Bericht</a><input type=checkbox role=switch aria-label=Dunkel>")
    for script in [act("click", "Bericht"), done()], [act("check", "Dunkel"), done(evidence=['"Dunkel" (checked)'])]:
        model.play(*script, insists=False)
        assert errand.succeed(url=url)["verified"] and len(model.prompts) == 2
    model.play(done(), insists=False)
    assert list(reasons(errand.succeed(url=url))) == ["evidence"] and len(model.prompts) == 2


def test_a_scrape_and_a_function_have_the_same_checks(errand, model, site):
    for rows, unverified in [(ROWS, []), (WRONG["two prices swapped"], ["/0/price", "/1/price"])]:
        model.play({"output": rows})
        scraped = errand.post("/v1/scrape", url=shop(site), response_format=SCHEMA)
        assert (scraped["verified"], scraped["unverified"]) == (not unverified, unverified)
    recorded = claim(errand, model, where={"url": site.url}, output=ROWS[:2], selection="some")
    function = errand.post("/v1/functions", run_id=recorded["id"], name="shop")
    assert function["program"]["extraction"] == "model"
    model.play({"output": rows})
    called = errand.wait(errand.post(f"/v1/functions/{function['id']}/runs"))
    assert called["unverified"] == ["/0/price", "/1/price"], called


def test_a_long_list_is_checked_whole(errand, model, site):
    rows = [{"name": f"Teil {n:x}q", "count": n % 7} for n in range(3000)]
    url = site.page("<h1>Shop</h1>" + table([["A", "B"], *[row.values() for row in rows]]))
    rows[2900]["count"] += 1
    run = claim(errand, model, rows_of(name="string", count="integer"), where={"url": url}, output=rows)
    assert (run["unverified"], list(reasons(run))) == (["/2900/count"], ["values"]), json.dumps(run["checks"])


def test_an_icon_that_is_all_of_a_cell_is_a_value(errand, model, site):
    icon = '<svg class="icon icon-{}" width=12 height=12><circle r=6 /></svg>'.format
    states = {"Ada": True, "Bo": False, "Cy": True, "Di": False}
    url = site.page(
        "<h1>Shop</h1>"
        + table([["Wer", "Aktiv"], *[[name, icon("check" if on else "cross")] for name, on in states.items()]])
    )
    rows, schema = [{"name": name, "on": on} for name, on in states.items()], rows_of(name="string", on="boolean")
    assert claim(errand, model, schema, where={"url": url}, output=rows)["verified"] and "cross" in model.prompts[0]
    rows[1]["on"] = True
    assert not claim(errand, model, schema, where={"url": url}, output=rows)["verified"]


def test_a_field_is_tied_to_its_label_on_the_page(errand, model, site):
    """No comparing of rows shows two fields that are swapped in each of them."""
    rows, schema = (
        [["Kiel", 4, 17], ["Ulm", 9, 23], ["Hof", 2, 31]],
        rows_of(town="string", low="integer", high="integer"),
    )
    right = [{"town": town, "low": low, "high": high} for town, low, high in rows]
    crossed = [row | {"low": row["high"], "high": row["low"]} for row in right]
    labels = [{"field": "low", "label": "Tief"}, {"field": "high", "label": "Hoch"}]
    for head, declared in [(["Town", "Low", "High"], None), (["Ort", "Tief", "Hoch"], labels)]:
        where = {"url": site.page("<h1>Shop</h1>" + table([head, *rows]))}
        assert claim(errand, model, schema, where=where, output=right, labels=declared)["verified"]
        run = claim(errand, model, schema, where=where, output=crossed, labels=declared)
        assert f'/low has the values under "{head[2]}"' in reasons(run)["values"] and "/2/high" in run["unverified"]
    where = {"url": site.page("<h1>Shop</h1><dl><dt>Tief<dd>frostig<dt>Hoch<dd>mild</dl>")}
    for output, is_right in [({"low": "frostig", "high": "mild"}, True), ({"low": "mild", "high": "frostig"}, False)]:
        assert (
            claim(errand, model, {"type": "object"}, where=where, output=output, labels=labels)["verified"] == is_right
        )


def rows_named(*rows):
    return [dict(zip(["name", "sum"], row, strict=True)) for row in rows]


BILL = rows_named(["Satz", 850], ["Druck", 180], ["Porto", 25])
BILL_CELLS = [[row["name"], f"{row['sum']},00"] for row in BILL]
TEAMS = [{"team": "Nord", "members": ["Ann", "Bo"]}, {"team": "Süd", "members": ["Cy", "Di", "Ed"]}]
# Each is a page, its right answer, and a wrong one.
ORDINARY_PAGES = {
    "tiles": ("<div><div><p>14<p>Open</div><div><p>7<p>Late</div></div>", {"open": 14, "late": 7}, {"open": 7}),
    "a total": (table([["A", "B"], *BILL_CELLS, ["Summe", "1.055,00"]]), BILL, BILL[:2]),
    "a total as an item": (
        table([["A", "B"], *BILL_CELLS, ["Summe", "1.055,00"]]),
        BILL,
        BILL + rows_named(["Summe", 1055]),
    ),
    "a bill's closing rows": (
        table([["A", "B"], *BILL_CELLS, ["Netto", "1.055,00"], ["Steuer", "200,45"], ["Brutto", "1.255,45"]]),
        BILL,
        BILL + rows_named(["Netto", 1055], ["Steuer", 200.45], ["Brutto", 1255.45]),
    ),
    "a cell over rows": (
        "<table><tr><th>A<th>B<tr><td rowspan=2>Nord<td>Ann<tr><td>Bo<tr><td rowspan=2>Süd<td>Cy<tr><td>Di</table>",
        rows_named(["Nord", "Ann"], ["Nord", "Bo"], ["Süd", "Cy"], ["Süd", "Di"]),
        rows_named(["Nord", "Ann"], ["Süd", "Cy"]),
    ),
    "a footer": (
        table([["A", "B"], *BILL_CELLS]).replace("</table>", "<tfoot><tr><td>Mittel<td>351,67</table>"),
        BILL,
        BILL + rows_named(["Mittel", 351.67]),
    ),
    "a header of divs": (
        "".join(f"<div><div>{one}</div><div>{other}</div></div>" for one, other in [["A", "B"], *BILL_CELLS]),
        BILL,
        BILL[1:],
    ),
    "two columns that say the same": (
        table([["A", "B"], ["GET", "GET"], ["PUT", "PUT"], ["HEAD", "HEAD"]]),
        rows_named(["GET", "GET"], ["PUT", "PUT"], ["HEAD", "HEAD"]),
        rows_named(["GET", "GET"], ["PUT", "HEAD"], ["HEAD", "PUT"]),
    ),
    "a sign behind": ("<p>Sum: 120,00-</p><dl><dt>Rest<dd>80,00-</dl>", {"rest": -80}, {"rest": 80}),
    "a longer code": ("<p>Nr.: KT-200-B", {"code": "KT-200-B"}, {"code": "KT-200"}),
    "a value left out": ("<dl><dt>Fax<dd>—<dt>Sum<dd>12,50</dl>", {"fax": None, "sum": 12.5}, {"sum": None}),
    "a blank": ("<dl><dt>Fax<dd>—<dt>Phone<dd>55 22</dl>", {"phone": "55 22"}, {"fax": "55 22"}),
    "sections": (
        "<h2>From</h2><p>City: Ulm<h2>To</h2><p>City: Hof",
        {"from": {"city": "Ulm"}, "to": {"city": "Hof"}},
        {"from": {"city": "Hof"}, "to": {"city": "Ulm"}},
    ),
    "inner lists": (
        "<ul><li>Nord<ul><li>Ann<li>Bo</ul><li>Süd<ul><li>Cy<li>Di<li>Ed</ul></ul>",
        TEAMS,
        [TEAMS[0], TEAMS[1] | {"members": ["Cy", "Di"]}],
    ),
}


@pytest.mark.parametrize("page,right,wrong", ORDINARY_PAGES.values(), ids=ORDINARY_PAGES)
def test_ordinary_pages(errand, model, site, page, right, wrong):
    where = {"session_id": errand.session(site.page(f"<html lang=de><h1>Shop</h1>{page}")).id}
    schema = {"type": "array" if isinstance(right, list) else "object"}
    assert reasons(claim(errand, model, schema, where=where, output=right)) == {}
    assert not claim(errand, model, schema, where=where, output=wrong)["verified"]


def test_saving_one_form_does_not_send_another(errand, model, site):
    site["/save"] = "Gespeichert"
    forms = (
        f"<form method=post action=/save><input aria-label={name}><button>{name}!</button></form>" for name in "AB"
    )
    model.play(
        reply(act("fill", "A", value="x"), act("fill", "B", value="y"), act("click", "B!")),
        done(evidence=["Gespeichert"]),
    )
    assert '"A" was edited' in reasons(errand.succeed(url=site.page("".join(forms))))["effect"]
