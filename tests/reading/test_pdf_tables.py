"""A PDF's table has each text in its own cell, or its page is named."""

import random

import pytest

from harness import act, done
from harness.documents import pdf_of
from harness.pages import list_of

WORDS = ["Miete", "Strom", "für", "März", "naar", "rekening", "frais", "de", "port", "Lager", "Nord", "und", "Karte"]
STATEMENT = list_of("rows", tag="string", text="string", soll="string", haben="string")
LOOKS = {
    "a grid": "td,th{border:1px solid;padding:0 5px}",
    "rules": "td,th{border-bottom:1px solid;padding:3px 8px}",
    "stripes": "td,th{padding:4px 8px}tr:nth-child(even){background:#eee}",
    "only space": "td,th{padding:4px 8px;vertical-align:top}",
}


def entries(count, seed):
    dice = random.Random(seed)

    def entry(number):
        sums = dice.sample([f"{dice.randint(100, 99999) / 100:.2f}", ""], 2)
        return [f"{number % 28 + 1:02}.03.2026", " ".join(dice.choices(WORDS, k=dice.randint(1, 22))), *sums]

    return [entry(number) for number in range(count)]


@pytest.fixture
def printed(show, errand):
    def printed(css, html, **options):
        page = show(f"<meta charset=utf-8><style>table{{border-collapse:collapse;width:100%}}{css}</style>{html}")
        file = errand.ok("POST", f"{page.path}/files", files={"file": ("a.pdf", errand.get(f"{page.path}/pdf"))})
        return page.scrape(file_id=file["id"], **options)

    return printed


@pytest.fixture
def drawn(show, errand):
    def drawn(content, **options):
        page = show("")
        file = errand.ok("POST", f"{page.path}/files", files={"file": ("a.pdf", pdf_of(content))})
        return page.scrape(file_id=file["id"], **options)

    return drawn


def texts(*lines, step=12):
    """Each line has the texts of three columns."""
    places = (
        (50 + 150 * at, 700 - step * down, text) for down, line in enumerate(lines) for at, text in enumerate(line)
    )
    return b"".join(b"BT/F 10 Tf %d %d Td(%s)Tj ET " % (x, y, text.encode()) for x, y, text in places if text)


def rows_in(scraped):
    return [[" ".join(text.split()) for text in row.values()] for row in scraped["output"]["rows"]]


@pytest.mark.parametrize("look", LOOKS)
def test_cells_that_wrap_stay_in_their_rows_over_several_pages(printed, look):
    rows = entries(45, look)
    body = "".join("<tr><td>{}<td>{}<td align=right>{}<td align=right>{}".format(*row) for row in rows)
    table = f"<table><tr><th>Tag<th width=50%>Text<th>Soll<th>Haben{body}</table>"
    scraped = printed(LOOKS[look], f"<h1>Auszug</h1>{table}<p>Bitte prüfen Sie ihn.", response_format=STATEMENT)
    assert rows_in(scraped) == rows and scraped["verified"] and scraped["usage"]["model_calls"] == 0
    assert scraped["markdown"].startswith("# Auszug\n") and scraped["markdown"].endswith("Bitte prüfen Sie ihn.")


def test_a_cell_over_several_rows_or_columns_belongs_to_each(printed):
    head = "<tr><th rowspan=2>Lager<th colspan=2>Bestand<tr><th>alt<th>neu"
    body = "<tr><td rowspan=2>Nord<td>12<td>14<tr><td>7<td>9<tr><td>Süd<td><td>30"
    assert printed(LOOKS["a grid"], f"<table>{head}{body}</table>")["markdown"].splitlines() == [
        "| Lager | Bestand / alt | Bestand / neu |",
        "| --- | --- | --- |",
        "| Nord | 12 | 14 |",
        "| Nord | 7 | 9 |",
        "| Süd |  | 30 |",
    ]


GOODS = list_of("rows", ware="string", zahl="string", preis="string")
HEADER, SALT, OIL = ["Ware", "Zahl", "Preis"], ["Salz", "3", "1.50"], ["Oel", "12", "8.00"]


def test_a_line_with_no_gap_above_it_is_the_rest_of_a_cell_that_was_full(drawn):
    lines = [HEADER, ["Schwarzer Pfeffer, ganz, aus", "2", "4.20"], ["Kerala"], SALT, OIL]
    scraped = drawn(texts(*lines), response_format=GOODS)
    assert rows_in(scraped) == [["Schwarzer Pfeffer, ganz, aus Kerala", "2", "4.20"], SALT, OIL] and scraped["verified"]


def test_a_line_that_may_belong_to_either_row_is_not_verified(drawn, errand, model):
    content = texts(HEADER, ["Schwarzer Pfeffer, ganz", "2", "4.20"], SALT, ["fein"], OIL)
    scraped = drawn(content, response_format=GOODS)
    assert scraped["missing"][0].endswith("on page 1") and not scraped["verified"]
    session = errand.session()
    file = errand.ok("POST", f"{session.path}/files", files={"file": ("a.pdf", pdf_of(content))})
    model.play(act("read", file_id=file["id"]), done(output=scraped["output"], evidence=["Salz"]))
    run = errand.succeed(session_id=session.id, response_format=GOODS)
    assert not run["verified"] and "on page 1" in run["checks"][0]["reason"] and "on page 1" in model.prompts[1]


def test_columns_that_are_made_by_spaces_or_by_letter_spacing_are_kept(drawn):
    padded = b"BT/F 10 Tf 50 676 Td(Salz" + b" " * 47 + b"3)Tj ET BT/F 10 Tf 350 676 Td(1.50)Tj ET "
    spaced = b"BT/F 10 Tf 50 664 Td(Oel)Tj 150 0 Td 136 Tw(12 8.00)Tj ET"
    scraped = drawn(texts(HEADER, ["Mehl", "5", "0.90"]) + padded + spaced, response_format=GOODS)
    assert rows_in(scraped) == [["Mehl", "5", "0.90"], SALT, OIL] and scraped["verified"]


def test_a_number_that_nearly_touches_the_next_cell_stays_in_its_own(drawn):
    rows = [["Mehl", "5", "lose"], ["Salz", "3", "fein"], ["Reis", "7", "rund"]]
    numbers = b"".join(
        b"BT/F 10 Tf 342 %d Td(%s)Tj ET " % (688 - 12 * at, row[1].encode()) for at, row in enumerate(rows)
    )
    scraped = drawn(texts(HEADER, *([name, "", note] for name, _, note in rows)) + numbers, response_format=GOODS)
    assert rows_in(scraped) == rows and scraped["verified"]


def test_a_heading_among_the_rows_is_no_row_and_a_cells_second_paragraph_is_none(printed):
    def group(name, *rows):
        return f"<tr><th>{name}" + "".join("<tr><td>{}<td>{}<td>{}".format(*row) for row in rows)

    body = group("Gewürze", ["1", "Salz<p>fein", "1.50"], ["2", "Zimt", "2.00"]) + group("Fette", ["3", "Öl", "8.00"])
    css = "td,th{padding:4px;text-align:left;vertical-align:top}p{margin:8px 0 0}"
    scraped = printed(css, f"<table><tr><th>Zahl<th>Ware<th>Preis{body}</table>", response_format=GOODS)
    assert rows_in(scraped) == [["Salz fein", "1", "1.50"], ["Zimt", "2", "2.00"], ["Öl", "3", "8.00"]]
    assert scraped["verified"] and "### Fette\n" in scraped["markdown"]


def test_each_clause_keeps_its_number(printed):
    dice = random.Random(2)
    clauses = [
        (f"{at // 4 + 1}.{at % 4 + 1}", " ".join(dice.choices(WORDS, k=dice.randint(8, 50)))) for at in range(16)
    ]
    html = "".join("<p style=display:flex><span style='flex:0 0 48px'>{}</span>{}".format(*one) for one in clauses)
    scraped = printed("", html)
    assert scraped["markdown"].split() == " ".join(map(" ".join, clauses)).split() and scraped["missing"] == []


def test_a_list_and_two_columns_of_prose_are_no_tables(printed):
    prose = " ".join(random.Random(1).choices(WORDS, k=300))
    steps = "".join(f"<li>{word} {number}0" for number, word in enumerate(WORDS, 1))
    scraped = printed("", f"<div style='columns:2;text-align:justify'>{prose}</div><ol>{steps}</ol>")
    assert "|" not in scraped["markdown"] and scraped["missing"] == []


def test_the_text_on_a_picture_is_read_and_its_page_is_named(printed):
    paint = "<script>document.querySelector('canvas').getContext('2d').fillRect(0, 0, 1400, 90)</script>"
    scraped = printed("canvas{width:100%}", f"<p>Rechnung 4711</p><canvas width=1400 height=1600></canvas>{paint}")
    assert "Rechnung 4711" in scraped["markdown"] and "page 1" in scraped["missing"][0]
