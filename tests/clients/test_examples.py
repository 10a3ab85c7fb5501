"""Runs the examples of the README and the docs: every `python`, `ts` and `bash` block, a page's blocks as one program.

Commands that set a machine up are in `sh` blocks, and are not run.
"""

import re
import sys

import pytest

from harness import BINARY, ROOT, done

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    (page, language): re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    for page in PAGES
    for language in ["bash", "python", "ts"]
}
EXAMPLES = {
    f"{page.name} {language}": (language, "\n".join(blocks)) for (page, language), blocks in BLOCKS.items() if blocks
}
PRODUCTS = {
    "products": [
        {"name": "Desk lamp", "price": 24.5},
        {"name": "Oak chair", "price": 89},
        {"name": "Wool rug", "price": 149.99},
    ]
}


@pytest.mark.parametrize("language,code", EXAMPLES.values(), ids=EXAMPLES)
def test_example(drive, errand, model, site, request, tmp_path, language, code):
    site["*"] = site["/"] = (
        ROOT / "scripts/shop/index.html"
    ).read_text() + "<input aria-label=Search name=q><input type=password aria-label=Password>"
    output = PRODUCTS["products"] if '"response_format": {"type": "array"' in code else PRODUCTS
    model.play(
        lambda prompt: {"output": output} if "# Extract" in prompt else done(output=output, evidence=["Desk lamp"])
    )
    code = re.sub(r"https://shop\.example|http://127\.0\.0\.1:8000", site.url, code)
    if language == "bash":
        tools = f'curl() {{ command curl --fail-with-body "$@"; }}\nerrand() {{ HOME=$PWD "{BINARY}" "$@"; }}\n'
        printed = drive("bash", "-euo", "pipefail", "-c", tools + code, cwd=tmp_path)
    elif language == "ts":
        (request.getfixturevalue("typescript_sdk") / "example.mts").write_text(code)
        printed = drive(ROOT / "node_modules/.bin/tsx", "example.mts", cwd=request.getfixturevalue("typescript_sdk"))
    elif "notte_sdk" in code:
        quiet = "import notte_sdk.endpoints.base as base; base._version_check_performed = True\n"
        printed = drive(ROOT / ".cache/notte-1.9.7/bin/python", "-c", quiet + code, cwd=tmp_path)
    else:
        printed = drive(sys.executable, "-c", code, cwd=request.getfixturevalue("python_sdk"))
    assert printed.strip() and site.requests and '"ok": false' not in printed and '"failed"' not in printed


def test_every_link_between_pages_leads_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert target.exists() and (not anchor or anchor in anchors), f"{page.name} links to {path}#{anchor}"
