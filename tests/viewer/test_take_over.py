"""A person in the live view. What they see is read from the picture's pixels."""

import base64

import pytest
from playwright.sync_api import expect

from harness import Response, eventually

RED, GREEN, BLUE = "#f00", "#0f0", "#00f"
STYLE = "<style>body > * { position: absolute; left: 0; width: 300px; height: 50px; margin: 0 }</style>"


def turns(colour):
    return f"document.documentElement.style.background = '{colour}'"


class Screen:
    def __init__(self, visitor, session):
        self.visitor, self.layer = visitor, visitor.get_by_label("The remote page")
        visitor.goto(session.info["viewer_url"])
        expect(visitor.get_by_label("Address")).not_to_have_value("")

    def place(self, x, y):
        box = self.layer.bounding_box()
        scale = box["width"] / self.visitor.evaluate("document.querySelector('canvas').width")
        return box["x"] + x * scale, box["y"] + y * scale

    def click(self, x, y, **options):
        self.visitor.mouse.click(*self.place(x, y), **options)

    def shows(self, colour):
        self.visitor.wait_for_function(
            """(colour) => [...document.querySelector('canvas').getContext('2d').getImageData(600, 500, 1, 1).data]
                .slice(0, 3).map((part) => (part > 127 ? 'f' : '0')).join('') === colour.slice(1)""",
            arg=colour,
        )


@pytest.fixture
def take_over(visitor, show):
    def start(html):
        session = show(f"<html style='background: {RED}'>{STYLE}<body>{html}")
        (screen := Screen(visitor, session)).shows(RED)
        return session, screen

    return start


def test_the_picture_follows_the_tabs(take_over, visitor, site):
    site.page(f"<title>Second</title><html style='background: {BLUE}'>", "/second")
    _, screen = take_over(
        f'<title>First</title><a href=/second target=_blank>Open</a><button style="top: 100px" onclick="{turns(GREEN)}">Go</button>'
    )
    screen.click(20, 10)
    screen.shows(BLUE)
    visitor.get_by_role("button", name="First").click()
    screen.shows(RED)
    screen.click(20, 120)
    screen.shows(GREEN)


def test_selects_dates_prompts_and_the_clipboard(take_over, visitor, audit):
    session, screen = take_over(
        f"""<select id=country onchange="{turns(GREEN)}"><option>Österreich<option disabled>Peru<option value=jp>日本<option value=nippon>日本</select>
        <input id=day type=date style="top: 100px" onchange="{turns(BLUE)}">
        <input id=code value=KX-4417 style="top: 200px"><input id=copy style="top: 300px">
        <button style="top: 400px" onclick="this.value = prompt('Name?', 'Ada'); {turns(RED)}">Ask</button>"""
    )
    screen.click(100, 25)
    expect(visitor.get_by_role("button", name="Peru")).to_be_disabled()
    audit("picker")
    visitor.get_by_role("button", name="日本").last.click()
    screen.shows(GREEN)
    screen.click(285, 125)
    visitor.get_by_label("Value", exact=True).fill("2027-03-26")
    visitor.keyboard.press("Enter")
    screen.shows(BLUE)
    screen.click(200, 225)
    for key in ["Control+a", "Control+c"]:
        visitor.keyboard.press(key)
    expect(visitor.get_by_text("Copied.")).to_be_visible()
    screen.click(200, 325)
    visitor.keyboard.press("Control+v")
    screen.click(200, 425)
    expect(visitor.get_by_label("Your reply")).to_have_value("Ada")
    visitor.get_by_role("button", name="OK").click()
    screen.shows(RED)
    values = session.js("[...document.querySelectorAll('select, input, button')].map((field) => field.value)")
    assert values == ["nippon", "2027-03-26", "KX-4417", "KX-4417", "Ada"]


def test_a_file_and_a_basic_sign_in(take_over, visitor, site, audit):
    wanted = "Basic " + base64.b64encode(b"ada:hunter2hunter2").decode()
    refusal = Response("No", 401, {"www-authenticate": 'Basic realm="staff"'})
    site["/staff"] = lambda request: (
        f"<html style='background: {BLUE}'>" if request.headers.get("authorization") == wanted else refusal
    )
    session, screen = take_over(
        f'<input type=file onchange="{turns(GREEN)}"><a href=/staff style="top: 100px">Staff</a>'
    )
    screen.click(30, 10)
    visitor.get_by_label("File for the page").set_input_files(
        {"name": "née.txt", "mimeType": "text/plain", "buffer": b"hi"}
    )
    screen.shows(GREEN)
    assert session.js("document.querySelector('input').files[0].name") == "née.txt"
    screen.click(10, 110)
    visitor.get_by_label("User name").fill("ada")
    visitor.get_by_label("Password").fill("hunter2hunter2")
    audit("basic-sign-in")
    visitor.keyboard.press("Enter")
    screen.shows(BLUE)
    expect(visitor.get_by_label("User name")).to_have_count(0)


def test_a_finger_scrolls(take_over, visitor):
    session, screen = take_over(f"<div style='top: 720px; width: 100%; height: 3000px; background: {GREEN}'></div>")
    touch = visitor.context.new_cdp_session(visitor)
    for kind, y in [("touchStart", 680), *(("touchMove", y) for y in range(640, 0, -40)), ("touchEnd", None)]:
        points = [dict(zip("xy", screen.place(400, y), strict=True))] if y else []
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    screen.shows(GREEN)
    assert eventually(lambda: session.js("scrollY")) > 220


def test_no_part_of_a_secret_is_copied(visitor, errand, show, site):
    vault = errand.post("/v1/vaults", name="keys")["id"]
    errand.post(f"/v1/vaults/{vault}/secrets", name="token", value="tiger-walnut", sites=[site.url])
    screen = Screen(visitor, show(f"{STYLE}<body><p>tiger-walnut", vault_id=vault))
    screen.click(10, 10, click_count=2)
    visitor.keyboard.press("Control+c")
    expect(visitor.get_by_text("nothing can be copied")).to_be_visible()
