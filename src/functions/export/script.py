"""A function exported from Errand. Run it with its inputs as JSON: python script.py '{"name": "value"}'

It needs Playwright. CHROMIUM names a browser other than Playwright's own, and VAULT_PASSWORD and the like stand in
for {{vault.password}}. A file input is a path, and downloads are saved in the working folder. Where the function needs
a model to extract, the output is the text of its pages.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from playwright.sync_api import Dialog, Download, Locator, Page, Request, sync_playwright

# The default of each input, or None if it must be given.
INPUTS: dict[str, Any] = {}  # filled in on export
Fields = dict[str, Any]


def steps(page: Page, inputs: Fields, errand: "Errand") -> None:
    pass  # the steps go here


def secret(name: str) -> str:
    return os.environ[name]


def encode(text: object) -> str:
    return quote(str(text), safe="")


class Errand:
    """Passes calls on to RUNTIME, which does the finding, checking and reading in the page."""

    def __init__(self, page: Page) -> None:
        self.page, self.output = page, None
        self.reply: Fields = {}
        self.alerts: list[str] = []
        self.writes: list[Request] = []
        self.downloads: list[Download] = []
        page.context.on("page", lambda opened: setattr(self, "page", opened))
        page.context.on("dialog", self.on_dialog)
        page.context.on("request", lambda request: self.writes.append(request) if request.method != "GET" else None)
        page.on("download", lambda download: self.downloads.append(download))

    def on_dialog(self, dialog: Dialog) -> None:
        reply, self.reply = self.reply, {}
        self.alerts.append(dialog.message)
        dialog.accept(reply.get("text")) if reply.get("accept") else dialog.dismiss()

    def answer(self, reply: Fields) -> None:
        self.reply = reply

    def find(self, role: str, name: str, place: Fields | None = None) -> Locator:
        wanted = {"role": role, "name": name, **(place or {})}
        scope = self.page.frame_locator("iframe") if "frame" in wanted else self.page
        return scope.locator(f"errand={json.dumps(wanted)}")

    def tab(self, tab: str | None) -> Page:
        pages, closing = self.page.context.pages, self.page
        self.page = pages[int(tab[1:]) - 1] if tab else closing.opener() or pages[0]
        return self.page

    def select(self, field: Locator, value: str | list[str]) -> None:
        if field.evaluate("field => field.localName") == "select":
            field.select_option(value)
            return
        field.click()
        for label in [value] if isinstance(value, str) else value:
            self.page.get_by_text(label, exact=True).filter(visible=True).last.click()

    def set_checked(self, box: Locator, checked: bool) -> None:
        if box.evaluate("box => errand.checkedOf(box)") != checked:
            box.click()

    def check(self, checkpoint: Fields) -> None:
        self.page.wait_for_function("wanted => errand.holds(wanted)", arg=checkpoint)
        if "alert" in checkpoint:
            if not self.alerts:
                self.page.context.wait_for_event("dialog")
            self.page.evaluate("given => errand.checkAlert(given)", {**checkpoint, "said": self.alerts})

    def expect(self, conditions: Fields) -> None:
        self.page.wait_for_function("wanted => errand.meets(wanted)", arg=conditions)

    def note(self, rules: list[Fields]) -> None:
        self.page.evaluate("rules => errand.note(rules)", rules)

    def read(self, step: Fields) -> None:
        state = {"output": self.output}
        while True:
            self.page.wait_for_load_state("networkidle")
            state = self.page.evaluate("([step, state]) => errand.read(step, state)", [step, state])
            self.output = state["output"]
            if not state["next"]:
                return
            self.page.locator("errand=next").click()
            self.page.wait_for_function("text => document.body.innerText !== text", arg=state["text"])

    def finish(self, downloads: int) -> None:
        self.page.evaluate("errand.refuseErrorPage()")
        for request in self.writes:
            response = request.response()
            if request.resource_type in ("fetch", "xhr") and response and response.status >= 400:
                raise RuntimeError(f"{request.method} {request.url} answered with status {response.status}")
        while len(self.downloads) < downloads:
            self.page.wait_for_event("download")
        for download in self.downloads:
            download.save_as(Path(download.suggested_filename).name)


def run(given: Fields) -> Any:
    inputs = INPUTS | given
    if inputs.keys() != INPUTS.keys() or None in inputs.values():
        raise ValueError(f"the inputs are {sorted(INPUTS)}")
    with sync_playwright() as playwright:
        playwright.selectors.register("errand", f"(() => {{ {RUNTIME}; return errand.default.selectorEngine }})()")
        context = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM")).new_context()
        context.add_init_script(f"(() => {{ {RUNTIME}; window.errand = errand.default }})()")
        context.set_default_timeout(10_000)
        errand = Errand(context.new_page())
        steps(errand.page, inputs, errand)
        return errand.output


RUNTIME = ""  # filled in on export

if __name__ == "__main__":
    print(json.dumps(run(json.loads(sys.argv[1]) if len(sys.argv) > 1 else {})))
