import json
import select
import socket

import httpx
import pytest

from harness import ROOT, Errand, done, eventually


def test_the_committed_openapi_document_is_the_served_one(errand):
    served = errand.http.get("/openapi.json").json()
    assert served["openapi"].startswith("3.1") and served == json.loads((ROOT / "openapi/openapi.json").read_text()), (
        "run `make generate`"
    )
    assert "swagger" in errand.http.get("/docs/").text


def test_every_route_needs_a_key(errand):
    ids = {
        "sessions": "ses",
        "runs": "run",
        "vaults": "vlt",
        "functions": "fn",
        "personas": "per",
        "profiles": "pro",
        "keys": "key",
        "crawls": "crl",
        "extensions": "ext",
    }
    checked = 0
    for path, operations in errand.http.get("/openapi.json").json()["paths"].items():
        for method in (method for method, operation in operations.items() if "security" not in operation):
            url = path.format(
                id=f"{ids.get(path.split('/')[2:3] and path.split('/')[2] or '')}_{'0' * 32}",
                file_id="f",
                batch_id="b",
                version=1,
                item_id="i",
                number=1,
            )
            assert (
                errand.http.request(method, url).status_code == errand.call(method, url, key="wrong").status_code == 401
            ), path
            checked += 1
    assert (
        checked > 50 and errand.http.post("/mcp").status_code == errand.http.get("/notte/sessions").status_code == 401
    )


def test_projects_see_nothing_of_each_other(errand, model):
    key = errand.cli("key", "create", "--project", "other", "--name", "ci").stdout.strip()
    model.play(done())
    session, run, vault = errand.session(), errand.run(), errand.post("/v1/vaults", name="mine")
    owned = {"sessions": session.id, "runs": run["id"], "vaults": vault["id"]}
    others = {"number": 1, "file_id": "file_" + "0" * 32, "item_id": "item_" + "0" * 32}
    for path, methods in errand.get("/openapi.json")["paths"].items():
        for method in methods if "{id}" in path and path.split("/")[2] in owned else []:
            status = errand.call(
                method.upper(), path.format(id=owned[path.split("/")[2]], **others), key=key
            ).status_code
            # A body that is lacking may be noticed first.
            assert status == 404 or status == 422 and "requestBody" in methods[method], (method, path)
    for body in [{"session_id": session.id}, {"vault_id": vault["id"]}]:
        assert errand.refused("POST", "/v1/runs", {"task": "x", **body}, key=key)[0] == 404
    assert [errand.get(f"/v1/{kind}", key=key)["items"] for kind in ["runs", "sessions", "vaults"]] == [[], [], []]
    [line] = [
        line for line in errand.cli("key", "list").stdout.splitlines() if f"…{key[-4:]}" in line and '"other"' in line
    ]
    errand.cli("key", "revoke", line.split()[0])
    assert errand.refused("GET", "/v1/runs", key=key)[0] == 401


@pytest.mark.parametrize(
    "path,body,named",
    [
        ("/v1/runs", {"task": "x", "max_step": 3}, "max_step"),
        ("/v1/runs", {"task": " "}, "task"),
        ("/v1/runs", {"task": "a\0b"}, "NUL"),
        ("/v1/runs", {"task": "x", "max_steps": "many"}, "max_steps"),
        ("/v1/runs", {"task": "x", "url": "file:///etc/passwd"}, "http"),
        ("/v1/runs", {"task": "x", "model": "openai/gpt"}, "OPENAI_API_KEY"),
        ("/v1/runs", {"task": "x", "script": [{"type": "click"}]}, "script[0]"),
        ("/v1/runs", {"task": "x", "response_format": {"type": "nope"}}, "response_format"),
        ("/v1/sessions", {"viewport": {"width": 1, "height": 500}}, "viewport.width"),
        ("/v1/sessions", {"allowed_domains": []}, "allowed_domains"),
        ("/v1/sessions", {"timezone": "Mars/Olympus"}, "timezone"),
        ("/v1/sessions", {"headers": {"x": "a\r\nb: c"}}, "header"),
    ],
)
def test_bad_input_is_named(errand, path, body, named):
    status, _, detail = errand.refused("POST", path, body)
    assert status == 422 and named in detail


def test_a_schema_is_never_fetched(errand, site):
    site["/schema"] = {"type": "string"}
    assert (
        errand.refused("POST", "/v1/runs", {"task": "x", "response_format": {"$ref": f"{site.url}/schema"}})[0] == 422
    )
    assert site.connections == 0


def test_bodies_headers_and_routes(errand):
    assert errand.refused("POST", "/v1/runs", content=b"{nope")[0] == 422
    assert errand.refused("POST", "/v1/runs", {"task": "x" * 2_200_000})[:2] == (413, "too_large")
    assert errand.refused("GET", "/v1/nothing")[0] == errand.refused("GET", "/v1/runs/nonsense")[0] == 404
    assert errand.refused("PUT", "/v1/runs")[0] == 405
    assert errand.ok("POST", "/v1/vaults", content='\ufeff{"name": " saved with a BOM "}')["name"] == "saved with a BOM"
    answer = errand.http.get("/openapi.json", headers={"origin": "https://other.example"})
    assert (
        answer.headers["x-request-id"]
        and answer.headers["content-encoding"] == "gzip"
        and "access-control-allow-origin" not in answer.headers
    )


def test_idempotency_keys(errand, model):
    once = {"headers": {"idempotency-key": '"order 1"'}}
    first, again = (errand.call("POST", "/v1/runs", {"task": "once"}, **once) for _ in range(2))
    assert (again.status_code, again.json(), again.headers["idempotent-replayed"]) == (201, first.json(), "true")
    assert errand.refused("POST", "/v1/runs", {"task": "other"}, **once)[:2] == (422, "idempotency_key_reused")
    errand.wait(first.json())
    assert [run["task"] for run in errand.get("/v1/runs?limit=500")["items"]].count("once") == 1
    session = errand.session()
    uploads = [
        errand.ok("POST", f"{session.path}/files", files={"file": ("a", b"a")}, headers={"idempotency-key": "file"})
        for _ in range(2)
    ]
    assert uploads[0] == uploads[1]


def test_without_a_model_sessions_work_and_runs_name_the_setting(site):
    with Errand(ERRAND_CORS_ORIGINS="https://app.example/", ERRAND_LOG_JSON="1") as errand:
        assert errand.session(site.page("Hello")).text == "Hello"
        status, code, detail = errand.refused("POST", "/v1/runs", {"task": "x"})
        assert (status, code) == (422, "no_model") and "ERRAND_MODEL" in detail
        assert errand.succeed(script=[{"type": "goto", "url": site.url}])["usage"]["model_calls"] == 0
        allowed = httpx.options(
            f"{errand.url}/v1/runs",
            headers={"origin": "https://app.example", "access-control-request-method": "POST"},
            trust_env=False,
        )
        assert allowed.headers["access-control-allow-origin"] == "https://app.example"
        assert eventually(lambda: errand.metric("runs_finished_total")) == 1 and errand.metric("sessions") == 1
        assert any("run" in json.loads(line)["fields"] for line in errand.log.read_text().splitlines())


def test_every_documented_response_has_the_description_that_generators_need(errand):
    operations = [operation for path in errand.get("/openapi.json")["paths"].values() for operation in path.values()]
    assert operations and all(
        response["description"] for operation in operations for response in operation["responses"].values()
    )


@pytest.mark.parametrize("path", ["runs", "sessions", "functions", "vaults", "profiles", "personas"])
def test_a_made_up_cursor_is_refused(errand, path):
    assert "`cursor`" in errand.refused("GET", f"/v1/{path}?cursor=zzz")[2]


def test_a_refusal_leaves_the_connection_usable_or_says_that_it_does_not(errand):
    def head(length):
        return f"POST /v1/runs HTTP/1.1\r\nhost: x\r\ncontent-length: {length}\r\n\r\n".encode()

    with socket.create_connection(("127.0.0.1", errand.port)) as client:
        client.sendall(head(2))
        select.select([client], [], [], 0.3)
        client.sendall(b"{}" + head(1_000_000))
        first, second = client.makefile().read().split("HTTP/1.1 401")[1:]
    assert "connection: close" not in first and "connection: close" in second
