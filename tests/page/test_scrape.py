import re
import zlib

from harness import Model, Response

ARTICLE = """<title>News</title><header><nav><a href=/>Home</a></nav></header><h1>Big story</h1>
<article><p>First <a href=/more>part</a></p><table><tr><th>A<th>B<tr><td>1<td>2</table></article>
<section><p>Second part</p><ul><li>point</ul><div id=host></div></section><footer>Legal</footer>
<script>host.attachShadow({mode: 'closed'}).innerHTML = '<p>From a component</p>'</script>"""
ROWS = {"type": "object", "required": ["rows"], "properties": {"rows": {"type": "array", "items": {"type": "integer"}}}}


def test_markdown_of_the_rendered_page(errand, site):
    url = site.page(ARTICLE)
    whole, main = (errand.post("/v1/scrape", url=url, only_main_content=only)["markdown"] for only in [False, True])
    for kept in [
        "# Big story",
        f"[part]({site.url}/more)",
        "| A | B |",
        "| 1 | 2 |",
        "Second part",
        "- point",
        "From a component",
    ]:
        assert kept in whole and kept in main
    assert "Home" in whole and "Legal" in whole and "Home" not in main and "Legal" not in main
    assert (
        errand.post("/v1/scrape", url=url, selector="article", leave_out="table", links=False)["markdown"]
        == "First part"
    )


def test_a_pdf_gives_its_text(show, errand, site):
    site["/file"] = Response(
        errand.get(show("<p>Quarterly figures rose</p>").path + "/pdf"), headers={"content-type": "application/pdf"}
    )
    assert "Quarterly figures rose" in " ".join(errand.post("/v1/scrape", url=f"{site.url}/file")["markdown"].split())


def pdf_that_draws(content, form=b""):
    """One page with this content, and a form `/X` that it can draw."""
    resources = b"/Resources<</XObject<</X 5 0 R>>>>"
    packed = zlib.compress(content, 1)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R%s>>" % resources,
        b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(packed), packed),
        b"<</Subtype/Form/BBox[0 0 9 9]%s/Length %d>>stream\n%s\nendstream" % (resources, len(form), form),
    ]
    pdf, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(pdf)
        pdf += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return pdf + table + b"trailer<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % len(pdf)


def test_a_pdf_that_breaks_its_parser_is_refused_and_harms_nobody_else(show, errand, site):
    bystander = show("Still here")
    for pdf, cause in [(pdf_that_draws(b"/X Do", b"/X Do"), "nests without end"), (b"%PDF-1.4 and no more", "damaged")]:
        site["/file"] = Response(pdf, headers={"content-type": "application/pdf"})
        status, code, detail = errand.refused("POST", "/v1/scrape", {"url": f"{site.url}/file"})
        assert (status, code) == (422, "unreadable_file") and cause in detail
    assert bystander.text == "Still here"


def test_a_long_page_is_extracted_in_pieces_with_no_row_dropped(errand, site, model):
    def extract(prompt):
        rows = [int(row) for row in re.findall(r"^\| (\d+) \|", prompt, re.M)]
        return (
            Model.completion('{"output": {"rows": [1, 2', "length") if len(rows) > 250 else {"output": {"rows": rows}}
        )

    model.play(extract)
    url = site.page(
        "<table><tr><th>Id<th>Name"
        + "".join(f"<tr><td>{n}<td>A product with a long name" for n in range(1500))
        + "</table>"
    )
    scraped = errand.post("/v1/scrape", url=url, response_format=ROWS)
    assert scraped["output"] == {"rows": list(range(1500))} and scraped["unverified"] == []
    assert model.bodies[0]["response_format"]["json_schema"]["name"] == "extract"


def test_extraction_is_validated_and_checked(show, errand, model):
    page = show("<p>Row 7</p>")
    model.play({"output": {"rows": ["seven"]}}, {"output": {"rows": [7, 8]}})
    assert page.scrape(response_format=ROWS)["unverified"] == ["/rows/1"] and "/rows/0" in model.prompts[1]
    model.play({"output": {}})
    assert errand.refused("POST", f"{page.path}/scrape", {"response_format": ROWS})[1] == "invalid_output"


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
