import json

from websockets.sync.client import connect

from harness import act, done


def token(url):
    return url.split("token=")[1]


def test_a_link_opens_one_run_with_its_own_rights(errand, model, site):
    other, key = errand.run(), errand.post("/v1/keys", name="sharing")
    model.play(act("ask", question="Well?"), done())
    run = errand.ok(
        "POST",
        "/v1/runs",
        {"task": "x", "url": site.page("<input>"), "webhook_url": f"{site.url}/hook-secret"},
        key=key["key"],
    )
    path, control, view = f"/v1/runs/{run['id']}", token(run["viewer_url"]), token(run["embed_url"])
    seen = errand.get(f"{path}?wait=60", key=view)
    assert (seen["status"], seen["viewer_url"]) == ("waiting", None) and errand.get(
        f"/v1/sessions/{seen['session_id']}", key=view
    )["cdp_url"] is None
    for link in [control, view]:
        assert (
            errand.refused("GET", f"/v1/runs/{other['id']}", key=link)[0]
            == errand.refused("GET", "/v1/runs", key=link)[0]
            == 404
        )
        assert (
            errand.refused("POST", f"/v1/sessions/{seen['session_id']}/actions", {"type": "reload"}, key=link)[0] == 403
        )
    assert errand.refused("POST", f"{path}/resume", key=view)[0] == 403
    assert errand.refused("GET", path, key=view.replace(".view.", ".control."))[0] == 401
    with connect(
        f"{errand.url.replace('http', 'ws')}/v1/sessions/{seen['session_id']}/live?token={view}", proxy=None
    ) as live:
        live.send(json.dumps({"type": "text", "text": "x"}))
        assert (
            next(json.loads(message) for message in live if isinstance(message, str) and "error" in message)["error"][
                "code"
            ]
            == "forbidden"
        )
    errand.ok("POST", f"{path}/resume", key=control)
    assert b"hook-secret" not in errand.get(f"{path}/events", key=view) and "hook-secret" not in str(seen)
    errand.ok("DELETE", f"/v1/keys/{key['id']}")
    assert errand.refused("GET", path, key=view)[0] == 401


def test_the_cookie_holds_no_key_and_works_only_from_the_viewer(errand):
    cookie = errand.http.post("/v1/login", json={"key": errand.key}).headers["set-cookie"]
    errand.http.cookies.clear()
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and errand.key not in cookie

    def status(method, path, **headers):
        return errand.http.request(method, path, headers={"cookie": cookie.split(";")[0], **headers}).status_code

    assert status("GET", "/v1/runs", origin=errand.url) == 200
    assert (
        status("POST", "/v1/sessions", origin="http://127.0.0.1:9")
        == status("GET", "/v1/runs", **{"sec-fetch-site": "same-site"})
        == 401
    )
    assert (status("DELETE", "/v1/login"), status("GET", "/v1/runs")) == (204, 401)


def test_a_runs_link_shows_nothing_else_of_its_session(errand, model, show):
    page = show("<input aria-label=Note>")
    page.must("fill", "Note", value="typed by hand")
    page.must("reload")
    errand.ok("POST", f"{page.path}/files", files={"file": ("payroll.csv", b"1")})
    model.play(done("Bob earns 91000"))
    errand.succeed("Look up salaries", session_id=page.id)
    model.play(done())
    run = errand.succeed("Say hello", session_id=page.id, session_offset=0)
    private = ["Look up salaries", "Bob earns", "typed by hand", "payroll.csv"]

    def shown(key):
        answers = str([errand.get(f"/v1/runs/{run['id']}{part}", key=key) for part in ["", "/steps", "/events"]])
        assert "Say hello" in answers
        return [words for words in private if words in answers]

    assert shown(errand.key) == shown(token(page.info["embed_url"])) == private
    assert shown(token(run["embed_url"])) == shown(token(run["viewer_url"])) == []
