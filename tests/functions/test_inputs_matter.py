"""A call is about its own inputs, and about all of its list, however the recording reached them."""

import pytest
from desk import code
from shop import call

from harness import Response, act, done, reply
from harness.pages import list_of

STOCK = {"nord": ["Seil", "Haken"], "süd": ["Kette", "Anker", "Boje"]}
NAMES, READ = list_of("rows", name="string"), "output({rows: (await page.records()).map((r) => ({name: r.Name}))})"
FROM_CODE = done(output="from code")
GRID = """<div role=grid><div role=row><span role=columnheader>Angaben</span></div>
    <div role=row><span role=columnheader>Name</span><span role=columnheader>Lage</span></div>
    <div id=area style="height: 300px; overflow: auto"><div id=rows style="position: relative"></div></div></div>
    <style>span { display: inline-block; width: 150px }</style><script>
    const count = +new URLSearchParams(location.search).get('n'); rows.style.height = count * 30 + 'px';
    (area.onscroll = () => { const first = Math.floor(area.scrollTop / 30);
      rows.innerHTML = Array.from({length: Math.min(12, count - first)}, (_, at) => `<div role=row style="position: absolute;
        height: 30px; top: ${(first + at) * 30}px"><span role=gridcell>Teil ${first + at}</span><span role=gridcell>Regal</span></div>`).join('') })()
    </script>"""


def names(run):
    return [row["name"] for row in run["output"]["rows"]]


@pytest.fixture
def depots(site):
    for slug, path in [("nord", "nord"), ("süd", "s%C3%BCd")]:
        site[f"/lager/{path}"] = f"<h1>Lager</h1><a href=/lager/{path}/teile>Teile</a>"
        site[f"/lager/{path}/teile"] = (
            "<table><tr><th>Name<th>Lage"
            + "".join(f"<tr><td>{name}<td>A" for name in STOCK[slug])
            + "</table><p>Mit <a href=/>Lagerwerk</a> seit 2006"
        )
    return site.page("<a href=/lager/nord>Nord</a> <a href=/lager/süd>Süd</a>")


def convert(errand, url, parameters):
    run = errand.succeed("List the parts in Nord", url=url, response_format=NAMES)
    return errand.call("POST", "/v1/functions", {"run_id": run["id"], "name": "parts", "parameters": parameters}).json()


def test_an_address_below_the_page_that_an_input_led_to_follows_that_input(errand, model, site, depots):
    model.play(
        reply(act("click", "Nord"), act("goto", url=f"{site.url}/lager/nord/teile?alle=1")), code(READ), FROM_CODE
    )
    run = call(errand, convert(errand, depots, {"depot": "Nord"}), {"depot": "Süd"}, heal=False)
    assert names(run) == STOCK["süd"] and run["verified"]


def test_code_that_opens_the_recorded_record_by_its_address_is_refused(errand, model, depots):
    model.play(act("click", "Nord"), code(f"await page.goto('/lager/nord/teile'); {READ}"), FROM_CODE)
    assert "the same for every input" in convert(errand, depots, {"depot": "Nord"})["detail"]


def test_a_stored_program_that_ignores_its_input_is_not_verified(errand, model, site, depots):
    model.play(act("click", "Nord"), act("click", "Teile"), code(READ), FROM_CODE)
    function = convert(errand, depots, {"depot": "Nord"})
    function["program"]["steps"][1] = {"action": {"type": "goto", "url": f"{site.url}/lager/nord/teile"}}
    errand.ok("PATCH", f"/v1/functions/{function['id']}", {"program": function["program"]})
    assert [call(errand, function, {"depot": depot})["verified"] for depot in ["Nord", "Süd"]] == [True, False]


def test_an_input_can_be_part_of_a_route_and_an_open_section_stays_open(errand, model, site):
    site["/save"] = Response({})
    url = site.page("""<button id=tags onclick="show(box.hidden)">Marken</button><p id=box><button onclick="fetch('/save',
        {method: 'POST', body: location.hash}).then(() => this.after('Gespeichert'))">Sichern</button></p><script>
        const show = (open) => { box.hidden = !open; tags.ariaExpanded = open };
        (onhashchange = () => show(location.hash.endsWith('beta')))()</script>""")
    model.play(
        act("goto", url=f"{url}#/modell/alpha"),
        act("click", "Marken"),
        act("click", "Sichern"),
        done(evidence=["Gespeichert"]),
    )
    function = errand.post(
        "/v1/functions", run_id=errand.succeed(url=url)["id"], name="tag", parameters={"model": "alpha"}
    )
    assert call(errand, function, {"model": "beta"}, heal=False)["verified"]
    assert site.hits("/save")[-1].body == b"#/modell/beta"


def test_a_grid_that_draws_only_the_rows_in_sight_is_read_whole_or_not_verified(errand, model, site):
    url, each = (
        site.page(GRID),
        "const rows = []; await page.eachRecord((r) => rows.push({name: r.Name})); output({rows})",
    )
    model.play(code(READ), FROM_CODE)
    short = errand.succeed(url=f"{url}?n=45", response_format=NAMES)
    assert len(names(short)) == 12 and not short["verified"]
    model.play(code(each), FROM_CODE)
    run = call(errand, convert(errand, f"{url}?n=8", {"count": "8"}), {"count": "45"}, heal=False)
    assert names(run) == [f"Teil {n}" for n in range(45)] and run["verified"]
    with errand.session(f"{url}?n=45") as page:
        page.js("area.scrollTop = 700")
        assert len(page.must("code", code=each)["value"]["output"]["rows"]) == 45


@pytest.mark.parametrize("style", ["padding-bottom: 200px", "display: flex; flex-direction: column-reverse"])
def test_a_whole_list_in_a_scrolling_area_is_not_taken_for_a_part(errand, model, site, style):
    rows = "".join(f"<tr><td>Teil {n}<td>Regal" for n in range(20))
    url = site.page(
        f"<main style='height: 300px; overflow: auto; {style}'><table style='margin-bottom: 40px'><tr><th>Name<th>Lage{rows}</table></main>"
    )
    for source in [READ, "const rows = []; await page.eachRecord((r) => rows.push({name: r.Name})); output({rows})"]:
        model.play(code(source), FROM_CODE)
        run = errand.succeed(url=url, response_format=NAMES)
        assert len(names(run)) == 20 and run["verified"]
