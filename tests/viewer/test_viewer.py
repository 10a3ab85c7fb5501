import json
import re
import subprocess

from playwright.sync_api import expect

from harness import Gate, act, done, eventually, reply
from harness.pages import QUOTE, list_of, sign_up


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_the_printed_link_signs_in_once(launch, visitor, audit):
    errand = launch()
    link = eventually(lambda: re.search(r"http\S+code=\w+", errand.log.read_text()))[0]
    visitor.goto(link)
    expect(visitor.get_by_text("No runs yet")).to_be_visible()
    assert visitor.evaluate("document.cookie") == "" and "code" not in visitor.url
    audit("runs-empty")
    press(visitor, "Sign out")
    expect(visitor.get_by_label("API key")).to_be_visible()
    visitor.goto(link)
    visitor.wait_for_url("**/#/runs")
    visitor.wait_for_load_state("networkidle")
    visitor.get_by_label("API key").fill("wrong")
    press(visitor, "Sign in")
    expect(visitor.get_by_role("alert")).to_contain_text("wrong or revoked")
    audit("sign-in")


def test_a_run_from_the_form_to_its_approval_result_and_function(viewer, audit, model, site):
    output = {"tickets": [{"holder": "Thanks", "number": 4417}, {"holder": "Invented", "number": 4417}]}
    model.play(
        reply(
            act("fill", "Name", value="Ada"),
            act("click", "Submit"),
            reason="Send the form",
            plan=["Fill in the form", "Read the ticket"],
        ),
        done("One ticket", output=output, evidence=[QUOTE]),
    )
    viewer.get_by_role("link", name="New run").click()
    viewer.get_by_label("Task").fill("Sign up as Ada's friend")
    viewer.get_by_label("Start URL").fill(sign_up(site))
    viewer.get_by_label("Output schema").fill('{"type": "nope"}')
    viewer.get_by_label("Approval").select_option("consequential")
    press(viewer, "Start run")
    expect(viewer.get_by_role("alert")).to_contain_text("not a valid JSON Schema")
    audit("new-run")
    viewer.get_by_label("Output schema").fill(json.dumps(list_of("tickets", holder="string", number="integer")))
    press(viewer, "Start run")
    expect(viewer.get_by_role("heading", name="Send this request?")).to_be_visible()
    expect(viewer.get_by_role("row", name="name Ada")).to_be_visible()
    expect(viewer.get_by_label("Address")).to_have_value(f"{site.url}/")
    audit("approval")
    assert not site.hits("/thanks")
    press(viewer, "Approve")
    expect(viewer.get_by_role("cell", name="Invented").locator("mark")).to_be_visible()
    expect(viewer.get_by_role("listitem").filter(has_text=f"accepted POST {site.url}/thanks")).to_be_visible()
    with viewer.expect_download() as download:
        viewer.get_by_role("link", name="Download HAR").click()
    assert json.loads(download.value.path().read_text())["log"]["entries"]
    press(viewer, "Previous")
    press(viewer, "Previous")
    expect(viewer.locator(".target")).to_have_count(2)
    audit("run")
    press(viewer, "Step 3")
    press(viewer, "Previous")
    viewer.get_by_text("What the model saw").click()
    assert viewer.locator("pre:visible", has_text="# Task").text_content() == model.prompts[1]

    press(viewer, "Replay")
    press(viewer, "Go to step 2")
    assert 1.5 <= viewer.evaluate("document.querySelector('video').currentTime") < 2
    audit("replay")
    press(viewer, "Copy as curl")
    expect(viewer.get_by_role("status")).to_have_text("Copied.")
    echoed = subprocess.run(
        ["bash", "-c", 'curl() { echo "${@: -1}"; }; ' + viewer.evaluate("navigator.clipboard.readText()")],
        capture_output=True,
        text=True,
    )
    assert json.loads(echoed.stdout)["task"] == "Sign up as Ada's friend"

    press(viewer, "Save as function")
    viewer.get_by_label("Name", exact=True).fill("Get a ticket")
    viewer.get_by_label("Parameters").fill("name = Ada")
    audit("dialog")
    press(viewer, "Save")
    expect(viewer.get_by_role("heading", name="Versions")).to_be_visible()
    press(viewer, "Pin")
    expect(viewer.get_by_role("button", name="Unpin")).to_be_visible()
    audit("function")
    for section in ["Functions", "Runs"]:
        viewer.get_by_role("link", name=section, exact=True).click()
        expect(viewer.get_by_role("heading", name=section, level=1)).to_be_visible()
        audit(section.lower())


def test_taking_over_and_handing_back_through_a_link_with_no_event_stream(visitor, audit, errand, model, site):
    model.play(thinking := Gate(act("click", "Submit")), done(evidence=["Hello Zoë pasted"]))
    site["/hello"] = lambda request: f"Hello {request.query['q']}"
    run = errand.start_run(
        url=site.page(
            "<form action=/hello><input name=q style='position:fixed;inset:0;height:90vh'><button>Submit</button></form>"
        )
    )
    visitor.route("**/events*", lambda route: route.abort())
    visitor.goto(run["viewer_url"])
    thinking.wait()
    press(visitor, "Take over")
    expect(visitor.get_by_text("Pausing")).to_be_visible()
    thinking.open()
    expect(visitor.get_by_role("heading", name="Paused")).to_be_visible()
    expect(visitor.get_by_label("Address")).to_have_value(f"{site.url}/")
    visitor.get_by_label("The remote page").click(position={"x": 40, "y": 40})
    visitor.keyboard.type("Zoëx")
    visitor.keyboard.press("Backspace")
    visitor.evaluate("navigator.clipboard.writeText(' pasted')")
    visitor.keyboard.press("Control+v")
    visitor.keyboard.press("Enter")
    expect(visitor.get_by_label("Address")).to_have_value(re.compile("/hello"))
    audit("takeover")
    press(visitor, "Hand back to the agent")
    expect(visitor.get_by_text("verified", exact=True)).to_be_visible()


def test_html_from_pages_and_models_stays_text_and_a_read_only_link_can_be_framed(
    viewer, audit, errand, model, site, other_site
):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    model.play(reply(done(markup, output=[{markup: markup}], evidence=[markup]), reason=markup, plan=[markup]))
    escaped = markup.replace("<", "&lt;")
    run, dialogs = (
        errand.succeed(
            markup, url=site.page(f"<title>{escaped}</title><p>{escaped}</p>"), response_format={"type": "array"}
        ),
        [],
    )
    viewer.on("dialog", lambda dialog: dialogs.append(dialog.message))
    expect(viewer.get_by_role("link", name=markup)).to_be_visible()
    viewer.get_by_role("link", name=markup).click()
    expect(viewer.get_by_role("columnheader", name=markup)).to_be_visible()
    assert (
        viewer.get_by_text(markup, exact=True).count() >= 6
        and viewer.locator("main img[src=x], main script").count() == 0
        and dialogs == []
    )
    audit("markup")

    viewer.goto(other_site.page(f"<iframe width=1200 height=800 src='{run['embed_url']}'></iframe>"))
    embedded = viewer.frame_locator("iframe")
    expect(embedded.get_by_role("heading", name="Result")).to_be_visible()
    assert embedded.get_by_role("button", name="Delete").count() == 0
    assert "frame-ancestors 'none'" in errand.http.get("/").headers["content-security-policy"]
    viewer.goto(run["viewer_url"][:-4])
    expect(viewer.get_by_role("alert")).to_contain_text("expired")
    audit("bad-link")


def test_managing_sessions_profiles_vaults_personas_and_keys(viewer, audit, errand, site):
    def add(section, opener, action, **fields):
        if section:
            viewer.get_by_role("link", name=section, exact=True).click()
        press(viewer, opener)
        for label, value in fields.items():
            viewer.get_by_role("dialog").get_by_label(label.replace("_", " ")).first.fill(value)
        press(viewer, action)
        expect(viewer.get_by_role("dialog")).to_have_count(0)

    add("Sessions", "New session", "Open", Start_URL=sign_up(site))
    expect(viewer.get_by_label("Address")).to_have_value(f"{site.url}/")
    viewer.wait_for_function(
        "() => document.querySelector('canvas').getContext('2d').getImageData(600, 600, 1, 1).data[0] > 250"
    )
    audit("session")
    add(None, "Save as profile", "Save", Name="Signed in")
    press(viewer, "Close")
    expect(viewer.get_by_role("link", name="Download")).to_be_visible()
    for section, shown in [("Sessions", "closed"), ("Profiles", "Signed in")]:
        viewer.get_by_role("link", name=section, exact=True).click()
        expect(viewer.get_by_role("cell", name=shown).first).to_be_visible()
        audit(section.lower())

    add("Vaults", "New vault", "Make", Name="Shop logins")
    add(None, "Add login", "Save", Site="shop.example.com", User_name="ada", Password="hunter2hunter2")
    expect(viewer.get_by_text("{{vault.password}}")).to_be_visible()
    audit("vault")
    add("Personas", "New persona", "Make", First_name="Robin", Last_name="Reed", Email="robin@example.com")
    errand.post("/v1/messages", to="robin@example.com", subject="Your code", text="123456")
    audit("personas")
    viewer.get_by_role("link", name="Robin Reed").click()
    expect(viewer.get_by_text("Your code")).to_be_visible()
    audit("persona")
    add("Keys", "New key", "Make", What_it_is_for="Nightly job")
    key = viewer.locator("pre").text_content()
    audit("keys")
    viewer.get_by_role("row", name="Nightly job").get_by_role("button").click()
    press(viewer, "Revoke")
    expect(viewer.get_by_role("row", name="Nightly job")).to_contain_text("revoked")
    assert errand.refused("GET", "/v1/runs", key=key)[0] == 401


def test_enter_approves_nothing_and_the_plain_link_gives_no_control(viewer, audit, errand, model, site):
    model.play(act("click", "Submit"), done(success=False))
    run = errand.run(url=sign_up(site), approval="consequential")
    viewer.goto(f"{errand.url}/#/runs/{run['id']}")
    for name, rights, note in [("Copy link", "view", "cannot change"), ("Copy control link", "control", "approve")]:
        press(viewer, name)
        expect(viewer.locator("#notice")).to_contain_text(note)
        assert f".{rights}." in viewer.evaluate("navigator.clipboard.readText()")
    viewer.get_by_label("Message for the agent").fill("No! Wrong person")
    viewer.keyboard.press("Enter")
    audit("approval-message")
    press(viewer, "Reject")
    eventually(lambda: errand.wait(run)["finished_at"])
    assert not site.hits("/thanks") and "No! Wrong person" in model.prompts[1]


def test_a_code_step_is_shown_whole_for_approval_and_then_with_each_action(viewer, audit, errand, model, site):
    text = "for (const name of ['Ada', '<b>Bo</b>'])\n  await page.getByLabel('Name').fill(name)\nawait page.getByText('Submit').click()"
    model.play(act("code", code=text), done(evidence=[QUOTE]))
    run = errand.run(url=sign_up(site), approval="every_step")
    viewer.goto(f"{errand.url}/#/runs/{run['id']}")
    expect(viewer.get_by_role("alert").locator(".code li")).to_have_text(text.splitlines())
    press(viewer, "Approve")
    viewer.get_by_role("button").filter(has_text="It performed 3 actions").click()
    expect(viewer.locator(".performed > li")).to_contain_text(["Line 2: fill", "<b>Bo</b>", "Line 3: click"])
    audit("code")


def test_choosing_a_value_shows_where_it_came_from(viewer, audit, errand, model, site):
    url = site.page("<table><tr><th>Artikel<th>Preis<tr><td>Lampe<td>24,50 €<tr><td>Stuhl<td>89,00 €</table>")
    model.play(done(output=[{"name": "Lampe", "price": 24.5}, {"name": "Stuhl", "price": 98}]))
    viewer.goto(errand.succeed(url=url, response_format={"type": "array"})["viewer_url"])
    expect(viewer.get_by_text('values failed: /1/price is 98, but the page has "89,00 €" there')).to_be_visible()
    viewer.get_by_role("cell", name="24.5").get_by_role("button").click()
    expect(viewer.get_by_role("status").filter(has_text="Lampe").locator("mark")).to_have_text("24,50 €")
    audit("source")
