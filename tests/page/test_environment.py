"""A session's device, place, blocked requests, window and extensions."""

import io
import json
import zipfile

import pytest
from PIL import Image

from harness import Errand, Response, act, done, eventually

FACTS = """Promise.all([new Promise((got) => navigator.geolocation.getCurrentPosition(({coords}) => got(coords.latitude), () => got(null))),
    navigator.permissions.query({name: 'camera'}).then(({state}) => state), innerWidth, navigator.maxTouchPoints,
    ...['pointer: coarse', 'prefers-color-scheme: dark'].map((query) => matchMedia(`(${query})`).matches)])"""
PHONE = {"device": "phone", "color_scheme": "dark", "geolocation": {"latitude": 48.1, "longitude": 11.5}}


@pytest.fixture(scope="module")
def extended(_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    (folder / "ads").write_text("[Adblock Plus 2.0]\n||127.0.0.2^$third-party\n@@/needed.js\n/banner-$image\n")
    lists = {"ERRAND_AD_LISTS": folder / "ads", "ERRAND_TRACKER_LISTS": folder / "none"}
    with Errand(_model, ERRAND_ALLOW_EXTENSIONS="true", **lists) as errand:
        yield errand


def package(files, folder="", **manifest):
    content = io.BytesIO()
    manifest = {"manifest_version": 3, "name": "Helper", "version": "1"} | manifest
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in (files | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(folder + name, text)
    return {"file": ("helper.zip", content.getvalue())}


def test_a_phone_in_the_dark_somewhere_holds_for_new_tabs_and_for_a_function(show, errand, site, model):
    page = show("<a href=/next target=_blank>Next</a>", **PHONE, permissions=["camera"])
    site["/next"] = "<button onclick='this.textContent = innerWidth'>Measure</button>"
    page.must("click", "Next")
    assert page.js(FACTS) == [48.1, "granted", 412, 5, True, True] and page.info["device"] == "phone"
    assert all(
        "Android" in hit.headers["user-agent"] and "Mobile" in hit.headers["user-agent"]
        for hit in site.requests[:1] + site.hits("/next")
    )
    assert show("Plain").js(FACTS)[2:] == [1280, 0, False, False]

    model.play(act("click", "Measure"), done(evidence=["412"]))
    run = errand.succeed(url=f"{site.url}/next", **PHONE)
    function = errand.post("/v1/functions", run_id=run["id"], name="measure")
    call = errand.wait(errand.post(f"/v1/functions/{function['id']}/runs", heal=False))
    assert call["status"] == "succeeded" and call["request"]["device"] == "phone"
    assert "latitude" in errand.refused("POST", "/v1/sessions", {"geolocation": {"latitude": 91, "longitude": 0}})[2]


def test_what_is_blocked_is_not_fetched(extended, site, other_site):
    site["*"] = other_site["*"] = Response("", headers={"content-type": "text/javascript"})
    url = site.page(f"""<img src=/photo.png><img src=/banner-1.png><script src={other_site.url}/ad.js></script>
        <script src={other_site.url}/needed.js></script><iframe src={other_site.url}/frame></iframe>
        <style>@font-face {{ font-family: own; src: url(/own.woff) }}</style><p style='font-family: own'>Text""")

    def fetched(*block):
        site.requests.clear()
        other_site.requests.clear()
        with extended.session(url, block=block):
            return {hit.path for hit in site.requests + other_site.requests} - {"/", "/favicon.ico"}

    assert fetched("ads") == {"/photo.png", "/needed.js", "/own.woff"}
    assert fetched("images", "fonts") == {"/ad.js", "/needed.js", "/frame"}
    assert extended.session(f"{other_site.url}/banner-2", block=["ads"]).close()
    assert "ERRAND_TRACKER_LISTS" in extended.refused("POST", "/v1/runs", {"task": "Go", "block": ["trackers"]})[2]


def test_a_window_is_under_the_same_guards(errand, site, private_site):
    site["/file"] = Response("a,b", headers={"content-disposition": "attachment; filename=rows.csv"})
    url = site.page(f"""<form method=post action=/order><select aria-label=Size><option>S<option>M</select><button>Order</button></form>
        <a href=/file>Export</a><a href=/ target=_blank>Again</a><img src={private_site.url}/inside>""")
    with errand.session(url, headless=False, read_only=True, viewport={"width": 1000, "height": 600}) as page:
        assert page.js(
            "[navigator.userAgent.includes('Headless'), navigator.webdriver, outerHeight > innerHeight]"
        ) == [False, True, True]
        assert Image.open(io.BytesIO(errand.get(f"{page.path}/screenshot"))).size == (1000, 600)
        page.must("select", "Size", value="M")
        assert page.fails("click", "Order")[0] == "write_blocked"
        assert page.must("click", "Export")["effects"]["downloads"][0]["name"] == "rows.csv"
        assert len(page.must("click", "Again")["observation"]["tabs"]) == 2
        page.must("close_tab")
        assert page.must("close_tab")["observation"]["url"] == "about:blank"
        assert page.fails("goto", url=private_site.url)[0] == "blocked_address"
    assert not site.writes and private_site.connections == 0
    eventually(lambda: not errand.children("Xvfb"))


def test_an_extension_works_and_reaches_nothing_that_a_page_could_not(extended, errand, site, private_site):
    worker = f"""chrome.runtime.onMessage.addListener((_, sender, answer) => {{
        const tried = (work) => work.then(() => 'reached', () => 'stopped');
        Promise.all([fetch('{site.url}/read'), fetch('{site.url}/write', {{method: 'POST'}}), fetch('{private_site.url}'),
            fetch('file:///etc/hostname'), chrome.tabs.create({{url: 'file:///etc/hostname'}})].map(tried)).then(answer);
        chrome.tabs.create({{url: 'chrome://settings', active: false}});
        return true }})"""
    script = "document.querySelector('button')?.addEventListener('click', async () => document.body.append(String(await chrome.runtime.sendMessage(1))))"
    manifest = {"background": {"service_worker": "worker.js"}, "host_permissions": ["<all_urls>", "file:///*"]}
    manifest |= {"content_scripts": [{"matches": ["<all_urls>"], "js": ["js/page.js"]}], "permissions": ["tabs"]}
    files = package({"worker.js": worker, "js/page.js": script, "../outside": ""}, "helper/", **manifest)
    added, site["/read"] = extended.ok("POST", "/v1/extensions", files=files), ""
    with extended.session(site.page("<button>Try</button>"), extensions=[added["id"]], read_only=True) as page:
        page.act("click", "Try")
        eventually(lambda: "reached" in page.text)
        assert "reached,stopped,stopped,stopped,stopped" in page.text
        eventually(lambda: [tab["url"] for tab in page.observe()["tabs"]] == [f"{site.url}/"])
    assert not site.writes and private_site.connections == 0

    assert '"proxy"' in extended.refused("POST", "/v1/extensions", files=package({}, permissions=["proxy"]))[2]
    with_header = {"extensions": [added["id"]], "headers": {"x-token": "1"}}
    assert "header_sites" in extended.refused("POST", "/v1/sessions", with_header)[2]
    assert "no ZIP" in extended.refused("POST", "/v1/extensions", files={"file": b"text"})[2]
    assert errand.refused("POST", "/v1/extensions", files=files)[0] == 403
    assert extended.get("/v1/extensions")["items"] == [added]
    extended.ok("DELETE", f"/v1/extensions/{added['id']}")
    assert extended.refused("POST", "/v1/sessions", {"extensions": [added["id"]]})[0] == 404
