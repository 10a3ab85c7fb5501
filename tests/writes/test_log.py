"""The request log of a session or a run, and its HAR."""

import json

import pytest

from harness import Response, act, done, eventually
from harness.pages import POST

COOKIE, TOKEN, KEY, PASSWORD = "c00kie-5e55i0n-4711", "t0ken.abc.def-0815", "k3y-of-the-session", "hunter two!"
ROWS = {"rows": [{"name": "Zoë", "id": 12345678901234567890}]}


def shop(site):
    site["/login"] = Response({"access": TOKEN}, headers={"set-cookie": f"sid={COOKIE}; HttpOnly"})
    site["/rows"] = ROWS
    site["/echo"] = lambda request: {"headers": request.headers}
    return site.page(f"""{POST}<input type=password id=word aria-label=Password><button onclick="go()">Enter</button><script>
      const go = async () => {{
        const {{access}} = await (await post('/login', new URLSearchParams({{secret: word.value}}))).json();
        for (const path of ['/rows?t=' + access, '/echo']) await (await fetch(path, {{headers: {{authorization: 'Bearer ' + access}}}})).json();
      }}</script>""")


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_sessions_log_has_the_json_that_was_loaded_and_no_credential(errand, site, is_closed):
    page = errand.session(shop(site), headers={"x-api-key": KEY})
    page.must("fill", "Password", value=PASSWORD)
    page.must("click", "Enter")
    eventually(lambda: len(errand.get(f"{page.path}/requests?has_body=true")["items"]) == 3)
    if is_closed:
        page.close()
    [rows] = errand.get(f"{page.path}/requests?url_contains=/rows")["items"]
    assert errand.get(f"{page.path}/requests/{rows['number']}/body") == ROWS
    [login] = errand.get(f"{page.path}/requests?write=true")["items"]
    assert (login["write"], login["status"], login["request_body"]) == ("accepted", 200, "secret=(redacted)")
    assert errand.refused("GET", f"{page.path}/requests/1/body")[0] == 404
    first = errand.get(f"{page.path}/requests?limit=1")
    assert errand.get(f"{page.path}/requests?limit=1&cursor={first['next_cursor']}")["items"][0]["number"] == 2

    har = errand.get(f"{page.path}/har")
    entry = next(entry for entry in har["log"]["entries"] if "/rows" in entry["request"]["url"])
    assert json.loads(entry["response"]["content"]["text"]) == ROWS and entry["time"] == sum(entry["timings"].values())
    assert {"name": "authorization", "value": "(redacted)"} in entry["request"]["headers"]
    assert [secret for secret in (COOKIE, TOKEN, KEY, "hunter") if secret in json.dumps(har)] == []


def test_a_runs_log_has_its_own_requests_and_opens_only_with_a_key(errand, model, site):
    url = shop(site)
    for options, first in [({"url": url}, "/"), ({"session_id": errand.session(url).id}, "/login")]:
        model.play(act("click", "Enter"), done())
        run = errand.succeed(**options)
        path = f"/v1/runs/{run['id']}"
        listed = errand.get(f"{path}/requests")["items"]
        assert listed[0]["url"] == site.url + first and len(errand.get(f"{path}/har")["log"]["entries"]) == len(listed)
        assert listed[first == "/"]["number"] == run["writes"][0]["number"]
        assert errand.get(f"{path}/requests/{listed[-2]['number']}/body") == ROWS
        assert errand.refused("GET", f"{path}/har", key=run["viewer_url"].split("token=")[1])[0] == 403


def test_the_oldest_answers_make_room_for_new_ones(show, errand, site):
    site["/large"] = {"text": "x" * 9_000_000}
    page = show("<p>")
    for _ in range(4):
        page.js("fetch('/large').then(answer => answer.json()).then(() => 1)")
    path = f"{page.path}/requests?url_contains=large"
    eventually(lambda: [one["has_body"] for one in errand.get(path)["items"]] == [False, True, True, True])
