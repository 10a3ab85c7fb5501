"""The table in docs/functions.md."""

import re

import pytest
from shop import Shop, call, expected, record


def swap(pattern, replacement):
    return lambda html: re.sub(pattern, replacement, html)


def on_home(addition):
    return lambda html: html + addition if "<form" in html else html


BANNER = (
    "<div style='position:fixed;inset:0;background:#eee'><button onclick='parentNode.remove()'>Accept</button></div>"
)
STEP = "<style id=s>form{display:none}</style><button onclick='s.remove(); this.remove()'>Continue</button>"
CHANGES = {
    "classes renamed, table": ("table", swap(r"class=(\w+)", r"class=new-\1"), "replays"),
    "classes renamed, cards": ("cards", swap(r"class=(\w+)", r"class=new-\1"), "heals"),
    "wrappers added": (
        "cards",
        swap(r"(<h3>.*?</h3>|<p class=price>.*?</p>|<label>.*?</label>)", r"<section>\1</section>"),
        "replays",
    ),
    "elements reordered": ("cards", swap(r"(<p class=price>.*?</p>)(<p class=postage>.*?</p>)", r"\2\1"), "replays"),
    "column moved": ("table", swap(r"(<t[dh]>[^<]*</t[dh]>)(<t[dh]>[^<]*</t[dh]>)</tr>", r"\2\1</tr>"), "replays"),
    "column added": ("table", swap(r"(<tr[^>]*>)<(t[dh])>", r"\1<\2>Id</\2><\2>"), "replays"),
    "notice added": ("table", swap("<h1>", "<p>Sale on now: 3 for 2</p><h1>"), "replays"),
    "column renamed": ("table", swap("<th>Price", "<th>Cost"), "heals"),
    "field label reworded": ("table", swap("<label>Search", "<label>Keywords"), "heals"),
    "button reworded": ("table", swap(">Find<", ">Go<"), "heals"),
    "banner covers the page": ("table", on_home(BANNER), "heals"),
    "step added": ("table", on_home(STEP), "heals"),
    "table becomes a list": (
        "table",
        lambda html: swap(r"</?t(able|d|h)[^>]*>", " ")(html).replace("<tr", "<li").replace("</tr", "</li"),
        "heals",
    ),
    "one card gets other markup": ("cards", lambda html: html.replace("class=row", "class=featured", 1), "heals"),
    "old price added": ("cards", swap("<p class=price>", "<p class=price>£999.00</p><p class=price>"), "heals"),
    "currency changed": ("table", swap("£", "€"), "heals"),
    "second Find button": ("table", swap("<form", "<button>Find</button><form"), "heals"),
}


@pytest.mark.parametrize("layout,change,outcome", CHANGES.values(), ids=CHANGES)
def test_a_change_replays_or_heals_and_never_gives_wrong_data(errand, model, site, layout, change, outcome):
    shop = Shop(site, layout)
    function = record(errand, model, site)
    assert function["program"]["extraction"] == "rules"
    shop.change = change
    run = call(errand, function, {"query": "chair"})
    assert run["output"] == expected("chair"), run["error"]
    assert ("heals" if run["fallback"] else "replays", run["usage"]["model_calls"] > 0) == (
        outcome,
        outcome == "heals",
    ), run["fallback"]


def test_a_repair_becomes_a_version_and_the_next_call_needs_no_model(errand, model, site):
    shop = Shop(site)
    function = record(errand, model, site)
    path, shop.change = f"/v1/functions/{function['id']}", swap(">Find<", ">Go<")
    assert call(errand, function, {"query": "chair"}, heal=False)["error"] == {
        "code": "target_not_found",
        "message": 'the page has no button "Find"',
    }
    healed = call(errand, function, {"query": "chair"})
    assert healed["function"]["healed_version"] == 2 and 'fill textbox "Search" value="chair" → ok' in model.prompts[2]
    run = call(errand, function, {"query": "rug"})
    assert (run["output"], run["usage"]["model_calls"], run["function"]["version"]) == (expected("rug"), 0, 2)
    assert errand.ok("PATCH", path, {"pin": 1})["program"] == function["program"]
    assert errand.ok("PATCH", path, {"pin": None, "restore": 1})["version"] == 3
    assert [version["origin"] for version in errand.get(f"{path}/versions")["items"]] == [
        "restored",
        "healed",
        "recorded",
    ]


@pytest.mark.parametrize("layout", ["table", "cards"])
def test_no_hits_are_an_empty_list_and_new_markup_never_is(errand, model, site, layout):
    shop = Shop(site, layout)
    function = record(errand, model, site)
    run = call(errand, function, {"query": "sofa"})
    assert (run["output"], run["usage"]["model_calls"], run["verified"]) == ({"products": []}, 0, False)
    assert 'the page says "No results found."' in run["checks"][1]["reason"]
    function["program"]["steps"][-1]["read"][0]["list"]["empty"] = ["No results found."]
    errand.ok("PATCH", f"/v1/functions/{function['id']}", {"program": function["program"]})
    assert call(errand, function, {"query": "sofa"})["verified"]
    shop.change = swap(r"<(/?)(table|tr|td|th|div)[^>]*>", r"<\1span> ")
    run = call(errand, function, {"query": "rug"}, heal=False)
    assert (run["error"]["code"], run["output"]) == ("rule_failed", None)
    shop.change = swap("<footer>", "<a href=?page=2>Next</a><footer>")
    assert "more pages" in call(errand, function, {"query": "rug"}, heal=False)["error"]["message"]
