from pathlib import Path

import pytest

from harness import ROOT, act, done, eventually
from harness.dovecot import Dovecot

PROGRAMS = Path(__file__).with_name("programs")


def names(site):
    return [request.form.get("name") for request in site.hits("/thanks") if request.method == "POST"]


@pytest.mark.parametrize("version,signed_up", [("1.9.7", ["Bob", "Bob", "Cy"]), ("1.10.0", [])])
def test_the_python_sdk(drive, launch, stack, site, tmp_path, version, signed_up):
    errand = launch(**stack.enter_context(Dovecot()).settings)
    drive(
        ROOT / f".cache/notte-{version}/bin/python",
        PROGRAMS / "notte_python.py",
        cwd=tmp_path,
        NOTTE_API_URL=f"{errand.url}/notte",
    )
    assert names(site)[0] == "Ada L" and [name for name in names(site) if name != "Ada L"] == signed_up


def test_the_node_sdk(drive, site):
    drive("node", PROGRAMS / "notte_node.js")
    assert names(site) == ["Ada", "Bob"]


def test_the_operator_can_allow_reading_secrets_back(launch):
    errand = launch(ERRAND_NOTTE_READ_SECRETS="true")
    path = f"/notte/vaults/{errand.post('/notte/vaults/create')['vault_id']}"
    card = {
        "card_holder_name": "Ada",
        "card_number": "4242424242424242",
        "card_cvv": "123",
        "card_full_expiration": "03/31",
    }
    errand.post(
        f"{path}/credentials", url="https://app.example.com/login", credentials={"email": "a@b.c", "password": "secret"}
    )
    errand.post(f"{path}/card", credit_card=card)
    assert errand.get(f"{path}/credentials?url=example.com") == {
        "credentials": {"password": "secret", "email": "a@b.c"}
    }
    assert errand.get(f"{path}/card") == {"credit_card": card}


def test_filters_are_applied(errand):
    for name in ["work", "home"]:
        errand.post("/notte/profiles/create", name=name)
    assert [profile["name"] for profile in errand.get("/notte/profiles?name=work")["items"]] == ["work"]
    persona = errand.post("/v1/personas", first_name="Ada", last_name="Byron", email="ada@filters.test")
    errand.http.post(errand.get("/v1/project")["inbound_url"], json={"to": persona["email"], "text": "Hello"})
    path = f"/notte/personas/{persona['id']}/emails?timedelta="
    assert [len(errand.get(path + age)) for age in ["0:00:00", "0", "1 day, 0:05:00.000003", "PT5M"]] == [0, 0, 1, 1]
    assert errand.call("GET", path + "lately").status_code == 422


def test_workflow_code_does_not_turn_a_double_click_into_a_click(errand, show):
    page = show("<button>Open</button>")
    page.must("click", "Open")
    assert errand.get(f"/notte/sessions/{page.id}/workflow/code")["json_actions"][-1]["type"] == "click"
    page.must("click", "Open", count=2)
    assert errand.call("GET", f"/notte/sessions/{page.id}/workflow/code").status_code == 422


def test_a_question_is_shown_and_answered(errand, model, show):
    model.play(act("ask", question="Which size?"), done())
    path = f"/notte/agents/{errand.post('/notte/agents/start', session_id=show('Shop').id, task='Buy')['agent_id']}"
    assert eventually(lambda: errand.get(path)["question"]) == "Which size?"
    errand.post(f"{path}/answer", answer="Forty-two")
    assert eventually(lambda: errand.get(path)["success"]) and "Forty-two" in model.prompts[-1]
