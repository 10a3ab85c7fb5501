import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import ROOT, chromium

AXE = (ROOT / "node_modules/axe-core/axe.min.js").read_text()
expect.set_options(timeout=30_000)


@pytest.fixture
def visitor():
    """A person's browser. Any error in a page's scripts fails the test."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=["--disable-background-networking"])
        page, errors = (
            browser.new_context(
                viewport={"width": 1360, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
            ).new_page(),
            [],
        )
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        yield page
        assert errors == []


@pytest.fixture
def viewer(visitor, errand):
    visitor.goto(errand.url)
    visitor.get_by_label("API key").fill(errand.key)
    visitor.keyboard.press("Enter")
    expect(visitor.get_by_role("heading", name="Runs")).to_be_visible()
    return visitor


@pytest.fixture
def audit(visitor):
    """Checks the screen with axe in both schemes, and for overflow on a phone. SCREENSHOTS names a folder to keep it in."""

    def check(name):
        visitor.evaluate(f"() => {{ {AXE} }}")
        for scheme, width in [("dark", 390), ("light", 1360)]:
            visitor.emulate_media(color_scheme=scheme)
            visitor.set_viewport_size({"width": width, "height": 900})
            found = visitor.evaluate("axe.run({preload: false})")["violations"]
            assert [
                (one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")
            ] == [], name
            assert visitor.evaluate("document.documentElement.scrollWidth") <= width, name
            if folder := os.environ.get("SCREENSHOTS"):
                visitor.screenshot(path=Path(folder, f"{name}-{scheme}.png"))

    return check
