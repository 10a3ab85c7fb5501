import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Response, ref_in


@pytest.fixture
def app(show, site):
    build = [
        ROOT / "node_modules/.bin/esbuild",
        Path(__file__).with_name("react_app.jsx"),
        "--bundle",
        "--minify",
        "--jsx=automatic",
    ]
    site["/app.js"] = Response(
        subprocess.run(build, check=True, capture_output=True).stdout, headers={"content-type": "text/javascript"}
    )
    return show("<div id=root></div><script src=/app.js></script>")


def test_controlled_inputs_and_a_portal_dropdown(app):
    app.must("fill", "Name", value="Ada")
    app.must("fill", "Day", value="2026-03-31")
    app.must("select", "Size", value="L")
    app.must("check", "Agree")
    app.must("select", "Colour", value="Green")
    assert app.js("state") == {
        "name": "ADA",
        "day": "2026-03-31",
        "size": "L",
        "agreed": True,
        "colour": "Green",
        "deleted": None,
    }
    assert app.fails("fill", "Frozen", value="other")[0] == "value_not_set"
    assert '"Red", "Green", "Blue"' in app.fails("select", "Colour", value="Pink")[1]


def test_a_virtual_list(app):
    third = ref_in(app.text, "Delete", row="Record 3 ")
    app.must("scroll", "Records", direction="down")
    assert app.fails("click", ref=third)[0] == "stale_ref" and app.js("state.deleted") is None
    app.must("click", ref=ref_in(app.text, "Delete", row="Record 12 "))
    assert app.js("state.deleted") == 12
    app.js("document.querySelector('[aria-label=Records]').scrollTop = 440 * 30")
    scrolled = app.must("scroll", "Records", direction="down", amount=100_000)["value"]
    assert scrolled["at_end"] and scrolled["rows"] == [f"Record {n} Delete" for n in range(440, 500)]
