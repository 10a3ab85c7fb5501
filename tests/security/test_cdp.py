import itertools
import json
import subprocess
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from harness import Response, eventually


@pytest.mark.parametrize("library", ["playwright", "puppeteer"])
def test_a_real_client_drives_the_same_session(show, errand, site, library):
    site["/file"] = Response(b"data", headers={"content-disposition": "attachment; filename=f.txt"})
    page = show("<title>Shared</title><input aria-label=Who><a href=/file>Get</a>")
    ran = subprocess.run(
        ["node", Path(__file__).with_name("drive_over_cdp.js"), library, page.info["cdp_url"]],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert ran.stdout == "Shared\n", ran.stderr
    assert f'value="{library}"' in page.text
    assert eventually(lambda: errand.get(f"{page.path}/files")["items"])[0]["name"] == "f.txt"


def test_it_reaches_no_file_no_other_session_and_no_way_round_the_proxy(show, site, private_site, tmp_path):
    page, other, numbers = show("<input type=file>"), show("<title>Other</title>"), itertools.count(1)
    with connect(page.info["cdp_url"], proxy=None) as socket:

        def call(method, session=None, **params):
            socket.send(
                json.dumps(
                    {
                        "id": (number := next(numbers)),
                        "method": method,
                        "params": params,
                        **({"sessionId": session} if session else {}),
                    }
                )
            )
            return next(message for message in map(json.loads, socket) if message.get("id") == number)

        [target] = [target for target in call("Target.getTargets")["result"]["targetInfos"] if target["type"] == "page"]
        tab = call("Target.attachToTarget", targetId=target["targetId"], flatten=True)["result"]["sessionId"]
        (own_file := tmp_path / "private.txt").write_text("private")
        for method, session, params in [
            ("Page.navigate", tab, {"url": own_file.as_uri()}),
            ("Page.navigate", tab, {"url": f"view-source:{own_file.as_uri()}"}),
            ("Target.createTarget", None, {"url": own_file.as_uri()}),
            ("Target.createBrowserContext", None, {"proxyServer": "direct://"}),
            ("DOM.setFileInputFiles", tab, {"files": [str(own_file)], "nodeId": 1}),
            ("Security.setIgnoreCertificateErrors", tab, {"ignore": True}),
            ("Target.sendMessageToTarget", None, {"message": "{}"}),
        ]:
            assert "Errand refuses" in call(method, session, **params)["error"]["message"]
        call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
        call(
            "Runtime.evaluate",
            tab,
            expression="Object.assign(document.createElement('a'), {href: 'data:,x', download: 'planted'}).click()",
        )
        assert eventually(lambda: page.errand.get(f"{page.path}/files")["items"]) and list(tmp_path.iterdir()) == [
            own_file
        ]
        assert call("Page.navigate", tab, url=private_site.url)["result"]["errorText"] and private_site.connections == 0

        with pytest.raises(InvalidStatus):
            connect(page.info["cdp_url"].replace(page.id, other.id, 1), proxy=None)
        assert page.errand.refused("GET", "/v1/sessions", key=page.info["cdp_url"].split("=")[1])[0] == 403
        page.close()
        with pytest.raises(ConnectionClosed):
            while True:
                socket.recv(30)
    with pytest.raises(InvalidStatus):
        connect(page.info["cdp_url"], proxy=None)
