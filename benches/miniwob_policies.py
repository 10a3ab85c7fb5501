"""Small policies that solve MiniWoB++ tasks from the REST observation and actions alone. A task's is named after it."""

import re
from collections.abc import Callable
from datetime import datetime

from miniwob_episode import Element, Episode

POLICIES: dict[str, Callable[[Episode], None]] = {}


def solves(*tasks: str) -> Callable[[Callable[[Episode], None]], None]:
    return lambda policy: POLICIES.update(dict.fromkeys(tasks, policy))


def submit(page: Episode) -> None:
    page.click("Submit", "button")


def after(page: Episode, words: str, hint: str = "", role: str | None = None) -> Element:
    """The first such element that follows these words on the page, outside the instruction."""
    refs = re.findall(r"\[ref=(\w+)\]", page.text.split("\n", 1)[1].split(words, 1)[1])
    return next(element for ref in refs for element in page.all(role, hint=hint) if element["ref"] == ref)


def point(element: Element, across: float = 0.5, down: float = 0.5) -> dict[str, float]:
    x, y, width, height = element["box"]
    return {"x": x + width * across, "y": y + height * down}


@solves("click-button", "click-link", "click-dialog-2")
def click_named(page: Episode) -> None:
    page.click("Close" if page.quoted == ["x"] else page.quoted[0])


@solves("click-dialog")
def close_dialog(page: Episode) -> None:
    page.click("Close")


@solves("click-button-sequence")
def click_in_order(page: Episode) -> None:
    page.click("ONE")
    page.click("TWO")


@solves("click-checkboxes", "click-checkboxes-large", "click-option")
def check_named(page: Episode) -> None:
    for name in page.asks("Select (.*) and click")[0].split(", "):
        if name != "nothing":
            page.do("check", page.one(name=name))
    submit(page)


@solves("choose-list", "click-scroll-list")
def select_named(page: Episode) -> None:
    wanted, lists = page.asks("Select (.*) from the")[0], page.all("listbox")
    page.do("select", lists[0] if lists else page.one("combobox"), value=wanted.split(", ") if lists else wanted)
    submit(page)


@solves("enter-text", "enter-text-dynamic", "enter-password")
def enter_quoted(page: Episode) -> None:
    for field in page.all("textbox"):
        page.do("fill", field, value=page.quoted[0])
    submit(page)


@solves("login-user")
def log_in(page: Episode) -> None:
    for field, value in zip(page.all("textbox"), page.quoted, strict=True):
        page.do("fill", field, value=value)
    page.click("Login")


@solves("copy-paste")
def copy_text(page: Episode) -> None:
    source, target = page.one(hint="to-copy"), page.one(hint="answer")
    page.do("press", source, key="Control+A")
    page.do("press", key="Control+C")
    page.do("press", target, key="Control+V")
    submit(page)


@solves("read-table")
def read_table(page: Episode) -> None:
    [value] = re.findall(rf"^\| {page.asks('value of (.*) into')[0]} \| (.*) \|", page.text, re.M)
    page.do("fill", page.one("textbox"), value=value)
    submit(page)


@solves("enter-date", "enter-time")
def enter_moment(page: Episode) -> None:
    written, kind = page.asks(r"Enter (.*) as the (\w+)")
    moment = datetime.strptime(written, "%m/%d/%Y" if kind == "date" else "%I:%M %p")
    page.do("fill", page.one(kind), value=moment.strftime("%Y-%m-%d" if kind == "date" else "%H:%M"))
    submit(page)


def pick_date(page: Episode, written: str) -> None:
    wanted = datetime.strptime(written, "%m/%d/%Y")
    page.do("click", page.one("textbox", hint="datepicker"))
    while (
        shown := datetime.strptime(re.findall(r"^[A-Z][a-z]+ \d{4}$", page.text, re.M)[0], "%B %Y")
    ) != wanted.replace(day=1):
        page.click("Prev" if shown > wanted else "Next")
    page.click(str(wanted.day), "link")


@solves("choose-date", "choose-date-medium")
def choose_date(page: Episode) -> None:
    pick_date(page, page.asks(r"Select (\S+)")[0])
    submit(page)


def suggestion(page: Episode, field: Element, typed: str, fits: Callable[[str], object]) -> None:
    page.do("fill", field, value=typed)
    page.do("click", next(item for item in reversed(page.all()) if item["role"] != "textbox" and fits(item["name"])))


@solves("use-autocomplete")
def autocomplete(page: Episode) -> None:
    start, end = [*page.quoted, ""][:2]
    suggestion(page, page.one("textbox"), start, lambda name: name.startswith(start) and name.endswith(end))
    submit(page)


@solves("book-flight")
def book_flight(page: Episode) -> None:
    kind, origin, destination, date = page.asks(r"the (\w+) one-way flight from: (.*) to: (.*) on (\S+)\.")
    for name, place in [("From:", origin), ("To:", destination)]:
        suggestion(
            page, page.one("textbox", name), place, re.compile(rf"^{re.escape(place)}|\({re.escape(place)}\)").search
        )
    pick_date(page, date)
    page.click("Search")
    minutes = [int(hours) * 60 + int(rest) for hours, rest in re.findall(r"(\d+)h (\d+)m", page.text)]
    offers = [button for button in page.all("button") if "$" in button["name"]]
    costs = minutes if kind == "shortest" else [int(offer["name"].split("$")[1]) for offer in offers]
    page.do("click", offers[costs.index(min(costs))])


def slide(page: Episode, index: int, wanted: int) -> None:
    handle = page.all(hint="ui-slider-handle")[index]
    while (shown := int(re.findall(rf"\[ref={handle['ref']}\] hint=\".*?\"\s+(-?\d+)", page.text)[0])) != wanted:
        page.do("press", handle, key="ArrowRight" if shown < wanted else "ArrowLeft")


@solves("use-slider", "use-slider-2")
def use_sliders(page: Episode) -> None:
    for index, wanted in enumerate(re.findall(r"-?\d+", page.query)):
        slide(page, index, int(wanted))
    submit(page)


@solves("form-sequence")
def slider_then_checkbox(page: Episode) -> None:
    wanted, box = page.asks(r"Select (\S+) .* the (\d)")
    slide(page, 0, int(wanted))
    page.do("check", page.all("checkbox")[int(box) - 1])
    submit(page)


@solves("use-spinner")
def use_spinner(page: Episode) -> None:
    wanted = int(page.asks(r"Select (\S+)")[0])
    for _ in range(abs(wanted)):
        page.do("click", page.one("button", hint="spinner-up" if wanted > 0 else "spinner-down"))
    submit(page)


@solves("drag-box")
def drag_box(page: Episode) -> None:
    page.do("drag", page.one(name="s"), to=point(page.one(name="L")))
    submit(page)


def move_item(page: Episode, source: int, place: int) -> None:
    items = page.all("listitem")
    page.do("drag", items[source], to=point(items[place], down=0.8 if place > source else 0.2))


@solves("drag-items")
def drag_item(page: Episode) -> None:
    name, where = page.asks(r"Drag (\S+) (.*)\.")
    names = [item["name"] for item in page.all("listitem")]
    source = names.index(name)
    places = {"up by": source - 1, "down by": source + 1, "top": 0, "bottom": len(names) - 1}
    place = next((place for words, place in places.items() if words in where), None)
    move_item(page, source, int(re.findall(r"\d", where)[0]) - 1 if place is None else place)


@solves("drag-sort-numbers")
def sort_numbers(page: Episode) -> None:
    for place in range(len(page.all("listitem"))):
        rest = [int(item["name"]) for item in page.all("listitem")][place:]
        if rest.index(min(rest)):
            move_item(page, place + rest.index(min(rest)), place)
    submit(page)


@solves("click-tab")
def click_tab(page: Episode) -> None:
    page.click(page.asks(r"(Tab #\d)")[0], "link")


@solves("click-tab-2", "click-collapsible-2")
def search_panels(page: Episode) -> None:
    for tab in page.all("tab"):
        if not page.all("clickable", page.quoted[0]):
            page.click(tab["name"], "tab")
    page.click(page.quoted[0], "clickable")


@solves("click-menu")
def walk_menu(page: Episode) -> None:
    *parents, item = page.asks("Select (.*)")[0].split(">")
    for parent in parents:
        page.do("hover", page.one("menuitem", parent))
    page.do("click", page.all("menuitem", item)[-1])


@solves("navigate-tree")
def search_tree(page: Episode) -> None:
    while not page.all(name=page.quoted[0]):
        page.do("click", page.one(hint="expandable-hitarea"))
    page.do("click", page.all(name=page.quoted[0])[-1])


@solves("email-inbox")
def handle_email(page: Episode) -> None:
    sender = page.asks(r"email by (\w+)")[0]
    page.do("click", next(row for row in page.all("clickable") if row["name"] == sender))
    if "trash" in page.query or "star icon" in page.query:
        return page.do("click", page.one(hint="trash" if "trash" in page.query else "star"))
    replies = bool(page.quoted)
    page.click("Reply" if replies else "Forward")
    page.do("fill", page.one("textbox"), value=page.quoted[0] if replies else page.asks(r"to (\w+)\.$")[0])
    page.do("click", page.one(hint="send"))


@solves("search-engine")
def search(page: Episode) -> None:
    number = int(page.asks(r"the (\d+)")[0]) - 1
    page.do("fill", page.one("textbox"), value=page.quoted[0])
    page.click("Search")
    if number >= 3:
        page.click(str(number // 3 + 1), "link")
    page.do("click", page.all("link")[number % 3])


@solves("social-media")
def act_on_post(page: Episode) -> None:
    user, action = page.asks(r"user (@\w+)")[0] + " ", page.quoted[0]
    if action in ("Reply", "Retweet", "Like"):
        return page.do("click", after(page, user, action.lower()))
    page.do("click", after(page, user, "more"))
    page.do("click", next(item for item in page.all() if item["name"].startswith(action)))


@solves("phone-book")
def find_contact(page: Episode) -> None:
    name, detail = page.asks(r"Find (\w+) .* their (\w+)")
    while f"## {name}\n" not in page.text:
        page.click(">", "link")
    page.do("click", after(page, f"{detail.title()}:"))


@solves("scroll-text-2")
def scroll_text(page: Episode) -> None:
    page.do("scroll", page.one("textbox"), direction="down" if "bottom" in page.query else "up", amount=5000)
    submit(page)
