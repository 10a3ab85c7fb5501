import time

from harness import Gate, Response


def test_every_selector_form(show):
    page = show("""<form onsubmit='return false'><label>City <input placeholder="Where to" id=city></label><button><b>Search</b></button></form>
        <ul><li>Ada <a href=#1>Edit</a><li>Bob <a href=#2>Edit</a></ul><a href=#3 hidden>Edit</a>""")
    for selector in ["#city", "css=form input", "xpath=//input", "placeholder=Where", "label=City", "textbox=City"]:
        assert page.must("fill", selector=selector, value="x")["target"]["name"] == "City"
    for selector in [
        "text=Search",
        "button=search",
        "form >> button",
        "form >> role=button",
        'role=button[name="Search"i]',
    ]:
        assert page.must("click", selector=selector)["target"]["role"] == "button"
    for selector in ["link=Edit >> nth=1", 'li:has-text("Bob") a', 'li:has-text("bob") >> text=Edit']:
        assert page.must("hover", selector=selector)["target"]["url"].endswith("#2")
    code, message = page.fails("click", selector="link=Edit")
    assert code == "ambiguous_selector" and message.count('link "Edit" [ref=') == 2
    for selector in ["a[", "role=css[name=input]"]:
        assert page.fails("click", selector=selector)[0] == "invalid_selector"
    assert page.fails("click", selector="#nothing")[0] == "not_found"


def test_what_covers_a_target_is_named(show):
    page = show(
        "<button onclick='document.title=1'>Buy</button><div style='position:fixed;inset:0;background:#eee'>We value your privacy</div>"
    )
    code, message = page.fails("click", selector="button=Buy")
    assert code == "covered" and "We value your privacy" in message and page.js("document.title") == ""


def test_a_target_is_got_out_from_under_a_sticky_header(show):
    page = show(
        "<header style='position:fixed;top:0;height:450px;width:100%;background:#eee'>Head</header><div style='height:1500px'></div><button onclick='document.title=1'>Buy</button><div style='height:1500px'></div>"
    )
    assert page.must("click", "Buy")["observation"]["title"] == "1"


def test_a_click_waits_until_its_target_is_enabled_and_still(show):
    page = show("<button id=b disabled onclick='document.title = this.getAnimations().length'>Go</button>")
    ref = page.ref("Go")
    page.js("setTimeout(() => { b.disabled = false; b.animate([{marginLeft: '0'}, {marginLeft: '600px'}], 300) }, 900)")
    assert page.must("click", ref=ref)["observation"]["title"] == "0"


def test_buttons_counts_modifiers_points_and_hovering(show):
    page = show("""<style>#tip{display:none} #h:hover #tip{display:block}</style><canvas width=200 height=100 style='display:block'></canvas>
        <button>B</button><div id=h onclick=''>Help<p id=tip>A tip</p></div>
        <script>let log = []; for (const type of ['click', 'dblclick', 'contextmenu']) addEventListener(type, e => log.push(`${type} ${e.target.localName} ${e.shiftKey} ${e.isTrusted}`))</script>""")
    page.must("click", "B", button="right")
    page.must("click", "B", modifiers=["Shift"])
    page.must("click", x=50, y=50, count=2)
    assert page.js("log") == [
        "contextmenu button false true",
        "click button true true",
        *["click canvas false true"] * 2,
        "dblclick canvas false true",
    ]
    assert "A tip" in page.must("hover", "Help")["observation"]["snapshot"]
    assert page.fails("click", x=5000, y=1)[0] == "not_visible"


def test_dragging_natively_and_by_mouse_events(show):
    page = show("""<p draggable=true ondragstart='event.dataTransfer.setData(`text`, `card`)'>Card</p>
        <p id=bin ondragover='event.preventDefault()' ondrop='document.title = event.dataTransfer.getData(`text`)'>Bin</p>
        <p onmousedown='onmouseup = null; window.onmouseup = e => document.title = e.clientX + `,` + e.clientY'>Knob</p>""")
    assert page.must("drag", "Card", to={"selector": "#bin"})["observation"]["title"] == "card"
    assert page.must("drag", "Knob", to={"x": 300, "y": 400})["observation"]["title"] == "300,400"


def test_a_click_returns_what_it_started(show, site):
    site["/slow"] = lambda _: time.sleep(0.7) or "Order placed"
    page = show("""<button onclick="setTimeout(async () => out.textContent = await (await fetch('/slow')).text(), 200)">Order</button><p id=out></p>
        <button>Nothing</button><a href=/slow>Leave</a>""")
    assert not page.must("click", "Nothing")["effects"]["changed"]
    result = page.must("click", "Order")
    assert "Order placed" in result["observation"]["snapshot"] and result["effects"]["changed"]
    assert page.must("click", "Leave")["observation"]["snapshot"] == "Order placed"


def test_a_ticker_and_a_long_poll_are_not_waited_for(show, site):
    site["/poll"] = poll = Gate()
    page = show(
        "<p id=t></p><button>Idle</button><script>setInterval(() => t.textContent = Date.now(), 30); fetch('/poll')</script>"
    )
    effects = page.must("click", "Idle")["effects"]
    assert not poll.opened.is_set() and (effects["changed"], effects["pending_requests"]) == (False, [])


def test_failed_requests_and_the_console_are_reported(show, site):
    site["/send"] = Response("no", 500)
    effects = show(
        "<button onclick=\"fetch('/send', {method: 'POST'}); console.warn('careful', 1); missing()\">Send</button>"
    ).must("click", "Send")["effects"]
    assert [(r["method"], r["status"]) for r in effects["failed_requests"]] == [("POST", 500)]
    assert (
        effects["console"][0] == {"level": "warning", "text": "careful 1"}
        and "missing is not defined" in effects["console"][1]["text"]
    )


def test_history_and_failed_navigation(show, site):
    page = show("<p>One</p>")
    assert page.fails("back")[0] == "no_history"
    page.must("goto", url=site.page("<p>Two</p>", "/two"))
    assert [page.must(kind)["observation"]["snapshot"] for kind in ["back", "forward", "reload"]] == [
        "One",
        "Two",
        "Two",
    ]
    assert page.must("goto", url=f"{site.url}/none")["effects"]["navigation"]["status"] == 404
    site["/empty"] = Response("", 204)
    assert page.fails("goto", url=f"{site.url}/empty")[0] == "navigation_failed"


def test_tabs_and_popups(show, site):
    site.page("<button onclick='window.close()'>Finish</button>", "/popup")
    page = show(
        "<a href=/popup target=_blank>Link</a><button onclick=\"setTimeout(() => window.open('/popup'), 200)\">Later</button>"
    )
    result = page.must("click", "Later")
    assert result["effects"]["new_tabs"] == ["t2"] and "Finish" in result["observation"]["snapshot"]
    result = page.must("click", "Finish")
    assert result["effects"]["closed_tabs"] == ["t2"] and "Later" in result["observation"]["snapshot"]
    assert "Finish" in page.must("click", "Link")["observation"]["snapshot"]
    assert "Later" in page.must("switch_tab", tab="t1")["observation"]["snapshot"]
    assert "Finish" in page.must("new_tab", url=f"{site.url}/popup")["observation"]["snapshot"]
    assert [(tab["id"], tab["active"]) for tab in page.must("close_tab")["observation"]["tabs"]] == [
        ("t1", True),
        ("t3", False),
    ]


def test_dialogs(errand, site):
    page = errand.session()
    url = site.page(
        "<script>alert('Welcome')</script><button onclick=\"document.title = confirm('Delete?')\">Delete</button><button onclick=\"document.title = prompt('Name?')\">Name</button>"
    )
    assert page.must("goto", url=url)["effects"]["dialogs"] == [{"type": "alert", "message": "Welcome"}]
    name = page.ref("Name")
    assert page.must("click", "Delete")["observation"]["dialog"] == {"type": "confirm", "message": "Delete?"}
    assert page.fails("click", ref=name)[0] == "dialog_open"
    assert page.must("dialog", accept=False)["observation"]["title"] == "false"
    page.must("click", ref=name)
    assert page.must("dialog", accept=True, text="Ada")["observation"]["title"] == "Ada"
    assert page.fails("dialog", accept=True)[0] == "no_dialog"


def test_waiting_scrolling_and_evaluating(show):
    page = show("<p id=p>Loading</p><div style='height:2000px'></div>")
    page.js("setTimeout(() => p.outerHTML = '<h1>Ready</h1>', 900)")
    assert "Ready" in page.must("wait", gone="Loading")["observation"]["snapshot"]
    page.must("wait", selector="h1", text="ready")
    assert page.fails("wait", text="Never", ms=100)[0] == "timeout"
    assert page.must("scroll", direction="down", amount=300)["value"] == {"moved": 300, "at_end": False}
    assert page.must("scroll", direction="down", amount=9000)["value"]["at_end"]
    assert (
        page.js("Promise.resolve({a: [1]})") == {"a": [1]}
        and page.fails("evaluate", expression="nope()")[0] == "script_error"
    )


def test_workers_of_every_kind_run(show, site):
    for name, code in {
        "outer": "new Worker('/inner.js').onmessage = event => postMessage(event.data)",
        "inner": "postMessage('nested')",
        "shared": "onconnect = event => event.ports[0].postMessage('shared')",
        "service": "onactivate = () => clients.claim(); onfetch = event => event.respondWith(new Response('served'))",
    }.items():
        site[f"/{name}.js"] = Response(code, headers={"content-type": "text/javascript"})
    page = show("hi")
    assert page.js("new Promise(done => new Worker('/outer.js').onmessage = event => done(event.data))") == "nested"
    assert (
        page.js("new Promise(done => new SharedWorker('/shared.js').port.onmessage = event => done(event.data))")
        == "shared"
    )
    page.js("navigator.serviceWorker.register('/service.js').then(() => navigator.serviceWorker.ready).then(() => 1)")
    assert page.must("reload")["observation"]["snapshot"] == "served"


def test_an_animation_on_an_interval_is_waited_for(show):
    page = show("""<p id=p style='opacity:0'>Faded in</p>
        <button onclick='let ticks = 0, timer = setInterval(() => ++ticks > 15 && (p.style.opacity = 1) && clearInterval(timer), 13)'>Show</button>""")
    assert "Faded in" in page.must("click", "Show")["observation"]["snapshot"]


def test_a_drop_down_may_show_the_value_of_the_chosen_option(show):
    page = show("""<div id=box style="cursor:pointer;width:200px" onclick="menu.hidden = !menu.hidden">ltr</div>
        <div id=menu hidden style="position:absolute;background:white;cursor:pointer"
          onclick="box.textContent = event.target.dataset.value; menu.hidden = true">
        <div data-value=ltr>Links nach rechts</div><div data-value=rtl>Rechts nach links</div></div>""")
    assert page.must("select", selector="#box", value="Rechts nach links")["value"] == ["Rechts nach links"]
