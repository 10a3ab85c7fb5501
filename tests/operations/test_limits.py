"""What is too much costs only whoever brought it."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.sync.client import connect

from harness import Gate, Response, act, done, eventually
from harness.abuse import GREEDY_PAGE, endless_server, peak_mib, tangled_schema, tree


def test_a_browser_past_its_memory_ends_alone_and_a_full_node_takes_no_session(launch, model, site):
    errand = launch(ERRAND_BROWSER_MEMORY_MIB=400, ERRAND_ALL_BROWSERS_MEMORY_MIB=1000)
    calm, url = errand.session(site.page("<h1>Calm</h1>", "/calm")), site.page(GREEDY_PAGE)
    model.play(act("click", "Load"), Gate())
    run = errand.run(url=url)
    assert run["error"]["code"] == "out_of_memory" and "400 MiB" in run["error"]["message"]
    assert errand.get(f"/v1/sessions/{run['session_id']}")["close_reason"] == "out_of_memory"
    greedy = errand.session(url)
    fill = "kept = []; for (;;) kept.push(new Uint8Array(3e7).fill(1))"
    assert (
        errand.refused("POST", f"{greedy.path}/actions", {"type": "evaluate", "expression": fill})[1] == "out_of_memory"
    )
    assert "Calm" in calm.text

    opened = []
    while (answer := errand.call("POST", "/v1/sessions")).is_success:
        opened.append(answer.json()["id"])
    assert (answer.status_code, "memory" in answer.json()["detail"]) == (429, True) and 1 < len(opened) < 8
    model.play(done())
    queued = errand.start_run(url=url)
    assert errand.get(f"/v1/runs/{queued['id']}?wait=1")["status"] == "queued"
    for session in opened:
        errand.ok("DELETE", f"/v1/sessions/{session}")
    assert errand.wait(queued)["status"] == "succeeded"


def test_a_schema_cannot_take_the_services_time_memory_or_stack(errand, model, site):
    url = site.page("<h1>k1</h1>")
    model.play(done(output=tree(12, "wrong")), done(output=tree(20, "k2")))
    run = errand.succeed(url=url, response_format=tangled_schema())
    assert run["output"] == tree(20, "k2") and errand.steps(run)[0]["actions"][0]["error"]["code"] == "invalid_output"
    chain = {str(link): {"not": {"$ref": f"#/$defs/{link + 1}"}} for link in range(2200)} | {"2200": {}}
    repeated = {"properties": {str(field): {"$ref": "#/$defs/long"} for field in range(900)}}
    repeated["$defs"] = {"long": {"enum": list(range(9000))}}
    model.play(done(output={}))
    for schema in [{"$ref": "#/$defs/0", "$defs": chain}, repeated]:
        answer = errand.call("POST", "/v1/runs", {"task": "Read", "url": url, "response_format": schema})
        assert answer.status_code == 422 or errand.wait(answer.json())["finished_at"]
    assert all(len(json.dumps(body)) < 2_000_000 for body in model.bodies)


def test_what_a_model_a_page_or_a_caller_sends_has_a_limit(launch, stack, site):
    errand = launch(ERRAND_MODEL_BASE_URL=stack.enter_context(endless_server()))
    assert "larger than 16 MiB" in errand.run(url=site.page("Hello"))["error"]["message"]
    page = errand.session(site.page("<div style='width: 90000px; height: 90000px'>Wide</div>"))
    page.js("console.log('x'.repeat(3e7))")
    assert page.fails("evaluate", expression="'x'.repeat(8e7)")[0] == "page_too_large"
    assert errand.get(f"{page.path}/screenshot?full_page=true") and "Wide" in page.text
    zeros = '{"task": "x", "files": [], "metadata": [' + "0," * 3_000_000 + "0]}"
    assert errand.refused("POST", "/v1/runs", content=zeros)[:2] == (413, "too_large")
    persona = errand.post("/v1/personas", first_name="Ada", last_name="Rossi", email="ada@example.com")
    mail = {"to": persona["email"], "html": "<b><i>" * 30_000 + "Hello", "text": "Hello"}
    assert "Hello" in errand.ok("POST", "/v1/messages", mail)["text"]
    assert peak_mib(errand) < 300


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_a_full_disk_is_named_and_waited_out(launch, stack, model, site):
    first = launch()
    first.stop(hurry=True)
    (disk := first.folder / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m,mode=755", "tmpfs", disk]).returncode:
        pytest.skip("this container may not mount")
    stack.callback(subprocess.run, ["umount", "--lazy", disk])
    errand = launch(ERRAND_DATA_DIR=disk / "data")
    model.play(gate := Gate(act("click", "Order")), done())
    run = errand.start_run(url=site.page("<form method=post action=/order><button>Order</button></form>"))
    site["/order"] = "Thanks"
    gate.wait()
    subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler", "bs=1M"], capture_output=True)
    eventually(lambda: errand.call("GET", "/readyz").status_code == 503)
    gate.open()
    full = (503, "disk_full", "the data folder's disk is full")
    assert errand.refused("GET", "/readyz") == full == errand.refused("POST", "/v1/runs", {"task": "More"})
    assert errand.refused("POST", "/v1/sessions") == full and "disk is full" in errand.log.read_text()
    (disk / "filler").unlink()
    assert errand.wait(run)["status"] == "succeeded" and site.writes == ["/order"]
    assert errand.get("/readyz") == b"ready"


def test_a_database_that_says_its_disk_is_full_is_waited_out(launch, postgres, model, site):
    errand = launch(**postgres.settings)
    postgres.sql(
        """CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_room BEFORE INSERT ON blob_chunks EXECUTE FUNCTION no_room()"""
    )
    run = errand.start_run(url=site.page("Hello"))
    eventually(lambda: errand.call("GET", "/readyz").status_code == 503)
    assert errand.refused("POST", "/v1/runs", {"task": "More"}) == (503, "disk_full", "the database's disk is full")
    postgres.sql("DROP TRIGGER no_room ON blob_chunks")
    assert errand.wait(run)["status"] == "succeeded"


def test_hung_webhooks_hold_up_no_other_receiver(launch, postgres, site, other_site):
    errand, site["*"], other_site["*"] = launch(**postgres.settings), Gate(), Response("", 204)
    hung = errand.run(webhook_url=f"{site.url}/hook")
    postgres.sql(
        f"""INSERT INTO webhook_deliveries (id, run_id, event) SELECT 'msg_' || md5(number::text), run_id, event
        FROM webhook_deliveries, generate_series(1, 2000) number WHERE run_id = '{hung["id"]}'"""
    )
    eventually(lambda: len(site.requests) >= 8)
    errand.run(webhook_url=f"{other_site.url}/hook")
    eventually(lambda: other_site.requests)
    assert postgres.sql("SELECT count(*) FROM webhook_deliveries WHERE last_error IS NOT NULL") == "0"


def test_changes_made_at_once_all_apply_or_conflict(errand):
    vault = "/v1/vaults/" + errand.post("/v1/vaults", name="shared")["id"]

    def add(number):
        login = {"url": f"https://shop{number % 6}.example", "password": f"password-{number}"}
        return errand.call("POST", f"{vault}/credentials", login).status_code

    with ThreadPoolExecutor(24) as pool:
        assert {201} <= set(pool.map(add, range(24))) <= {201, 409}
    assert len(errand.get(f"{vault}/items")["items"]) == 6


def test_a_socket_that_closes_leaves_no_key_or_button_held(errand, show):
    page = show("""<button style='width: 200px; height: 200px' onclick="heard.push('click')">Delete</button><script>heard = [];
        for (const type of ['mousedown', 'mouseup', 'keydown', 'keyup']) addEventListener(type, () => heard.push(type))</script>""")
    live = f"ws://127.0.0.1:{errand.port}{page.path}/live"
    with connect(
        live, additional_headers={"authorization": f"Bearer {errand.key}"}, proxy=None, max_queue=None
    ) as socket:
        socket.send(json.dumps({"type": "down", "x": 50, "y": 50}))
        eventually(lambda: page.js("heard.length"))
    assert eventually(lambda: page.js("heard.slice(1)")) == ["mouseup"]
    with connect(page.info["cdp_url"], proxy=None) as socket:

        def send(method, params=None, **more):
            socket.send(json.dumps({"id": 1, "method": method, "params": params or {}, **more}))
            return next(answer for answer in map(json.loads, socket) if "id" in answer)["result"]

        [tab] = [target for target in send("Target.getTargets")["targetInfos"] if target["type"] == "page"]
        own = send("Target.attachToTarget", {"targetId": tab["targetId"], "flatten": True})
        send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Shift", "code": "ShiftLeft"}, **own)
        send(
            "Input.dispatchMouseEvent",
            {"type": "mousePressed", "button": "left", "x": 50, "y": 50, "clickCount": 1},
            **own,
        )
    eventually(lambda: sorted(page.js("heard.slice(2)")) == ["keydown", "keyup", "mousedown", "mouseup"])
