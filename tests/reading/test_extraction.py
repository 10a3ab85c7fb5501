import re

import pytest

from harness import Model, Response
from harness.pages import list_of

NUMBERS = {
    "type": "object",
    "required": ["rows"],
    "properties": {"rows": {"type": "array", "items": {"type": "integer"}}},
}
ORDERS = list_of("rows", number="integer", due="string", total="number")
ORDERS["properties"]["rows"]["items"]["properties"]["due"]["format"] = "date"
ROW = "({cells}) => ({number: +cells.Nr, due: cells.Fällig.split('.').reverse().join('-'), total: +cells.Betrag.replace('.', '').replace(',', '.')})"
WANTED = [{"number": n, "due": f"2025-03-{n % 28 + 1:02}", "total": 1000.5 + n} for n in range(1, 501)]


def orders(site, headers="<th>Nr<th>Fällig<th>Betrag", spoiled=0):
    rows = "".join(
        f"<tr><td>{n}<td>{'offen' if n == spoiled else f'{n % 28 + 1:02}.03.2025'}<td>1.{n:03},50"
        for n in range(1, 501)
    )
    return site.page(f"<html lang=de><h1>Aufträge</h1><table><tr>{headers}{rows}</table>")


def test_a_long_list_is_read_by_code_from_a_sample(errand, site, model):
    model.play({"row": ROW})
    scraped = errand.post("/v1/scrape", url=orders(site), response_format=ORDERS)
    assert scraped["output"]["rows"] == WANTED and scraped["verified"]
    assert scraped["usage"]["model_calls"] == 1 and len(model.prompts[0]) < 8000


def test_wrong_code_is_told_the_difference(errand, site, model):
    model.play({"row": ROW.replace("+cells.Betrag", "1 + +cells.Betrag")}, {"row": ROW})
    assert errand.post("/v1/scrape", url=orders(site), response_format=ORDERS)["output"]["rows"] == WANTED
    assert "/total" in model.prompts[1]


def test_a_bad_row_is_reported_and_the_others_stay(errand, site, model):
    model.play({"row": ROW})
    scraped = errand.post("/v1/scrape", url=orders(site, spoiled=400), response_format=ORDERS)
    assert scraped["output"]["rows"] == WANTED[:399] + WANTED[400:] and not scraped["verified"]
    assert (
        len(scraped["missing"]) == 1 and "record 400" in scraped["missing"][0] and scraped["usage"]["model_calls"] == 2
    )


def test_the_first_ten_are_ten(errand, site, model):
    model.play({"row": f"(record, index) => index < 10 ? ({ROW})(record) : null"})
    scraped = errand.post("/v1/scrape", url=orders(site), response_format=ORDERS, instructions="The first 10 orders")
    assert scraped["output"]["rows"] == WANTED[:10]


def test_headers_that_fit_the_schema_need_no_model(errand, site):
    scraped = errand.post("/v1/scrape", url=orders(site, "<th>Number<th>Due<th>Total"), response_format=ORDERS)
    assert scraped["output"]["rows"] == WANTED and scraped["verified"] and scraped["usage"]["model_calls"] == 0


PRICES = list_of("rows", name="string", price="number")
BILL = "<table><tr><th>Name<th>Price<tr><td>Satz<td>850<tr><td>Druck<td>180<tr><td>Porto<td>25"
ITEMS = [{"name": "Satz", "price": 850}, {"name": "Druck", "price": 180}, {"name": "Porto", "price": 25}]


@pytest.mark.parametrize("footer", ["<td>Im Mittel<td>351.67", "<th>Name<th>Price"])
def test_a_tables_footer_is_no_item(errand, site, footer):
    scraped = errand.post("/v1/scrape", url=site.page(f"{BILL}<tfoot><tr>{footer}</table>"), response_format=PRICES)
    assert scraped["output"]["rows"] == ITEMS and scraped["verified"] and scraped["usage"]["model_calls"] == 0


HEAD = "<table><tr><th>Name<th>Price"


@pytest.mark.parametrize(
    "html,rows",
    [
        (f"{HEAD}<tr><td rowspan=3>Satz<td>8<tr><td>9<tbody><tr><td>Porto<td>2", "Satz 8, Satz 9, Porto 2"),
        (f"{HEAD}<tr><td>Satz<td rowspan=0>8<tr><td>Druck<tr><td>Porto", "Satz 8, Druck 8, Porto 8"),
        (f"{HEAD}<tr><td>Satz<td>8<tr><th>Name<th>Price<tr><td>Porto<td>2", "Satz 8, Porto 2"),
        (
            f"{HEAD}<tr><td>A<td>8</table><table><tr><th>NAME<th>Ort<th>PRICE<tr><td>B<td>Ulm<td>2<tr><td>C<td>Hof<td>3",
            "A 8, B 2, C 3",
        ),
        (
            f"{HEAD}<tr><td>Neu<td>8</table>"
            + "".join(
                f"<details name=a><summary>Mehr</summary>{HEAD}<tr><td>{name}<td>2</table></details>" for name in "XY"
            ),
            "Neu 8, X 2, Y 2",
        ),
        (f"{HEAD}<tr><td>S<td>100<tr><td>M<td>200<tr><td>L<td>300", "S 100, M 200, L 300"),
    ],
    ids=["a cell over rows", "over all rows", "a header again", "two tables", "closed sections", "steps are no sum"],
)
def test_every_row_of_an_irregular_table_is_read(errand, site, html, rows):
    scraped = errand.post("/v1/scrape", url=site.page(html), response_format=PRICES)
    assert ", ".join("{name} {price}".format(**row) for row in scraped["output"]["rows"]) == rows
    assert scraped["verified"] and scraped["usage"]["model_calls"] == 0


@pytest.mark.parametrize("item,calls", [("<li><a href=/{0}>Seite {0}</a>", 0), ("<li><h3>Ware {0}</h3><p>{0}9 €", 1)])
def test_a_small_table_is_taken_beside_a_menu_but_not_beside_a_list_of_things(errand, site, model, item, calls):
    model.play({"row": "({texts: [name, price]}) => ({name, price: parseInt(price)})"})
    url = site.page(f"<ul>{''.join(map(item.format, range(100, 160)))}</ul>{BILL}</table>")
    scraped = errand.post("/v1/scrape", url=url, response_format=PRICES)
    assert (scraped["usage"]["model_calls"], len(scraped["output"]["rows"])) == (calls, 60 if calls else 3)


def test_a_page_in_use_keeps_its_closed_sections_and_they_are_named(show):
    page = show(f"{BILL}</table><details><summary>Mehr</summary>{HEAD}<tr><td>Alt<td>1</table></details>")
    scraped = page.scrape(response_format=PRICES)
    assert "closed section" in scraped["missing"][0] and not scraped["verified"] and "Alt" not in page.text


@pytest.mark.parametrize("cell", ["<td>- $30.00", "<td>$30-", "<td>99¢", "<td>&lt;$5", "<td>$9007199254740993", ""])
def test_a_cell_that_is_not_plainly_a_number_is_left_to_the_model(errand, site, model, cell):
    model.play({"output": {"rows": []}})
    url = site.page(f"{HEAD}<tr><td>Satz<td>$8.50<tr><td>Druck{cell}<tr><td>Porto<td>$2.00")
    assert errand.post("/v1/scrape", url=url, response_format=PRICES)["usage"]["model_calls"] > 0


def test_a_row_that_may_be_a_total_is_left_to_the_model_or_not_verified(errand, launch, site, model):
    request = {"url": site.page(f"{BILL}<tr><td>Zusammen<td>1055</table>"), "response_format": PRICES}
    model.play({"output": {"rows": ITEMS}})
    scraped = errand.post("/v1/scrape", **request)
    assert scraped["output"]["rows"] == ITEMS and scraped["verified"]
    alone = launch(ERRAND_MODEL="")
    scraped = alone.post("/v1/scrape", **request)
    assert len(scraped["output"]["rows"]) == 4 and not scraped["verified"] and scraped["unverified"] == ["/rows/3"]
    _, _, detail = alone.refused("POST", "/v1/scrape", request | {"url": site.page(f"{BILL}<tr><td>Rest<td>offen")})
    assert 'row 4 has "offen" under "Price"' in detail and "no model is configured" in detail


@pytest.mark.parametrize(
    "start,record",
    [
        ("<table><tr><th>Name<th>Price", "<tr><td>{name}<td>{price}"),
        ("<ul>", "<li><h3>{name}</h3><p>{price}</p>\n</li>\n"),
        ("<main>", "<div class=card><p>{name}</p><p>{price}</p></div>"),
    ],
    ids=["table", "list", "cards"],
)
def test_a_page_that_is_read_in_portions_gives_each_record_whole(errand, site, model, start, record):
    rows = [{"name": f"Ware {n} " + "größer" * (30 + n % 17), "price": n * 7} for n in range(2000)]
    model.play({"row": "({texts: [name, price]}) => ({name, price: +price})"})
    url = site.page(start + "".join(record.format(**row) for row in rows))
    scraped = errand.post("/v1/scrape", url=url, response_format=PRICES)
    assert scraped["output"]["rows"] == rows and scraped["verified"]
    assert scraped["usage"]["model_calls"] == (0 if "table" in start else 1)


def test_each_piece_has_its_heading_and_header_and_no_row_is_dropped(errand, site, model):
    def extract(prompt):
        rows = [int(row) for row in re.findall(r"^\| (\d+) \|", prompt, re.M)]
        has_context = "## Depot" in prompt and "| Id | Name |" in prompt
        return (
            Model.completion('{"output": {"rows": [1, 2', "length")
            if len(rows) > 250
            else {"output": {"rows": rows * has_context}}
        )

    model.play(extract)
    rows = "".join(f"<tr><td>{n}<td>A product with a long name" for n in range(1500))
    scraped = errand.post(
        "/v1/scrape", url=site.page(f"<h2>Depot</h2><table><tr><th>Id<th>Name{rows}</table>"), response_format=NUMBERS
    )
    assert scraped["output"] == {"rows": list(range(1500))} and scraped["unverified"] == []


def test_no_card_is_cut_in_half(errand, site, model):
    model.play(
        lambda prompt: {"output": {"rows": [int(n) for n in re.findall(r"Lamp (\d+)\s+[\w ]+\s+Code \1\b", prompt)]}}
    )
    cards = "".join(f"<div class=card><p>Lamp {n}<p>{'bright and warm ' * 9}<p>Code {n}</div>" for n in range(200))
    assert errand.post("/v1/scrape", url=site.page(cards), response_format=NUMBERS)["output"] == {
        "rows": list(range(200))
    }


def test_extraction_is_validated_and_checked(show, errand, model):
    page = show("<p>Row 7</p>")
    model.play({"output": {"rows": ["seven"]}}, {"output": {"rows": [7, 8]}})
    assert page.scrape(response_format=NUMBERS)["unverified"] == ["/rows/1"] and "/rows/0" in model.prompts[1]
    model.play({"output": {}})
    assert errand.refused("POST", f"{page.path}/scrape", {"response_format": NUMBERS})[1] == "invalid_output"


@pytest.mark.parametrize("schema", [{"price": "boolean"}, {"_def": {"typeName": "ZodObject"}}])
def test_a_schema_that_checks_nothing_is_refused(errand, site, schema):
    assert "checks nothing" in errand.refused("POST", "/v1/scrape", {"url": site.url, "response_format": schema})[2]


def test_a_local_time_and_an_address_with_accents_are_valid(show, model):
    output = {"at": "2024-04-03T10:30:00", "link": "https://example.test/größe"}
    model.play({"output": output})
    fields = {"at": {"type": "string", "format": "date-time"}, "link": {"type": "string", "format": "uri"}}
    assert (
        show(f"<p>{output['at']}<p>{output['link']}").scrape(response_format={"type": "object", "properties": fields})[
            "output"
        ]
        == output
    )


def test_a_single_value_is_chosen_among_all_the_pieces(errand, model, site):
    def extract(prompt):
        found = re.findall(r"Item(\d+) costs (\d+)", prompt) or re.findall(r'"Item(\d+)","price":(\d+)', prompt)
        number, price = min(found, key=lambda item: int(item[1]))
        names = [f"Item{item}" for item in re.findall(r"Item(\d+) costs", prompt)]
        return {"output": {"cheapest": {"name": f"Item{number}", "price": int(price)}, "names": names}}

    model.play(extract)
    url = site.page("".join(f"<p>Item{number} costs {abs(number - 900) + 5}" for number in range(1500)))
    output = errand.post("/v1/scrape", url=url, instructions="The cheapest, and all names")["output"]
    assert output["cheapest"] == {"name": "Item900", "price": 5} and len(output["names"]) == 1500


def test_a_number_with_a_word_beside_it_is_left_to_the_model(errand, site, model):
    model.play({"output": {"rows": [{"name": "Acme", "revenue": 3_000_000}, {"name": "Bolt", "revenue": 900}]}})
    url = site.page("<table><tr><th>Name<th>Revenue<tr><td>Acme<td>3 Mio.<tr><td>Bolt<td>900</table>")
    scraped = errand.post("/v1/scrape", url=url, response_format=list_of("rows", name="string", revenue="number"))
    assert scraped["output"]["rows"][0]["revenue"] == 3_000_000 and scraped["usage"]["model_calls"] > 0


def test_a_csv_is_read_with_the_separator_and_charset_that_it_declares(errand, site):
    text = "sep=;\nName, first;Größe\nLee, Ann;M\n;\n  \n-;-\n".encode("cp1252")
    site["/a.csv"] = Response(text, headers={"content-type": "text/csv; charset=windows-1252; header=present"})
    schema = list_of("rows", name_first="string", größe="string")
    rows = errand.post("/v1/scrape", url=f"{site.url}/a.csv", response_format=schema)["output"]["rows"]
    assert rows == [{"name_first": "Lee, Ann", "größe": "M"}, {"name_first": "-", "größe": "-"}]
