"""Actions that can seem done when they are not. Each succeeds, or says why it did not."""

import base64

import httpx
import pytest

from harness import Gate, Response, eventually

FAR = "<div style='height: 1500px'></div>"
NATIVE_DRAG = """<div id=card draggable=true>Karte</div>%s
    <div id=bin style='height: 90px' ondragover='return false' ondrop='bin.append(card)'>Ziel</div>"""
MOUSE_DRAG = """<div id=card style='user-select: none' onmousedown='held = true'>Karte</div>%s
    <div id=bin style='height: 90px'>Ziel</div><script>let held = false, clicks = 0; document.body.onclick = () => clicks++;
    onmouseup = event => { if (held && event.target === bin) bin.append(card); held = false }</script>"""


@pytest.mark.parametrize("html", [NATIVE_DRAG, MOUSE_DRAG], ids=["native", "mouse"])
@pytest.mark.parametrize("around", ["%s", "<div style='height: 300px; overflow: auto'>%s</div>"], ids=["page", "area"])
def test_a_drag_scrolls_to_its_destination(show, html, around):
    page = show(around % (html % FAR))
    page.must("drag", selector="#card", to={"selector": "#bin"})
    assert page.js("card.parentNode.id") == "bin"


def test_a_drag_of_what_cannot_be_dragged(show):
    page = show(f"<p id=card>Karte</p>{FAR}<p id=bin>Ziel</p>")
    assert page.fails("drag", selector="#card", to={"selector": "#bin"})[0] == "not_dropped"


def test_a_caller_that_hangs_up_leaves_no_button_held(show, errand, site):
    site["/moving"] = moving = Gate()
    stall = "onmousemove = () => { if (!held) return; onmousemove = null; const call = new XMLHttpRequest(); call.open('GET', '/moving', false); call.send() }"
    page = show(MOUSE_DRAG % "<div style='height: 300px'></div>" + f"<script>{stall}</script>")
    drag = {"type": "drag", "selector": "#card", "to": {"selector": "#bin"}}
    with pytest.raises(httpx.ReadTimeout):
        errand.call("POST", f"{page.path}/actions", drag, timeout=2)
    moving.wait()
    # The next action gets its turn only once the service has let go of the first.
    page.must("switch_tab", tab="t1")
    moving.open()
    eventually(lambda: page.js("!held"))
    page.must("click", selector="#bin")
    assert page.js("[card.parentNode.id, clicks]") == ["", 1]


CLIPBOARD = """<button onclick="navigator.clipboard.writeText('Kode 4711')">Kopieren</button><input id=to aria-label=Ziel>
    <button onclick="navigator.clipboard.readText().then(text => document.title = `[${text}]`, () => document.title = 'refused')">Lesen</button>"""


def test_the_clipboard_works_and_is_the_sessions_own(show, other_site):
    page, other = show(CLIPBOARD), show(CLIPBOARD)
    page.must("click", "Kopieren")
    for session, text in [(page, "Kode 4711"), (other, "")]:
        session.must("press", "Ziel", key="Control+V"), session.must("click", "Lesen")
        assert (
            eventually(lambda session=session: session.js("document.title")) == f"[{text}]"
            and session.js("to.value") == text
        )
    page.must("goto", url=other_site.page(CLIPBOARD))
    page.must("click", "Lesen"), page.must("press", "Ziel", key="Control+V")
    assert eventually(lambda: page.js("document.title")) == "refused" and page.js("to.value") == "Kode 4711"


FORM = """<form action=/sent><input aria-label=Post type=email required oninput='form.checkValidity()'>
    <input aria-label=Ort required><button>Senden</button><button formnovalidate>Entwurf</button>
    <button type=button onclick='form.reportValidity()'>Weiter</button><button type=button onclick='form.checkValidity()'>Prüfen</button></form>"""


def test_a_form_that_the_browser_stops_says_why(show, site):
    page = show(FORM)
    page.must("fill", "Post", value="ada"), page.must("press", "Post", key="m"), page.must("click", "Prüfen")
    attempts = [("click", "Senden", {}), ("click", "Weiter", {}), ("fill", "Post", {"value": "ada", "submit": True})]
    for kind, name, fields in attempts:
        code, message = page.fails(kind, name, **fields)
        assert code == "invalid_form" and '"Post"' in message and "'@'" in message and '"Ort"' in message
    assert not site.hits("/sent") and page.must("click", "Entwurf") and site.hits("/sent")


@pytest.mark.parametrize("value", ["408172", "{{vault.pin}}"])
def test_code_boxes_that_pass_the_focus_along(errand, site, value):
    boxes = "<input style='width: 30px' aria-label=Ziffer oninput='value = value.slice(-1); nextSibling?.focus()'>" * 6
    vault = errand.post("/v1/vaults", name="codes")
    errand.post(f"/v1/vaults/{vault['id']}/secrets", name="pin", value="408172", sites=[site.url])
    page = errand.session(
        site.page(
            f"<p>{boxes}</p><button onclick='fetch(`/${{[...document.querySelectorAll(`input`)].map(box => box.value).join(``)}}`)'>Ok</button>"
        ),
        vault_id=vault["id"],
    )
    page.must("fill", "Ziffer", value=value), page.must("click", "Ok")
    assert site.hits("/408172")


ZONE = "<div id=zone style='height: 90px; border: 1px dashed'>Dateien hier ablegen</div><p id=other style='height: 90px'>Sonst</p>"
TAKE = "event.preventDefault(); event.dataTransfer.files[0].text().then(text => zone.append(text))"


@pytest.mark.parametrize(
    "script",
    [
        f"zone.ondragover = () => false; zone.ondrop = event => {{ {TAKE} }}",
        f"document.ondragover = () => false; document.ondrop = event => {{ if (event.target === zone) {{ {TAKE} }} }}",
    ],
    ids=["its own listener", "the document's"],
)
def test_a_drop_zone_takes_an_upload(show, errand, script):
    page = show(f"{ZONE}<script>{script}</script>")
    file = errand.ok("POST", f"{page.path}/files", files={"file": ("notiz.txt", b"Inhalt")})
    assert page.fails("upload", selector="#other", file_ids=[file["id"]])[0] == "not_a_file_input"
    assert page.must("upload", "Dateien hier ablegen", file_ids=[file["id"]])["value"] == ["notiz.txt"]
    page.must("wait", text="Inhalt")


def test_http_basic_is_answered_from_the_vault_on_its_own_site(errand, site, other_site):
    right = "Basic " + base64.b64encode(b"ada:hunter2hunter2").decode()

    def guarded(request):
        given = request.headers.get("authorization")
        is_right = given == right and request.path != "/strict"
        return (
            f"Willkommen {given}"
            if is_right
            else Response("Nein", 401, {"www-authenticate": f"Basic realm={request.path}"})
        )

    site["*"] = other_site["*"] = guarded
    vault = errand.post("/v1/vaults", name="logins")
    errand.post(f"/v1/vaults/{vault['id']}/credentials", url=site.url, username="ada", password="hunter2hunter2")
    page = errand.session(f"{site.url}/a/", vault_id=vault["id"])
    assert "Willkommen" in page.text and right[6:] not in page.text
    fresh = errand.session(other_site.page(f"<iframe src={site.url}/frame></iframe>", "/lure"), vault_id=vault["id"])
    assert "Willkommen" not in fresh.text and not any("authorization" in hit.headers for hit in site.hits("/frame"))
    for url in [f"{other_site.url}/a/", f"{site.url}/strict"]:
        assert page.act("goto", url=url)["effects"]["navigation"]["status"] == 401
    assert (
        not any("authorization" in request.headers for request in other_site.requests) and len(site.hits("/strict")) < 5
    )


@pytest.mark.parametrize(
    "loop", ["while (!prompt('Name?'));", "for (;;) confirm('Sicher?')", "for (;;) alert('Hallo')"]
)
def test_goto_leaves_a_page_that_keeps_asking(show, site, loop):
    page = show(f'<button onclick="setTimeout(() => {{ {loop} }})">Los</button>')
    page.act("click", "Los")
    assert page.must("goto", url=site.page("<p>Ruhe", "/next"))["observation"]["snapshot"] == "Ruhe"
