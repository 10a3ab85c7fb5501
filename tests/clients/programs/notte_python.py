import json
import os
from pathlib import Path
from urllib.request import urlopen

import notte_sdk.endpoints.base
from notte_sdk import NotteClient
from pydantic import BaseModel

notte_sdk.endpoints.base._version_check_performed = True
SITE = os.environ["SITE"]
client = NotteClient()


class Ticket(BaseModel):
    ticket: int


def refusal(call):
    try:
        call()
    except Exception as error:
        return str(error)
    raise AssertionError("it was not refused")


client.health_check()
assert "Accept terms" in client.scrape(SITE)
assert "cloud" in refusal(lambda: client.Session(advanced_stealth=True).start())

profile = client.profiles.create(name="kept")
with client.Vault() as vault:
    vault.add_credentials(url=SITE, username="ada", password="hunter2hunter2")
    assert "ERRAND_NOTTE_READ_SECRETS" in refusal(lambda: vault.get_credentials(url=SITE))
    with client.Session(vault_id=vault.vault_id, profile={"id": profile.profile_id, "persist": True}) as session:
        assert "token=" in session.status().viewer_url and session.session_id in [
            listed.session_id for listed in client.sessions.list()
        ]
        session.execute(type="goto", url=f"{SITE}/more")
        observation = session.observe()
        assert [action.id for action in observation.space.interaction_actions][:4] == [
            "I1",
            "B1",
            "B2",
            "L1",
        ] and observation.screenshot.raw
        session.execute(type="fill", id="I1", value="Ada")
        session.execute(
            type="fill", selector='internal:role=textbox[name="Name"i]', value=" L", clear_before_fill=False
        )
        session.execute(type="check", selector="xpath=//input[@name='terms']", value=True)
        session.execute(type="select_dropdown_option", selector="css=select", value="Japan")
        session.execute(
            type="form_fill",
            value={"email": "ada@example.com", "current_password": "mycoolpassword", "country": "France"},
        )
        values = session.execute(
            type="evaluate_js",
            code="const all = [...document.querySelectorAll('input')]; return all.map(input => input.value.length)",
        )
        assert json.loads(values.data.markdown) == [5, 2, 0, 14, 15]
        session.execute(type="scroll_down", amount=500)
        assert session.observe().metadata.viewport.scroll_y == 500
        session.execute(type="scroll_up")

        Path("note.txt").write_text("note")
        session.storage.upload("note.txt")
        session.execute(type="upload_file", selector="input[type=file]", file_path="note.txt")
        session.execute(type="download_file", selector="~Report")
        [report] = [file for file in session.storage.list().files if file.filename == "report.txt"]
        assert Path(session.storage.download(report.id, ".")).read_text() == "report"

        session.set_cookies(
            cookies=[{"name": "a", "value": "1", "domain": "127.0.0.1", "path": "/", "httpOnly": False}]
        )
        assert session.page.evaluate("document.cookie") == "a=1" and session.cdp_url().startswith("ws://")
        assert not session.execute(type="captcha_solve", raise_on_failure=False).success
        assert "no element" in refusal(lambda: session.execute(type="click", id="B99"))
        session.execute(type="goto_new_tab", url=SITE)
        session.execute(type="switch_tab", tab_index=0)
        session.execute(type="click", selector='form >> button:has-text("submit") >> nth=0')
        assert session.scrape(response_format=Ticket) == Ticket(ticket=4417)
        for kind, fields in [
            ("go_back", {}),
            ("go_forward", {}),
            ("reload", {}),
            ("wait", {"time_ms": 1}),
            ("press_key", {"key": "Tab"}),
            ("close_tab", {}),
        ]:
            session.execute(type=kind, **fields)
    assert "replay.mp4" in session.replay().mp4_url

with client.Session(profile={"id": profile.profile_id}) as session:
    assert [cookie["name"] for cookie in session.get_cookies()] == ["a"]
    session.execute(type="goto", url=SITE)
    assert len(session.status().steps) == 1
    assert [action.type for action in session.observe(instructions="Find the Name field")] == ["fill"]
    if hasattr(client.profiles, "duplicate"):
        copy = client.profiles.duplicate(session.save_profile(name="saved").profile_id, name="copy")
        cookie = {"name": "b", "value": "2", "domain": "shop.test", "path": "/", "httpOnly": False}
        assert client.profiles.cookies_set(copy.profile_id, cookies=[cookie], mode="append").cookies_count == 1
        assert sorted(cookie.name for cookie in client.profiles.cookies_get(copy.profile_id).cookies) == ["a", "b"]
        assert client.sessions.page_screenshot(session.session_id)["raw"].startswith("/9j/")
        [batch] = client.sessions.network_logs(session.session_id).batches
        assert json.load(urlopen(batch.download_url))["log"]["entries"][0]["request"]["url"].startswith(SITE)
        assert "403" in refusal(lambda: urlopen(batch.download_url.replace("/har?", "/cdp?")))

with client.Persona() as persona:
    assert persona.info.email.startswith("agents+") and list(persona.emails()) == []

if hasattr(client, "Agent"):
    with client.Session() as session:
        agent = client.Agent(session=session, max_steps=20)
        answer = agent.run(task="Sign up as Bob", url=SITE, response_format=Ticket)
        assert answer.success and Ticket.model_validate_json(answer.answer).ticket == 4417 and len(answer.steps) == 3
        code = agent.workflow.code()
        assert [action["type"] for action in code.json_actions] == ["goto", "fill", "click"]
        assert not client.Agent(session=session).run(task="Impossible").success
        assert "uploaded Python" in refusal(agent.workflow.create_function)
    exec(code.python_script, script := {})
    assert "4417" in script["run"]()
    with client.Session() as session:
        session.execute(type="goto", url=SITE)
        with client.AgentFallback(session, "Send the form") as fallback:
            session.execute(type="fill", selector="[name=name]", value="Cy")
            session.execute(type="click", selector="#renamed")
        assert fallback.success and fallback.agent_response.success
