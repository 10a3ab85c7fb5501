from playwright.sync_api import expect

from harness import eventually
from harness.pages import Office


def test_a_person_shows_a_job_once_and_it_replays_with_no_model(viewer, errand, model, site, audit):
    office, session = Office(site), errand.session(site.url)
    viewer.goto(f"{errand.url}/#/sessions/{session.id}")
    viewer.get_by_role("button", name="Record a function").click()
    expect(viewer.get_by_role("textbox", name="Address")).to_have_value(f"{site.url}/anmelden")
    screen = viewer.locator("canvas")

    def click(name):
        [x, y, width, height] = eventually(
            lambda: [one for one in session.observe()["elements"] if one["name"] == name]
        )[0]["box"]
        scale = screen.bounding_box()["width"] / 1280
        screen.click(position={"x": (x + width / 2) * scale, "y": (y + height / 2) * scale}, force=True)

    click("Name")
    viewer.keyboard.type("adx")
    for key in ["Backspace", "a", "Tab", *"sehr geheim", "Enter"]:
        viewer.keyboard.press(key)
    click("Ware")
    for key in [*"Tee", "Tab", "ArrowDown"]:
        viewer.keyboard.press(key)
    click("Eilig")
    click("Buchen")
    eventually(lambda: "wurde gebucht" in session.text)
    viewer.get_by_role("button", name="Save as function").click()
    dialog = viewer.get_by_role("dialog")
    expect(dialog).to_contain_text("{{vault.password}}")
    dialog.get_by_label("Name").fill("Buchen")
    dialog.get_by_label("Parameters").fill("item=Tee\ndepot=Ulm")
    audit("demonstration")
    dialog.get_by_role("button", name="Save").click()
    expect(viewer.get_by_role("heading", name="Buchen")).to_be_visible()

    path, office.token = "/v1/functions/" + viewer.url.split("/")[-1], "2"
    assert "geheim" not in str(errand.get(path))
    viewer.get_by_label("File", exact=False).set_input_files(
        {"name": "waren.csv", "mimeType": "text/csv", "buffer": b"Item;Depot\nReis;Kiel\n"}
    )
    viewer.get_by_role("button", name="Start").click()
    expect(viewer.get_by_role("link", name="Their results so far")).to_be_visible()
    run = errand.wait(errand.get(f"/v1/runs?function_id={path.split('/')[-1]}")["items"][0])
    assert (run["verified"], model.bodies) == (True, []), run["error"]
    assert site.hits("/add")[-1].form == {"item": "Reis", "depot": "Kiel", "fast": "on"}

    errand.ok("PATCH", path, {"program": errand.get(path)["program"] | {"task": "Buche {{item}}"}})
    viewer.reload()
    audit("function-shown")
    viewer.get_by_role("button", name="Changes").click()
    expect(viewer.locator("ins")).to_contain_text("Buche {{item}}")
    audit("function-changes")
