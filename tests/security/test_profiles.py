from playwright.sync_api import sync_playwright

from harness import chromium

OPEN = "await new Promise(done => { const opening = indexedDB.open('app'); opening.onupgradeneeded = () => opening.result.createObjectStore('s'); opening.onsuccess = () => done(opening.result) })"
WRITE = f"""(async () => {{ document.cookie = 'sid=1'; localStorage.user = 'ada'; const write = ({OPEN}).transaction('s', 'readwrite');
    write.objectStore('s').put({{at: new Date(5), bytes: new Uint8Array([7])}}, 'k'); await new Promise(done => write.oncomplete = done) }})()"""
READ = f"""(async () => {{ const get = ({OPEN}).transaction('s').objectStore('s').get('k'); await new Promise(done => get.onsuccess = done);
    return [document.cookie, localStorage.user, get.result.at.getTime(), get.result.bytes[0]] }})()"""
SAVED = ["sid=1", "ada", 5, 7]


def test_sessions_start_from_their_own_copy_of_a_saved_login(errand, show, other_site):
    first = show("hi")
    first.js(WRITE)
    first.must("goto", url=other_site.page("elsewhere"))
    profile = errand.post(f"{first.path}/profile", name="ada")["id"]
    one, two = show("hi", profile=profile), show("hi", profile={"id": profile, "persist": True})
    one.js("localStorage.user = 'changed by one'")
    assert two.js(READ) == SAVED and len(two.observe()["tabs"]) == 1
    two.js("localStorage.user = 'kept by two'")
    two.close(), one.close()
    assert show("hi", profile=profile).js("localStorage.user") == "kept by two"


def test_sessions_that_persist_one_profile_keep_each_others_changes(errand, show, site, other_site):
    first = show("hi")
    first.js("document.cookie = 'old=1'; document.cookie = 'both=1'; localStorage.old = 1")
    profile = errand.post(f"{first.path}/profile", name="shared")["id"]
    one, two, idle = (show("hi", profile={"id": profile, "persist": True}) for _ in range(3))
    one.js(
        "document.cookie = 'old=; max-age=0'; document.cookie = 'both=one'; localStorage.clear(); localStorage.a = 1"
    )
    two.js("document.cookie = 'both=two'; localStorage.b = 2")
    two.must("goto", url=other_site.page("elsewhere"))
    two.js("document.cookie = 'elsewhere=2'")
    one.close(), two.close(), idle.close()
    state = errand.get(f"/v1/profiles/{profile}/state")
    assert {cookie["name"]: cookie["value"] for cookie in state["cookies"]} == {"both": "two", "elsewhere": "2"}
    assert [[item["name"] for item in origin["localStorage"]] for origin in state["origins"]] == [["a", "b"]]


def test_storage_state_passes_to_and_from_playwright(errand, show, site):
    url = site.page("hi")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        page = browser.new_context().new_page()
        page.goto(url)
        page.evaluate(WRITE)
        profile = errand.post(
            "/v1/profiles", name="imported", storage_state=page.context.storage_state(indexed_db=True)
        )["id"]
        session = show("hi", profile=profile)
        assert session.js(READ) == SAVED
        exported = errand.get(f"/v1/profiles/{errand.post(f'{session.path}/profile', name='again')['id']}/state")
        page = browser.new_context(storage_state=exported).new_page()
        page.goto(url)
        assert page.evaluate(READ) == SAVED
