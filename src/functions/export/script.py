"""A function exported from Errand. Run it with its inputs as JSON: python script.py '{"name": "value"}'

It needs Playwright. CHROMIUM names a browser other than Playwright's own, and VAULT_PASSWORD and the like stand in
for {{vault.password}}. Where the function needs a model to extract, the output is the text of its pages.
"""

import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlsplit

from playwright.sync_api import Dialog, Locator, Page, Request, sync_playwright

PARAMETERS: dict[str, str] = {}  # filled in on export
Fields = dict[str, Any]


def steps(flow: "Flow") -> None:
    pass  # the steps go here


class Flow:
    def __init__(self, page: Page, inputs: dict[str, str]) -> None:
        if inputs.keys() != PARAMETERS.keys():
            raise ValueError(f"the inputs are {sorted(PARAMETERS)}")
        self.page, self.inputs = page, inputs
        self.result: Fields = {"output": None}
        self.earlier_reading: str | None = None
        self.dialog_answer: Fields = {"accept": False}
        self.alerts: list[str] = []
        self.failures: list[str] = []
        self.unanswered: set[Request] = set()
        page.context.on("page", lambda opened: setattr(self, "page", opened))
        page.context.on("dialog", self.on_dialog)
        page.context.on("request", self.on_request)
        page.context.on("response", lambda response: self.on_answer(response.request, response.status))
        page.context.on("requestfailed", lambda request: self.on_answer(request, 599))

    def on_dialog(self, dialog: Dialog) -> None:
        answer, self.dialog_answer = self.dialog_answer, {"accept": False}
        self.alerts.append(dialog.message)
        dialog.accept(answer.get("text")) if answer["accept"] else dialog.dismiss()

    def on_request(self, request: Request) -> None:
        is_own = urlsplit(request.url).netloc == urlsplit(self.page.url).netloc
        if is_own and request.resource_type in ("fetch", "xhr") and request.method != "GET":
            self.unanswered.add(request)

    def on_answer(self, request: Request, status: int) -> None:
        if request in self.unanswered and status >= 400 and request.failure != "net::ERR_ABORTED":
            self.failures.append(f"{request.method} {request.url}")
        self.unanswered.discard(request)

    def wait_until(self, is_done: Callable[[], object], seconds: int) -> None:
        for _ in range(seconds * 10):
            if is_done():
                return
            self.page.wait_for_timeout(100)

    def finish(self) -> None:
        self.page.evaluate(in_page("refuseErrorPage"))
        self.wait_until(lambda: not self.unanswered, 8)
        if self.failures:
            raise RuntimeError(f"the request {self.failures[0]} failed")

    def note(self, rules: list[Fields]) -> None:
        """A page may go on showing its earlier values for a while after it is asked for others."""
        self.earlier_reading = self.page.evaluate(in_page("reading"), self.fill(rules))

    def expect(self, conditions: Fields) -> None:
        self.page.wait_for_function(in_page("meets"), arg=self.fill(conditions), timeout=10_000)

    def fill(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self.fill(field, name) for name, field in value.items()}
        if isinstance(value, list):
            return [self.fill(item, key) for item in value]
        if not isinstance(value, str) or key in ("expression", "selector", "items", "url_matches"):
            return value

        def given(found: re.Match[str]) -> str:
            if found[1]:
                return os.environ[f"VAULT_{found[2].upper()}"] if key == "value" else found[0]
            text = self.inputs.get(found[2], found[0])
            return quote(text, safe="") if key == "url" and found[0] != value else text

        return re.sub(r"\{\{(vault\.)?(\w+)\}\}", given, value)

    def matches(self, target: Fields) -> list[Locator]:
        target, found = self.fill(target), []
        role, name = target["role"], target["name"]
        for frame in self.page.frames[1:] if "frame" in target else [self.page.main_frame]:
            if role in ("date", "time", "color"):
                every = frame.get_by_label(name, exact=True)
            elif not name:
                every = frame.locator("*") if role in ("clickable", "scrollable") else frame.get_by_role(role)
            elif role == "clickable":
                every = frame.get_by_text(name, exact=True)
            else:
                every = frame.get_by_role(role, name=name, exact=True)
            for among, narrow in [(every, "narrow"), (frame.locator("*"), "narrowAsListed")]:
                if indexes := among.evaluate_all(in_page(narrow), target):
                    found += [among.nth(index) for index in indexes]
                    break
        return found

    def only(self, target: Fields) -> Locator:
        self.wait_until(lambda: self.matches(target), 5)
        found = self.matches(target)
        if len(found) != 1:
            raise LookupError(f"{len(found)} elements fit {self.fill(target)}")
        return found[0]

    def answer(self, dialog: Fields) -> None:
        self.dialog_answer = self.fill(dialog)

    def act(self, action: Fields, target: Fields | None = None, to: Fields | None = None) -> None:
        action, page, self.alerts = self.fill(action), self.page, []
        element = self.only(target) if target else page.locator(action.get("selector", "body"))
        if target and (host := element.evaluate_handle(in_page("hoverHost")).as_element()):
            host.hover()
        match action["type"]:
            case "goto" | "new_tab":
                (page if action["type"] == "goto" else page.context.new_page()).goto(action["url"])
            case "back" | "forward" | "reload":
                {"back": page.go_back, "forward": page.go_forward, "reload": page.reload}[action["type"]]()
            case "switch_tab":
                self.page = page.context.pages[int(action["tab"].lstrip("t")) - 1]
            case "close_tab":
                self.page = page.opener() or page.context.pages[0]
                page.close()
            case "click":
                element.click(
                    button=action.get("button"), click_count=action.get("count"), modifiers=action.get("modifiers")
                )
            case "hover":
                element.hover()
            case "drag" if to:
                element.drag_to(self.only(to))
            case "fill":
                element.fill(action["value"])
                if action.get("submit"):
                    element.press("Enter")
            case "select" if action.get("remove"):
                raise NotImplementedError("an exported script cannot take a choice out of a picker")
            case "select" if element.evaluate("element => element.localName") == "select":
                element.select_option(action["value"])
            case "select":
                element.click()
                for label in action["value"] if isinstance(action["value"], list) else [action["value"]]:
                    option = page.get_by_role("option", name=label, exact=True).or_(page.get_by_text(label, exact=True))
                    option.filter(visible=True).last.click()
            case "check" if element.evaluate("element => element.matches('input, [aria-checked]')"):
                element.set_checked(action.get("checked", True))
            case "check":
                if element.evaluate(in_page("checkedOf")) != action.get("checked", True):
                    element.click()
            case "press":
                (element if target else page.keyboard).press(action["key"])
            case "scroll":
                if target:
                    element.hover()
                right, down = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}[
                    action.get("direction", "down")
                ]
                page.mouse.wheel(right * action.get("amount", 600), down * action.get("amount", 600))
            case "wait" if action.keys() == {"type", "ms"}:
                page.wait_for_timeout(action["ms"])
            case "wait":
                text = action["gone"] if isinstance(action.get("gone"), str) else action.get("text")
                awaited = page.get_by_text(text) if text else element
                awaited.first.wait_for(state="hidden" if action.get("gone") else "visible")
            case "evaluate":
                page.evaluate(action["expression"])
            case other:
                raise ValueError(f"this {other} cannot be exported")
        self.page.wait_for_load_state()

    def check(self, checkpoint: Fields) -> None:
        self.page.wait_for_function(in_page("holds"), arg=self.fill(checkpoint), timeout=10_000)
        if alert := self.fill(checkpoint.get("alert")):
            self.wait_until(lambda: self.alerts, 10)
            if not self.page.evaluate(in_page("wasAlerted"), {"said": self.alerts, "alert": alert}):
                raise RuntimeError(f"no alert said {alert!r}")

    def read(
        self, rules: list[Fields], next_page: Fields | None = None, scroll: bool = False, single_page: bool = False
    ) -> None:
        if earlier := self.earlier_reading:
            self.earlier_reading = None
            self.wait_until(lambda: self.page.evaluate(in_page("reading"), self.fill(rules)) != earlier, 10)
        while True:
            self.page.wait_for_load_state("networkidle")
            self.page.evaluate(in_page("refuseErrorPage"))
            loading = {"rules": self.fill(rules), "last": None, "patience": 3000}
            while scroll and (last := self.page.evaluate(in_page("scrollForRows"), loading)):
                loading["last"] = last
            text = self.page.inner_text("body")
            values = self.page.evaluate(in_page("applyRules"), self.fill(rules))["values"] if rules else [[text]]
            for rule, value in zip(rules or [{"at": ""}], values, strict=True):
                *parents, key = [
                    part.replace("~1", "/").replace("~0", "~") for part in f"output{rule['at']}".split("/")
                ]
                place = self.result
                for parent in parents:
                    place[parent] = place.get(parent) or {}
                    place = place[parent]
                place[key] = (place.get(key) or []) + value if isinstance(value, list) else value
            more = [found for found in self.matches(next_page) if found.is_enabled()] if next_page else []
            if not more:
                if (next_page or single_page) and self.page.evaluate(in_page("offersMoreRows")):
                    raise RuntimeError("the list goes on over pages that this script cannot reach")
                return
            more[0].click()
            self.page.wait_for_function("before => document.body.innerText !== before", arg=text)


def in_page(name: str) -> str:
    return f"(first, second) => {{\n{IN_PAGE}\nreturn errand.default.{name}(first, second);\n}}"


def run(inputs: dict[str, str]) -> Any:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM"))
        flow = Flow(browser.new_context().new_page(), inputs)
        steps(flow)
        flow.finish()
        return flow.result["output"]


IN_PAGE = ""  # filled in on export

if __name__ == "__main__":
    print(json.dumps(run(json.loads(sys.argv[1]) if len(sys.argv) > 1 else {})))
