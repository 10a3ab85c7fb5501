import base64
import hashlib
import socket
import socketserver
import ssl
import threading
from contextlib import closing, contextmanager, suppress

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from harness import Response, Site, act, done


def test_a_refusal_names_the_setting(errand, private_site):
    code, message = errand.session().fails("goto", url=private_site.url)
    assert code == "blocked_address" and f"ERRAND_ALLOW_PRIVATE={private_site.address}" in message
    assert errand.run(url=private_site.url)["error"]["code"] == "blocked_address"
    assert errand.refused("POST", "/v1/scrape", {"url": private_site.url})[:2] == (403, "blocked_address")
    assert errand.refused("POST", "/v1/runs", {"task": "x", "webhook_url": private_site.url})[:2] == (
        422,
        "blocked_address",
    )
    assert private_site.connections == 0


def test_nothing_private_is_allowed_by_default(launch, site):
    assert (
        launch(ERRAND_ALLOW_PRIVATE="").session().fails("goto", url=site.page("hi"))[0] == "blocked_address"
        and site.connections == 0
    )


def test_no_spelling_or_route_gets_round_the_guard(show, site, private_site):
    target, port = private_site.url, private_site.port
    site["/redirect"] = Response.redirect(target)
    site["/worker.js"] = Response(
        f"fetch('{target}').catch(() => postMessage('refused'))", headers={"content-type": "text/javascript"}
    )
    page = show(
        f"<iframe src={target}></iframe><img src={target}/i><link rel=prefetch href={target}/p><a target=_blank href={target}>Popup</a>"
    )
    attempts = [
        f"fetch('{target}', {{mode: 'no-cors'}}).catch(() => 'refused')",
        f"new Promise(done => new WebSocket('ws://{private_site.address}').onerror = () => done('refused'))",
        "new Promise(done => new Worker('/worker.js').onmessage = event => done(event.data))",
    ]
    assert [page.js(attempt) for attempt in attempts] == ["refused"] * 3
    assert "ERRAND_ALLOW_PRIVATE" in page.must("click", "Popup")["observation"]["snapshot"]
    for url in [
        f"{site.url}/redirect",
        f"http://2130706435:{port}",
        f"http://0x7f.0.0.03:{port}",
        f"http://[::ffff:127.0.0.3]:{port}",
        f"http://127.0.0.1@127.0.0.3:{port}",
    ]:
        assert page.fails("goto", url=url)[0] == "blocked_address", url
    assert private_site.connections == 0


def test_webrtc_sends_nothing_past_the_proxy(show):
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.3", 0))
        stun.setblocking(False)
        gather = """new Promise(async done => { const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:127.0.0.3:%d'}]}), found = [];
            peer.onicecandidate = event => event.candidate ? found.push(event.candidate.candidate) : done(found);
            peer.createDataChannel('x'); await peer.setLocalDescription() })"""
        assert show("hi").js(gather % stun.getsockname()[1]) == []
        with pytest.raises(BlockingIOError):
            stun.recv(100)


def test_the_service_and_its_database_are_never_reachable(launch, postgres):
    errand = launch(**postgres.settings)
    page = errand.session()
    for url in [
        f"{errand.url}/healthz",
        f"http://localhost:{errand.port}/healthz",
        f"http://127.0.0.1:{postgres.port}",
    ]:
        code, message = page.fails("goto", url=url)
        assert code == "blocked_address" and "Errand itself" in message


def test_other_schemes(show, errand):
    page = show("<a href='file:///etc/hostname'>File</a><iframe src='file:///etc/hostname'></iframe>")
    for url in [
        "file:///etc/hostname",
        "chrome://version",
        "javascript:alert(1)",
        "data:text/html,x",
        "view-source:http://a",
    ]:
        assert errand.refused("POST", f"{page.path}/actions", {"type": "goto", "url": url})[0] == 422
    assert page.must("click", "File")["observation"]["url"].startswith("http://")


def test_allowed_domains_only_narrow(errand, model, site, other_site, private_site):
    page = errand.session(site.page("hi"), allowed_domains=["127.0.0.1", "127.0.0.3"])
    assert (
        "allowed_domains" in page.fails("goto", url=other_site.url)[1]
        and "ERRAND_ALLOW_PRIVATE" in page.fails("goto", url=private_site.url)[1]
    )
    wide = errand.session(other_site.page("other"))
    model.play(act("goto", url=f"{other_site.url}/during"), done())
    errand.succeed(session_id=wide.id, allowed_domains=["127.0.0.1"])
    assert "allowed_domains" in model.prompts[1] and not other_site.hits("/during")
    wide.must("goto", url=other_site.url)


def test_https_with_a_trusted_and_an_untrusted_certificate(launch, stack):
    def https():
        certificate, context = trustme.CA().issue_cert("127.0.0.1"), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(context)
        key = x509.load_pem_x509_certificate(certificate.cert_chain_pems[0].bytes()).public_key()
        pin = base64.b64encode(
            hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
        )
        return stack.enter_context(closing(Site({"/": "Secure"}, tls=context))), pin.decode()

    (trusted, pin), (untrusted, _) = https(), https()
    page = launch(ERRAND_CHROMIUM_FLAGS=f"--ignore-certificate-errors-spki-list={pin}").session(trusted.url)
    assert (
        page.text == "Secure"
        and page.fails("goto", url=untrusted.url)[0] == "certificate_error"
        and not untrusted.requests
    )


@contextmanager
def upstream_proxy(asked):
    """Speaks both HTTP CONNECT and SOCKS5, for the user `me` with the password `p@ss`."""

    class Handler(socketserver.StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            read, write = self.rfile.read, self.wfile.write
            if read(1) == b"\x05":
                read(read(1)[0]), write(b"\x05\x02"), read(1)
                allowed = (read(read(1)[0]), read(read(1)[0])) == (b"me", b"p@ss")
                write(b"\x01\x00" if allowed else b"\x01\x01"), read(4)
                target, welcome = (socket.inet_ntoa(read(4)), int.from_bytes(read(2))), b"\x05\x00\x00\x01" + bytes(6)
            else:
                head = b"".join(iter(self.rfile.readline, b"\r\n"))
                host, port = head.split()[1].decode().split(":")
                allowed, target, welcome = (
                    base64.b64encode(b"me:p@ss") in head,
                    (host, int(port)),
                    b"HTTP/1.1 200 OK\r\n\r\n",
                )
            if not allowed:
                return write(b"HTTP/1.1 407 Login needed\r\n\r\n")
            asked.append(target)
            with socket.create_connection(target) as site:
                write(welcome)
                threading.Thread(target=pipe, args=(site, self.request), daemon=True).start()
                pipe(self.request, site)

    def pipe(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.2", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.2:{server.server_address[1]}"
        server.shutdown()


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_session_may_bring_its_own_proxy_and_the_guard_still_applies(errand, site, private_site, scheme):
    with upstream_proxy(asked := []) as address:
        page = errand.session(site.page("Through"), proxy={"url": f"{scheme}://me:p%40ss@{address}"})
        assert page.text == "Through" and page.fails("goto", url=private_site.url)[0] == "blocked_address"
        assert set(asked) == {("127.0.0.1", site.port)} and "p%40ss" not in str(errand.get(page.path))
        wrong = errand.session(proxy={"url": f"http://{address}", "username": "me", "password": "no"})
        assert wrong.fails("goto", url=site.url)[0] == "proxy_failed"
    assert (
        errand.refused("POST", "/v1/sessions", {"proxy": {"url": f"{scheme}://{private_site.address}"}})[1]
        == "blocked_address"
    )
