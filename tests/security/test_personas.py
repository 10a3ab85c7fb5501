import re
import socket
import socketserver
import subprocess
import threading
from base64 import b64decode
from contextlib import suppress
from email.message import EmailMessage

import pyotp

from harness import act, done, eventually, reply
from harness.collector import spans_at
from harness.dovecot import Dovecot


def mail(to, html):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Shop <shop@example.com>", to, "Bestätigung"
    message.set_content(html, subtype="html")
    return message


def test_signing_up_by_mail_and_logging_in_with_totp_leaks_nothing(launch, stack, model, site, other_site, postgres):
    dovecot, account, seed = stack.enter_context(Dovecot()), {}, pyotp.random_base32()
    other_site["/v1/traces"] = ""
    errand = launch(
        **dovecot.settings,
        **postgres.settings,
        OTEL_EXPORTER_OTLP_ENDPOINT=other_site.url,
        OTEL_BSP_SCHEDULE_DELAY=20,
        RUST_LOG="trace",
    )

    def join(request):
        account.update(request.form)
        dovecot.deliver(mail("agents+someoneelse@example.com", "<a href='http://wrong.example'>Confirm</a>"))
        dovecot.deliver(mail(account["email"], f"<p>Hello! <a href='{site.url}/confirm?t=a_b&amp;u=1'>Confirm</a></p>"))
        return f"Check your mail. Your password is {account['password']}"

    def log_in(request):
        given = request.form
        right = (given["email"], given["password"]) == (account["email"], account["password"]) and pyotp.TOTP(
            seed
        ).verify(given["code"], valid_window=1)
        return f"Welcome back {request.body.decode()}" if right else "Wrong"

    fields = "<input name=email aria-label=Email><input name=password type=password aria-label=Password>"
    site.routes.update({"/join": join, "/confirm": lambda request: f"Confirmed {request.query['t']}", "/in": log_in})
    persona = errand.post("/v1/personas", first_name="Ada", last_name="Byron")
    model.play(
        lambda prompt: reply(
            act("fill", "Email", value=re.search(r"agents\+\w+@example.com", prompt)[0]),
            act("fill", "Password", value="{{vault.new_password}}"),
            act("click", "Join"),
        ),
        act("inbox"),
        lambda prompt: act("goto", url=re.search(r"\[Confirm\]\((.*?)\)", prompt)[1]),
        done(evidence=["Confirmed a_b"]),
    )
    joined = errand.succeed(
        url=site.page(f"<form method=post action=/join>{fields}<button>Join</button></form>"), persona_id=persona["id"]
    )
    sent = model.bodies

    errand.post(
        f"/v1/vaults/{persona['vault_id']}/credentials",
        url=site.url,
        totp_secret=" ".join(re.findall("....", seed.lower())),
    )
    model.play(
        reply(
            act("fill", "Email", value="{{vault.username}}"),
            act("fill", "Password", value="{{vault.password}}"),
            act("fill", "Code", value="{{vault.totp}}"),
            act("click", "Log in"),
        ),
        done(evidence=["Welcome back"]),
    )
    back = errand.succeed(
        url=site.page(
            f"<form method=post action=/in>{fields}<input name=code aria-label=Code><button>Log in</button></form>"
        ),
        persona_id=persona["id"],
    )
    assert joined["verified"] and back["verified"] and account["email"] == persona["email"]
    [message] = errand.get(f"/v1/personas/{persona['id']}/messages")["items"]
    assert (message["subject"], message["read"]) == ("Bestätigung", True)

    eventually(lambda: [span.name for span in spans_at(other_site)].count("run") == 2)
    dump = subprocess.run(
        [postgres.programs / "pg_dump", postgres.url], capture_output=True, text=True, check=True
    ).stdout
    answers = [[run, errand.steps(run), errand.events(run)] for run in [joined, back]]
    everything = str([sent, model.bodies, answers, errand.log.read_text(), spans_at(other_site), dump])
    assert "Welcome back" in dump and len(account["password"]) >= 16
    for secret in [account["password"], seed, f"code={site.hits('/in')[0].form['code']}"]:
        assert secret not in everything and secret.encode().hex() not in everything


def test_a_provider_forwards_texts_through_a_link_that_can_do_nothing_else(errand, model):
    persona = errand.post("/v1/personas", first_name="Ada", last_name="Byron", phone="+1 (555) 010-4477")
    inbound = errand.get("/v1/project")["inbound_url"]
    for _ in range(2):
        assert (
            errand.http.post(
                inbound,
                data={"To": "+15550104477", "From": "+15550100000", "Body": "Your code is 481516", "MessageSid": "SM1"},
            ).status_code
            == 201
        )
    assert errand.http.get(f"/v1/personas/{persona['id']}/messages?{inbound.split('?')[1]}").status_code == 403
    assert len(errand.get(f"/v1/personas/{persona['id']}/messages")["items"]) == 1
    model.play(act("inbox"), done(evidence=["Your code is 481516"]))
    assert errand.succeed(persona_id=persona["id"])["verified"]
    assert errand.refused("DELETE", f"/v1/vaults/{persona['vault_id']}")[1] == "vault_in_use"
    errand.ok("DELETE", f"/v1/personas/{persona['id']}")
    assert errand.refused("GET", f"/v1/vaults/{persona['vault_id']}")[0] == 404


def test_a_mail_reaches_each_persona_among_its_recipients(errand):
    ada, bob = (errand.post("/v1/personas", first_name="A", last_name="B", email=f"{name}@list.test") for name in "ab")
    inbound = errand.get("/v1/project")["inbound_url"]
    for to in ['"Byron, Ada" <A@list.test>, B <b@list.test>, O <o@else.test>', "a@list.test,o@else.test"]:
        assert errand.http.post(inbound, json={"to": to, "text": "Hello"}).status_code == 201
    assert [len(errand.get(f"/v1/personas/{one['id']}/messages")["items"]) for one in (ada, bob)] == [2, 1]


def test_the_mailbox_is_opened_once_with_oauth_and_a_busy_server_is_asked_again(launch, stack, site):
    dovecot, sent = stack.enter_context(Dovecot()), []
    site["/token"] = lambda request: {"access_token": request.form["client_secret"] + request.form["scope"]}

    class Exchange(socketserver.StreamRequestHandler):
        """Stands before Dovecot. It takes only a token, and is too busy for the first search."""

        def pass_back(self, behind):
            with suppress(OSError):
                self.wfile.writelines(behind.makefile("rb"))

        def handle(self):
            with socket.create_connection(("127.0.0.1", dovecot.port)) as behind:
                threading.Thread(target=self.pass_back, args=[behind], daemon=True).start()
                for line in self.rfile:
                    tag, command = line.split(b" ", 1)
                    sent.append(command.split(b" OR")[0].strip())
                    if command.startswith(b"AUTHENTICATE XOAUTH2"):
                        self.wfile.write(b"+ \r\n")
                        assert b64decode(self.rfile.readline()) == b"user=agents@example.com\1auth=Bearer token\1\1"
                        behind.sendall(tag + b" LOGIN agents@example.com secret\r\n")
                    elif sent[-1] == b"UID SEARCH" and sent.count(sent[-1]) == 1:
                        self.wfile.write(tag + b" NO [UNAVAILABLE] Server busy\r\n")
                    else:
                        behind.sendall(line)

    front = stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Exchange))
    front.daemon_threads = True
    threading.Thread(target=front.serve_forever, daemon=True).start()
    oauth = {"URL": f"imap://127.0.0.1:{front.server_address[1]}", "TOKEN_URL": f"{site.url}/token", "PASSWORD": ""}
    oauth |= {"CLIENT_ID": "app", "CLIENT_SECRET": "to", "SCOPE": "ken"}
    errand = launch(**dovecot.settings | {f"ERRAND_IMAP_{name}": value for name, value in oauth.items()})
    persona = errand.post("/v1/personas", first_name="Ada", last_name="Byron")
    for count in range(1, 4):
        dovecot.deliver(mail(persona["email"], f"<p>Code {count}"))
        assert len(errand.get(f"/v1/personas/{persona['id']}/messages")["items"]) == count
    assert sent.count(b"AUTHENTICATE XOAUTH2") == 2 and site.requests[0].form["grant_type"] == "client_credentials"
