"""Finding runs, noticing what waits, and editing what is stored."""

import re
import uuid
from datetime import date

from playwright.sync_api import expect

from harness import act, done, reply
from harness.pages import QUOTE, sign_up


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_a_question_shows_on_every_page_and_an_outage_is_said(viewer, errand, model, audit):
    model.play(act("ask", question="Which size?"), done())
    viewer.get_by_role("link", name="Vaults").click()
    errand.run("Buy boots")
    expect(viewer).to_have_title(re.compile(r"^\(\d+\) Vaults"))
    audit("waiting")
    viewer.context.set_offline(True)
    expect(viewer.get_by_text("Offline. This page shows how things were at")).to_be_visible()
    viewer.context.set_offline(False)
    expect(viewer.get_by_text("Offline.")).to_have_count(0)
    viewer.get_by_role("link", name="has a question: Buy boots").click()
    viewer.get_by_label("Your answer").fill("42")
    press(viewer, "Answer")
    expect(viewer).to_have_title("Buy boots · Errand")


def test_searching_paging_and_a_run_in_full(viewer, errand, model, site, audit):
    word, session, number = uuid.uuid4().hex, errand.session(sign_up(site)), 2**53 + 1
    model.play(done(output={"rows": [{"id": number, "name": "=1+1"}]}))
    options = {"session_id": session.id, "response_format": {"type": "object", "title": "Ledger"}}
    errand.succeed(f"Größe {word}\n" + "A long line. " * 60 + "\nThe last line", metadata={"order": 7}, **options)
    for index in range(25):
        errand.succeed(f"{word} {index}", **options)
    viewer.get_by_label("Words").fill(word.upper())
    viewer.get_by_label("To").fill(str(date.today()))
    press(viewer, "Search")
    viewer.wait_for_url("**q=*")
    expect(viewer.get_by_role("row")).to_have_count(26)
    audit("search")
    press(viewer, "Older")
    viewer.get_by_role("link", name="Größe").click()
    expect(viewer.get_by_role("cell", name=str(number))).to_be_visible()
    assert viewer.locator(".written").last.inner_text().endswith("\nThe last line")
    for summary in ["Schema", "All checks", "All requests"]:
        viewer.get_by_text(summary).last.click()
    expect(viewer.get_by_text('"Ledger"').last).to_be_visible()
    press(viewer, "Copy JSON")
    assert str(number) in viewer.evaluate("navigator.clipboard.readText()")
    with viewer.expect_download() as download:
        viewer.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text("utf-8-sig").split() == ["id,name", f"{number},'=1+1"]
    audit("run-in-full")
    viewer.go_back()
    expect(viewer.get_by_role("button", name="Newer")).to_be_visible()
    viewer.get_by_label("Metadata").fill("order")
    press(viewer, "Search")
    expect(viewer.get_by_text("must be key=value")).to_be_visible()
    viewer.get_by_label("Metadata").fill("order=7")
    press(viewer, "Search")
    expect(viewer.get_by_role("row")).to_have_count(2)
    viewer.get_by_role("link", name="Overview").click()
    expect(viewer.get_by_role("img", name=re.compile(r"[1-9]\d+ unverified"))).to_be_visible()
    audit("overview")


def test_a_function_is_edited_from_its_newest_version_only(viewer, errand, model, site, audit):
    model.play(reply(act("fill", "Name", value="Ada"), act("click", "Submit")), done(evidence=[QUOTE]))
    made = errand.post("/v1/functions", run_id=errand.succeed("Sign up", url=sign_up(site))["id"], name="Enrol")
    path = f"/v1/functions/{made['id']}"
    errand.ok("PATCH", path, {"pin": 1, "schedule": {"cron": "0 9 1 1 *", "timezone": "Asia/Tokyo"}})
    viewer.goto(f"{errand.url}/#/functions/{made['id']}")
    expect(viewer.get_by_text(re.compile(r"09:00.*January \(Asia/Tokyo\)"))).to_be_visible()
    press(viewer, "Edit")
    errand.ok("PATCH", path, {"program": made["program"] | {"task": "Repaired"}})
    viewer.get_by_label("Program").fill(viewer.get_by_label("Program").input_value().replace("Sign up", "Mine"))
    press(viewer, "Save")
    expect(viewer.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    press(viewer, "Close")
    press(viewer, "Changes")
    expect(viewer.locator("ins")).to_contain_text("Repaired")
    audit("changes")
    press(viewer, "Done")
    press(viewer, "Restore")
    expect(viewer.get_by_role("button", name="Read")).to_have_count(3)
    assert [errand.get(path)[name] for name in ["version", "pinned"]] == [3, True]
    errand.ok("DELETE", path)


def test_editing_a_login_and_a_persona_and_reading_mail_and_a_profile(viewer, errand, audit):
    address = f"{uuid.uuid4().hex}@example.com"
    persona = errand.post("/v1/personas", first_name="Kim", last_name="Berg", email=address)
    html = '<p>Hello <img src=x onerror=alert(1)><a href="https://shop.test/ok?uid=5&amp;token=ab_cd">Confirm</a> <a href="javascript:alert(1)">No</a>'
    errand.post("/v1/messages", to=address, subject="Welcome", html=html, text="Plainly put")
    errand.post("/v1/messages", to=address, subject="Only a subject")
    viewer.goto(f"{errand.url}/#/personas/{persona['id']}")
    viewer.get_by_text("Welcome").click()
    expect(viewer.locator(".written a")).to_have_attribute("href", "https://shop.test/ok?uid=5&token=ab_cd")
    expect(viewer.get_by_text("Only a subject")).to_be_visible()
    expect(viewer.locator("pre")).to_have_text("Plainly put")
    audit("mail")
    press(viewer, "Edit")
    viewer.get_by_label("Email").fill("+44 20 7946 0000")
    press(viewer, "Save")
    expect(viewer.get_by_role("alert")).to_contain_text("“Email” is not an address")
    viewer.get_by_label("Email").fill(address)
    viewer.get_by_label("Last name").fill("Dahl")
    press(viewer, "Save")
    expect(viewer.get_by_role("heading", name="Kim Dahl")).to_be_visible()

    vault = f"/v1/vaults/{persona['vault_id']}"
    login = errand.post(f"{vault}/credentials", url="shop.test", username="kim", password="hunter2hunter2")
    viewer.get_by_role("link", name="Its vault").click()
    viewer.get_by_role("row", name="shop.test").get_by_role("button", name="Edit").click()
    viewer.get_by_label("User name").fill("kim.dahl")
    press(viewer, "Save")
    expect(viewer.get_by_role("dialog")).to_have_count(0)
    [edited] = errand.get(f"{vault}/items")["items"]
    assert edited["fields"] == login["fields"]
    assert (
        errand.refused("POST", f"{vault}/credentials", {"url": "shop.test", "username": "x", "replaces": login["id"]})[
            0
        ]
        == 409
    )
    edited = errand.post(f"{vault}/credentials", url="shop.test", totp_secret="JBSWY3DPEHPK3PXP" * 2)
    other = errand.post(f"{vault}/credentials", url="shop.test", username="bo", password="pw", replaces=edited["id"])
    assert "totp" in edited["fields"] and sorted(other["fields"]) == ["password", "username"]

    profile = errand.post("/v1/profiles", name="Shop", storage_state=".shop.test\tTRUE\t/\tFALSE\t0\ta\t1\r")
    viewer.goto(f"{errand.url}/#/profiles/{profile['id']}")
    expect(viewer.get_by_role("listitem")).to_have_text("shop.test")
    audit("profile")


def test_a_long_table_is_drawn_to_its_end_as_it_is_scrolled(viewer, errand, model, site):
    model.play(done(output=[{"name": f"Ware {number}"} for number in range(700)]))
    run = errand.run("List all", url=site.page("<p>Lager"), response_format={"type": "array"})
    viewer.goto(f"{errand.url}/#/runs/{run['id']}")
    rows = viewer.locator(".output tbody tr")
    expect(rows.first).to_have_text("Ware 0")
    while (count := rows.count()) < 700:
        rows.last.scroll_into_view_if_needed()
        expect(rows).not_to_have_count(count)
    expect(rows.last).to_have_text("Ware 699")
