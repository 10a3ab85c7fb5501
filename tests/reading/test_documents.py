import re

import pytest

from harness import Response
from harness.documents import docx_of, pdf_of, xlsx_of
from harness.pages import list_of


@pytest.fixture
def read(errand, site):
    def read(body, kind="application/pdf", name="file", **options):
        site[f"/{name}"] = Response(body, headers={"content-type": kind})
        return errand.post("/v1/scrape", url=f"{site.url}/{name}", **options)

    return read


def cells(markdown):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines() if line.startswith("|")]


def test_a_pdf_keeps_its_empty_cells_and_its_direction(show, errand, read):
    rows = (
        "<tr><td>Rent<td>800.00<td><tr><td>Salary<td><td>2,400.00<tr><td>Power<td>61.20<td><tr><td>Refund<td><td>9.90"
    )
    style = (
        "<style>table{border-collapse:collapse;width:90%}td,th{border:1px solid;padding:6px;text-align:left}</style>"
    )
    page = show(
        f"{style}<p>Quarterly figures rose</p><table><tr><th>Item<th>Debit<th>Credit{rows}</table><p dir=rtl>שלום עולם</p>"
    )
    scraped = read(errand.get(page.path + "/pdf"))
    assert "Quarterly figures rose" in scraped["markdown"] and "שלום עולם" in scraped["markdown"]
    assert ["Rent", "800.00", ""] in cells(scraped["markdown"]) and ["Salary", "", "2,400.00"] in cells(
        scraped["markdown"]
    )
    assert scraped["missing"] == []


def test_a_pdf_gives_its_filled_fields_and_names_a_scanned_page(read):
    field = b"<</Type/Annot/Subtype/Widget/FT/Tx/T(Surname)/V(Okafor)/Rect[150 690 300 710]/P 3 0 R>>"
    form = pdf_of(
        b"BT/F 12 Tf 50 700 Td(Application for a permit)Tj ET",
        b"",
        b"/AcroForm<</Fields[6 0 R]>>",
        b"/Annots[6 0 R]",
        [field],
    )
    assert re.search("Surname.*Okafor", read(form)["markdown"])
    scan = read(pdf_of(b"600 0 0 800 0 0 cm BI/W 1/H 1/BPC 8/CS/G ID x EI"))
    assert scan["markdown"] == "" and "page 1" in scan["missing"][0]


def test_a_pdf_that_breaks_its_parser_harms_nobody_else(show, errand, site):
    bystander = show("Still here")
    site["/loop"] = Response(pdf_of(b"/X Do", b"/X Do"), headers={"content-type": "application/pdf"})
    answer = errand.call("POST", "/v1/scrape", {"url": f"{site.url}/loop"}).json()
    assert answer.get("code") == "unreadable_file" or answer["missing"]
    site["/cut"] = Response(b"%PDF-1.4 and no more", headers={"content-type": "application/pdf"})
    status, code, detail = errand.refused("POST", "/v1/scrape", {"url": f"{site.url}/cut"})
    assert (status, code) == (422, "unreadable_file") and "damaged" in detail
    assert bystander.text == "Still here"


def test_a_session_reads_the_file_that_it_opened_or_was_given(show, errand, site):
    site["/a.pdf"] = Response(
        pdf_of(b"BT/F 12 Tf 50 700 Td(Minutes of the board)Tj ET"), headers={"content-type": "application/pdf"}
    )
    page = show("<p>The page before</p><embed src=/a.pdf type=application/pdf width=400 height=400>")
    assert "/a.pdf" in page.scrape()["missing"][0]
    page.must("goto", url=f"{site.url}/a.pdf")
    assert "Minutes of the board" in page.scrape()["markdown"]
    file = errand.ok(
        "POST",
        f"{page.path}/files",
        files={"file": ("a.docx", docx_of("Contrat", "Signé à Lyon", [["Lot", "Prix"], ["A|B", ""]]))},
    )
    markdown = page.scrape(file_id=file["id"])["markdown"]
    assert "# Contrat\n\nSigné à Lyon" in markdown and "| A\\|B |  |" in markdown


def test_a_workbook_is_extracted_by_its_headers(read):
    book = xlsx_of("Stock", [["Name", "Count"], ["Bolts", 1200], ["Nuts", 7.5]])
    scraped = read(
        book, "application/octet-stream", "a.xlsx", response_format=list_of("rows", name="string", count="number")
    )
    assert scraped["output"]["rows"] == [{"name": "Bolts", "count": 1200}, {"name": "Nuts", "count": 7.5}]
    assert "Stock" in scraped["markdown"] and scraped["usage"]["model_calls"] == 0


STOCK = [["Lager", "Ware", "Zahl"], ["Nord", "Bolzen", "12"], [None, "Muttern", "7"], ["Süd", "Nieten", "30"]]


@pytest.mark.parametrize(
    "name,body",
    [
        ("a.xlsx", xlsx_of("Blatt", [["Bestand"], [], *STOCK, [], ["Stand: März"]], merged=["A1:C1", "A4:A5"])),
        ("a.docx", docx_of("Bericht", "Stand: März", [["Bestand"], *STOCK])),
        (
            "a.csv",
            "Bestand\n\nLager;Ware;Zahl\nNord;Bolzen;12\nNord;Muttern;7\nSüd;Nieten;30\n;;\nStand: März".encode(),
        ),
    ],
    ids=["xlsx", "docx", "csv"],
)
def test_titles_notes_and_merged_cells_leave_a_table_as_it_is_meant(read, name, body):
    schema = list_of("rows", lager="string", ware="string", zahl="integer")
    scraped = read(body, "application/octet-stream", name, response_format=schema)
    rows = [list(row.values()) for row in scraped["output"]["rows"]]
    assert rows == [["Nord", "Bolzen", 12], ["Nord", "Muttern", 7], ["Süd", "Nieten", 30]]
    assert scraped["verified"] and scraped["usage"]["model_calls"] == 0
    assert {"Bestand", "Stand: März"} <= set(scraped["markdown"].splitlines())


@pytest.mark.parametrize(
    "name,body,wanted",
    [
        ("a.xlsx", xlsx_of("A", [["Ware", "Zahl"], ["Öl", 1.125], ["Salz", "1,5"]]), [["Öl", 1.125], ["Salz", 1.5]]),
        (
            "a.xlsx",
            xlsx_of("A", [["Ware", "Zahl"], ["Öl", 2], [], ["Salz", 3]], ["A2:A3", "B2:B3"]),
            [["Öl", 2], ["Salz", 3]],
        ),
        (
            "a.docx",
            docx_of("A", "B", [["Ware", "Zahl"], ["Öl", "2"], [None, None], [None, "3"]]),
            [["Öl", 2], ["Öl", 3]],
        ),
        ("a.csv", b"Ware;Zahl;Preis, EUR\nOel;2;1,50\nSalz;3;2,50", [["Oel", 2], ["Salz", 3]]),
        ("a.csv", b'Ware,Zahl\n"a\nb; c\nd; e\nf; g",2\nSalz,3', [["a\nb; c\nd; e\nf; g", 2], ["Salz", 3]]),
        ("a.csv", b"Ware,Zahl\nPfeffer,\nMehl,x\n,\nSalz,", [["Pfeffer", ""], ["Mehl", "x"], ["Salz", ""]]),
        ("a.csv", b"Ware,Zahl\nSchwarzer Pfeffer,2\nSalz,3\n,\nQuelle: Amt,", [["Schwarzer Pfeffer", 2], ["Salz", 3]]),
        (
            "a.xlsx",
            xlsx_of("A", [["Ware", "Zahl"], ["Öl", 1 / 3], ["Salz", 2]]),
            [["Öl", 0.333333333333333], ["Salz", 2]],
        ),
        ("a.csv", b"Ware,Zahl\nOel,100\nMehl,101\nSalz,201", [["Oel", "100"], ["Mehl", "101"], ["Salz", "201"]]),
    ],
    ids=[
        "true numbers",
        "a tall row",
        "a tall row in Word",
        "commas in values",
        "lines in a value",
        "no digits",
        "a short note",
        "a third",
        "codes",
    ],
)
def test_a_files_rows_are_read_once_and_as_they_are(read, name, body, wanted):
    schema = list_of("rows", ware="string", zahl="string" if isinstance(wanted[0][1], str) else "number")
    scraped = read(body, "application/octet-stream", name, response_format=schema)
    assert [list(row.values()) for row in scraped["output"]["rows"]] == wanted and scraped["verified"]


def test_a_workbooks_numbers_keep_their_digits_and_what_their_formats_add(read):
    town, rate = b'<c s="1"><v>1067</v></c>', b'<c s="2"><v>0.075</v></c>'
    book = xlsx_of("A", [["Konto", "PLZ", "Satz", "Kilo"], [101.101, town, rate, 1.125]], formats=["00000", "0%"])
    schema = list_of("rows", konto="string", plz="string", satz="number", kilo="number")
    scraped = read(book, "application/octet-stream", "a.xlsx", response_format=schema)
    assert scraped["output"]["rows"] == [{"konto": "101.101", "plz": "01067", "satz": 7.5, "kilo": 1.125}]
    assert scraped["verified"] and scraped["usage"]["model_calls"] == 0


def test_a_struck_or_raised_number_in_a_document_is_set_apart(read):
    def run(text, look=b""):
        return b"<w:r><w:rPr>%s</w:rPr><w:t>%s</w:t></w:r>" % (look, text)

    struck = run(b"1", b"<w:strike/>") + run(b"2", b"<w:strike/>") + run(b"15")
    raised = run(b"12") + run(b"1", b'<w:vertAlign w:val="superscript"/>') * 2
    markdown = read(docx_of("A", "B", [["C", "D"], [struck, raised]]), "application/octet-stream", "a.docx")["markdown"]
    assert ["~~12~~15", "12^11"] in cells(markdown)


def test_a_formula_that_was_never_calculated_is_named(read):
    formulas = [b"<c><f>A2*2</f><v/></c>", b"<c><f>A3*2</f><v>4</v></c>", b'<c t="str"><f>""</f><v></v></c>']
    book = xlsx_of("Sums", [["One", "Two"], *enumerate(formulas, 1)])
    scraped = read(book, "application/octet-stream", "a.xlsx")
    assert ["2", "4"] in cells(scraped["markdown"]) and scraped["missing"][0].startswith(
        '1 formulas of the sheet "Sums"'
    )


@pytest.mark.parametrize(
    ("kind", "name", "encoding"),
    [
        ("text/csv; charset=windows-1252", "a.csv", "cp1252"),
        ("text/csv", "a.csv", "utf-8-sig"),
        ("text/csv", "a.csv", "utf-16"),
        ("text/plain", "a.txt", "utf-8"),
    ],
)
def test_text_is_read_in_its_encoding(read, kind, name, encoding):
    markdown = read("Größe;Preis\r\nM;12,50 €\r\n".encode(encoding), kind, name)["markdown"]
    assert "Größe" in markdown and "12,50 €" in markdown and (name == "a.txt" or ["M", "12,50 €"] in cells(markdown))


@pytest.mark.parametrize(
    "lines,wanted",
    [
        (["14/03/2026;1.249,50", "02/11/2026;1.500"], [("2026-03-14", 1249.5), ("2026-11-02", 1500)]),
        (["03/14/2026;0.25", "02/11/2026;1.500"], [("2026-03-14", 0.25), ("2026-02-11", 1.5)]),
        (["14 Mar 2026;3", "2. Mai 2026;4"], [("2026-03-14", 3), ("2026-05-02", 4)]),
        (["03/04/2026;3", "02/11/2026;4"], None),
        (["2026-03-14;3", "2026-03-15;1.500"], None),
        (["2026-03-14;3", "2026-03-15;100+"], None),
    ],
)
def test_a_value_with_two_readings_follows_its_column_or_goes_to_the_model(read, model, lines, wanted):
    schema = list_of("rows", due="string", sum="number")
    schema["properties"]["rows"]["items"]["properties"]["due"]["format"] = "date"
    model.play({"output": {"rows": []}})
    scraped = read("\n".join(["Due;Sum", *lines]).encode(), "text/csv", "a.csv", response_format=schema)
    assert [tuple(row.values()) for row in scraped["output"]["rows"]] == (wanted or [])
    assert scraped["verified"] == (scraped["usage"]["model_calls"] == 0) == bool(wanted)
