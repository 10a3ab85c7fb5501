import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from shop import STOCK, Shop, call, expected, record

from harness import act, done, eventually, reply
from harness.pages import Office

FORM = """<form method=post action=/save enctype=multipart/form-data><input aria-label=Titel name=title>
<input aria-label=Frist type=date name=due><input aria-label=Notiz name=note value=keine>
<input aria-label=Beleg type=file name=receipt><button>Speichern</button></form>"""


def test_inputs_are_checked_first_and_may_be_optional_or_files(errand, model, site):
    site["/save"] = "Gespeichert"
    fills = [
        act("fill", name, value=value)
        for name, value in [("Titel", "Miete"), ("Frist", "2027-03-04"), ("Notiz", "eilig")]
    ]

    def upload(prompt):
        return act("upload", "Beleg", file_ids=["file_" + prompt.split("file_")[1][:32]])(prompt)

    model.play(reply(*fills, upload, act("click", "Speichern")), done(evidence=["Gespeichert"]))
    run = errand.succeed(url=site.page(FORM), files=[{"name": "alt.txt", "text": "alt"}])
    parameters = {"title": "Miete", "due": "2027-03-04", "note": "eilig", "receipt": "alt.txt"}
    schema = {
        "type": "object",
        "required": ["title", "due", "receipt"],
        "properties": {"title": {"type": "string", "maxLength": 9}},
    }
    function = errand.post("/v1/functions", run_id=run["id"], name="save", parameters=parameters, input_schema=schema)
    inputs = {"title": 2028, "due": " 2028-12-01 ", "receipt": {"name": "neu.txt", "text": "Inhalt"}}
    for wrong, why in [
        ({"due": "01/12/2028"}, "2027-03-26"),
        ({"title": "x" * 10}, "/title"),
        ({"receipt": "a"}, "/receipt"),
    ]:
        assert why in errand.refused("POST", f"/v1/functions/{function['id']}/runs", {"inputs": inputs | wrong})[2]
    run = call(errand, function, inputs, heal=False)
    assert run["verified"], run["error"]
    assert all(part in site.hits("/save")[1].body for part in [b"2028-12-01", b"keine", b'"neu.txt"', b"Inhalt"])


@pytest.mark.parametrize(
    "body",
    [
        "\ufeffQuery ;\r\nrug;\r\n;\r\n=chair;\r\n".encode(),
        'sep=,\nquery\n"rug"\n\n=chair'.encode("utf-16"),
        b"Remark,Query\nfirst,rug\n,=chair",
        b'{"query": "rug"}\r\n\r\n{"query": "=chair"}\n',
    ],
)
def test_a_batch_takes_a_table_and_gives_one(errand, model, site, body):
    Shop(site)
    path = f"/v1/functions/{record(errand, model, site)['id']}"
    runs = [errand.wait(run) for run in errand.call("POST", f"{path}/batch", content=body).json()["items"]]
    table = f"{path}/batches/{runs[0]['function']['batch_id']}"
    assert [row["output"] for row in errand.get(table)["items"]] == [expected("rug"), expected("=chair")]
    rows = list(csv.DictReader(io.StringIO(errand.get(f"{table}?format=csv").decode("utf-8-sig"))))
    assert [row["inputs.query"] for row in rows] == ["rug", "'=chair"]
    assert json.loads(rows[0]["output.products"]) == expected("rug")["products"]
    for wrong, why in [(b"query\nGr\xf6\xdfe", "UTF-8"), (b"qeury\nrug", "qeury"), (b"query\nrug\na,b", "row 2")]:
        assert why in errand.call("POST", f"{path}/batch", content=wrong).json()["detail"]


def test_changes_made_at_once_all_apply(errand, model, site):
    Shop(site)
    path = f"/v1/functions/{record(errand, model, site)['id']}"
    with ThreadPoolExecutor() as pool:
        for number in range(15):
            errand.ok("PATCH", path, {"schedule": {"cron": "0 0 1 1 *", "inputs": {"query": "rug"}}})
            list(
                pool.map(lambda change: errand.ok("PATCH", path, change), [{"name": f"n{number}"}, {"schedule": None}])
            )
            assert (errand.get(path)["name"], errand.get(path)["schedule"]) == (f"n{number}", None)


def test_a_schedule_reports_only_changes(errand, model, site):
    shop, site["/hook"] = Shop(site), "ok"
    function = record(errand, model, site)
    path, runs = f"/v1/functions/{function['id']}", f"/v1/runs?status=succeeded&function_id={function['id']}"
    schedule = {
        "cron": "*/2 * * * * *",
        "inputs": {"query": "rug"},
        "webhook_url": f"{site.url}/hook",
        "only_changes": True,
    }
    errand.ok("PATCH", path, {"schedule": schedule})
    try:
        same = eventually(lambda: [run for run in errand.get(runs)["items"] if run["function"]["changes"] == []])[0]
        shop.change = lambda html: html.replace("£99.00", "£89.00")
        [changes, *_] = eventually(
            lambda: [found for hit in site.hits("/hook") if (found := hit.json["data"]["function"]["changes"])]
        )
    finally:
        errand.ok("PATCH", path, {"schedule": None})
    rug = {"name": STOCK[-1][0]}
    assert [(change["before"], change["after"]) for change in changes] == [
        (rug | {"price": 99}, None),
        (None, rug | {"price": 89}),
    ]
    assert same["id"] not in [hit.json["data"]["id"] for hit in site.hits("/hook")]


@pytest.mark.parametrize("was_signed_in", [False, True])
def test_a_call_signs_in_only_if_its_login_has_expired(errand, model, site, was_signed_in):
    office, vault = Office(site), errand.post("/v1/vaults", name="office")["id"]
    errand.post(f"/v1/vaults/{vault}/credentials", url=site.url, username="ada", password="sehr geheim")
    with errand.session(site.url) as session:
        session.must("fill", selector="[name=user]", value="ada")
        session.must("fill", selector="[name=word]", value="sehr geheim", submit=True)
        profile = errand.post(f"/v1/sessions/{session.id}/profile", name="office")["id"]
    office.token = "1" if was_signed_in else "2"
    login = reply(
        act("fill", "Name", value="{{vault.username}}"),
        act("fill", "Kennwort", value="{{vault.password}}"),
        act("click", "Anmelden"),
    )
    model.play(
        *[login] * (not was_signed_in), act("fill", "Ware", value="Tee", submit=True), done(evidence=["wurde gebucht"])
    )
    run = errand.succeed(url=site.url, profile=profile, vault_id=vault)
    function = errand.post("/v1/functions", run_id=run["id"], name="Buchen", parameters={"item": "Tee"})
    for office.token, logins in [("1", 0), ("3", 1)]:
        site.requests.clear()
        run = call(errand, function, {"item": "Reis"}, heal=False)
        assert (run["verified"], site.writes) == (True, ["/login"] * logins + ["/add"]), run["error"]

    path = f"/v1/functions/{function['id']}"
    errand.ok("PATCH", path, {"schedule": {"cron": "0 0 1 1 *", "inputs": {"item": "Reis"}}})
    for needed in [f"/v1/vaults/{vault}", f"/v1/profiles/{profile}"]:
        status, _, message = errand.refused("DELETE", needed)
        assert status == 409 and f'"Buchen" ({function["id"]})' in message
    errand.ok("DELETE", f"/v1/profiles/{profile}?force=true")
    assert (errand.get(path)["next_run_at"], errand.get(path)["schedule_error"]) == (None, f"{profile} was deleted")
