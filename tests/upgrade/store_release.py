"""Stores one of everything with a released binary, and keeps the database and the API's answers as a fixture.

ERRAND_BIN=path/to/release PYTHONPATH=tests python tests/upgrade/store_release.py NAME
"""

import base64
import gzip
import json
import sys
from contextlib import closing
from pathlib import Path

from office import HOST, PASSWORD, USER, invoices_of, open_office

from harness import Errand, Model, Postgres, act, done, reply
from harness.pages import list_of

RELEASES = Path(__file__).parent / "releases"
SMALL = {"width": 480, "height": 320}
# They are signed anew for each answer, name the node that gave it, or change by being read.
VOLATILE = {"viewer_url", "embed_url", "cdp_url", "live_url", "inbound_url", "last_used_at"}


def without_volatile(value):
    if isinstance(value, dict):
        return {key: without_volatile(field) for key, field in value.items() if key not in VOLATILE}
    return [without_volatile(item) for item in value] if isinstance(value, list) else value


def answer_to(errand, path):
    answer = errand.get(path)
    return base64.b64encode(answer).decode() if isinstance(answer, bytes) else without_volatile(answer)


def store_everything(errand, model, site):
    """Returns the ids of what it stored, by name."""
    vault = errand.post("/v1/vaults", name="Office")["id"]
    errand.post(f"/v1/vaults/{vault}/credentials", url=site.url, username=USER, password=PASSWORD)
    errand.post(f"/v1/vaults/{vault}/cards", number="4242424242424242", expiry="03/31", cvc="123")
    errand.post(f"/v1/vaults/{vault}/secrets", name="token", value="tok_0123456789", sites=[site.url])
    persona = errand.post("/v1/personas", first_name="Zoë", last_name="Ng", email="zoe@example.com")["id"]
    errand.post("/v1/messages", to="zoe@example.com", subject="Código", html="<p>Your code is <b>408172</b>")
    ids = {"vault": vault, "persona": persona}
    sign_in = reply(
        act("fill", "User", value="{{vault.username}}"),
        act("fill", "Password", value="{{vault.password}}", submit=True),
    )

    def record(name, task, script, parameters, **options):
        model.play(*script)
        run = errand.succeed(task, viewport=SMALL, **options)
        function = errand.post("/v1/functions", run_id=run["id"], name=name, parameters=parameters)
        assert function["program"]["extraction"] == name
        ids.update({f"{name} run": run["id"], f"{name} function": function["id"]})
        return function

    rows, search = invoices_of("Müller")["invoices"], act("fill", "Customer", value="Müller", submit=True)
    listing = record(
        "rules",
        "List the invoices of Müller",
        [
            sign_in,
            search,
            reply(act("collect", into="/invoices", rows=rows[:2]), act("click", "Next")),
            done(output={"invoices": rows[2:]}, evidence=["R-3"]),
        ],
        {"customer": "Müller"},
        url=site.url,
        vault_id=vault,
        response_format=list_of("invoices", number="string", total="number"),
    )
    record(
        "model",
        "Add up the first page of the invoices of Müller",
        [done(output={"sum": 1329.5})],
        {"customer": "Müller"},
        url=f"{site.url}/invoices?customer=Müller",
        response_format={"type": "object", "properties": {"sum": {"type": "number"}}, "required": ["sum"]},
    )
    record(
        "none",
        "Remind Müller",
        [act("click", "Remind", row="Müller"), done(evidence=["Reminder sent to Müller"])],
        {"customer": "Müller"},
        url=f"{site.url}/reminders",
    )
    # An edited program may hold an action that is valid only once its inputs are in place.
    program = listing["program"] | {"parameters": {"customer": "Müller", "way": "down"}}
    program["steps"] = [{"action": {"type": "scroll", "direction": "{{way}}"}}, *program["steps"]]
    schedule = {"cron": "0 9 1 1 *", "timezone": "Europe/Berlin", "inputs": {"customer": "Rossi", "way": "up"}}
    errand.ok("PATCH", f"/v1/functions/{listing['id']}", {"program": program, "schedule": schedule})

    with errand.session(site.url, vault_id=vault, viewport=SMALL) as session:
        errand.ok("POST", f"{session.path}/files", files={"file": ("résumé.txt", b"hello")})
        model.play(
            reply(act("teleport"), act("click", ref="e1", note=None)),
            "No JSON here",
            sign_in,
            reply(act("find", text="Export"), act("read"), act("scroll", direction="down"), act("click", "Export")),
            done(evidence=["export.csv"]),
        )
        ids["export run"] = errand.succeed("Export the invoices", session_id=session.id, metadata={"n": 1})["id"]
        session.js("localStorage.theme = 'dark'")
        ids["profile"] = errand.post(f"{session.path}/profile", name="Signed in")["id"]
    model.play(done("There is none", success=False, not_found=True))
    ids["failed run"] = errand.run("Find R-99", url=site.url, viewport=SMALL)["id"]
    return ids


def every_path(errand):
    below = {
        "runs": ["", "/steps", "/events", "/deliveries", "/replay-marks"],
        "sessions": ["", "/files"],
        "functions": ["", "/versions"],
        "vaults": ["", "/items"],
        "personas": ["", "/messages"],
        "profiles": ["", "/state"],
        "keys": [],
    }
    yield "/v1/project"
    for kind, endings in below.items():
        yield f"/v1/{kind}"
        for item in errand.get(f"/v1/{kind}")["items"]:
            path = f"/v1/{kind}/{item['id']}"
            yield from (path + ending for ending in endings)
            if kind == "runs":
                yield from (f"{path}/steps/{step['number']}/screenshot" for step in errand.steps(item))
            if kind == "sessions":
                yield from (f"{path}/files/{file['id']}" for file in errand.get(f"{path}/files")["items"])


def main(name):
    with (
        closing(Model()) as model,
        closing(open_office()) as site,
        Postgres() as postgres,
        Errand(model, **postgres.settings, ERRAND_ALLOW_PRIVATE=HOST) as errand,
    ):
        ids = store_everything(errand, model, site)
        # The schedule must not come due in the years that the fixture is used.
        postgres.sql("UPDATE functions SET next_tick_at = '2999-01-01' WHERE schedule IS NOT NULL")
        answers = {path: answer_to(errand, path) for path in every_path(errand)}
        errand.stop()
        fixture = {"ids": ids, "answers": answers, "database": postgres.dump()}
    (RELEASES / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(fixture).encode(), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1])
