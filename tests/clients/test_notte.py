from pathlib import Path

import pytest

from harness import ROOT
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
