import json

from harness import act, done

PAGE = """<h1>Lager</h1><p># kein Titel</p>
<form><p><label>Suche <input></label></form>
<table><thead><tr><th>Artikel<th>Menge<th>Preis<tbody>
  <tr><td>Lampe<td>2<td>24,50 €
  <tr><td colspan=2>Summe<td>49,00 €
</table>
<div><div class=k><b>Ada</b><p>Rom</div><div class=k><b>Bo</b><p>Oslo</div></div>
<ul><li>Obst<ul><li>Apfel</ul></ul>
<iframe title=Hilfe srcdoc="<ol><li>Eins</ol>"></iframe>
<button onclick="d.showModal()">Öffnen</button><dialog id=d><p>Sicher?</p></dialog>"""


def outline(node):
    """A container as {role: nodes}, a line as its text, and a row as its cells with their columns."""
    if container := node.get("container"):
        return {container["role"]: [*container.get("columns", []), *map(outline, container["nodes"])]}
    spans = node["line"]["spans"]
    texts = [
        " ".join(part.get("text") or part.get("note") or part["control"]["name"] for part in span["parts"])
        for span in spans
    ]
    if node["line"].get("lead") == "row":
        return [(span["cell"].get("column"), text) for span, text in zip(spans, texts, strict=True)]
    return texts[0]


def test_a_step_keeps_its_page_as_containers_records_and_cells(launch, postgres, model, site):
    model.play(act("click", "Öffnen"), done())
    launch(**postgres.settings).succeed(url=site.page(PAGE), max_steps=2)
    first, second = [
        json.loads(trees)["before"]["nodes"]
        for trees in postgres.sql("SELECT trees FROM run_steps ORDER BY number").splitlines()
    ]
    assert [node["line"].get("lead") for node in first[:2]] == [{"heading": 1}, None]
    assert list(map(outline, first[2:])) == [
        {"form": ["Suche"]},
        {
            "table": [
                *["Artikel", "Menge", "Preis"],
                "",
                [(None, "Artikel"), (None, "Menge"), (None, "Preis")],
                {"record": [[(0, "Lampe"), (1, "2"), (2, "24,50 €")]]},
                {"record": [[(None, "Summe"), (2, "49,00 €")]]},
            ]
        },
        {"list": [{"record": ["Ada", "Rom"]}, {"record": ["Bo", "Oslo"]}]},
        {"list": [{"record": ["Obst", {"list": [{"record": ["Apfel"]}]}]}]},
        {"frame": ['frame "Hilfe":', {"list": [{"record": ["Eins"]}]}]},
        "Öffnen",
    ]
    assert outline(second[0]) == {"dialog": ["Sicher?"]}


def test_a_row_that_the_last_page_shows_only_in_parts_is_not_counted_twice(errand, model, site):
    site["/2"] = "<table><tr><td>Ada<td>Paris<tr><td>Bo<td>Rome</table>"
    url = site.page("<table><tr><td>Ada<td>Rome<tr><td>Cy<td>Oslo</table><a href=/2>2</a>")
    rows = [
        {"name": name, "city": city}
        for name, city in [("Ada", "Rome"), ("Cy", "Oslo"), ("Ada", "Paris"), ("Bo", "Rome")]
    ]
    model.play(act("collect", into="", rows=rows[:2]), act("click", "2"), done(output=[rows[0], *rows[2:]]))
    assert errand.succeed(url=url, response_format={"type": "array", "items": {"type": "object"}})["output"] == rows
