import re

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
