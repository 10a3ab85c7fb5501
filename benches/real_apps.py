"""Apps that others wrote, on loopback and with sample data: Gitea, Wagtail, Dagster and WebArena-Infinity."""

import mimetypes
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import psutil

from harness import ROOT, Response, Session, Site, eventually, free_port

USER, PASSWORD = "clerk", "correct-horse-battery"
# A screen is an address, and then the selectors to click.
ARENA_SCREENS = {
    "elation-clinical-records": ["/", "/#/templates", "/#/settings", "/|.patient-row >> nth=0"],
    "figma-text-and-typography": ["/", "/#/properties", "/#/styles", "/#/settings"],
    "gmail": ["/", "/#/settings", "/|text=Compose", "/|.email-subject-text >> nth=1"],
    "gmail-accounts-and-contacts": ["/", "/|text=Settings", "/|text=Other contacts", "/|text=Create contact"],
    "handshake-career-exploration": ["/", "/#/jobs", "/#/events", "/#/messages"],
    "linear-account-settings": ["/", "/#/preferences", "/#/notifications", "/#/security"],
    "xero-invoicing": ["/", "/#/invoices", "/#/invoices/new", "/#/quotes"],
}
GITEA_SETTINGS = """RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[session]
PROVIDER = file
[cron.update_checker]
ENABLED = false
"""
WAGTAIL_SEED = f"""
from django.contrib.auth.models import User
from home.models import HomePage, Notice
Notice.objects.create(text="Open until six").save_revision()
User.objects.create_superuser({USER!r}, "clerk@example.com", {PASSWORD!r})
for number, name in enumerate(["ada", "bo", "cy", "dilek", "emre", "fay"]):
    User.objects.create_user(name, name + "@example.com", first_name=name.title(), is_staff=number % 3 == 0)
for number in range(30):
    HomePage.objects.first().add_child(instance=HomePage(title=f"Report {{number}}", live=number % 3 > 0))
"""

WAGTAIL_SNIPPET = """
from django.db import models
from wagtail.models import DraftStateMixin, RevisionMixin
from wagtail.snippets.models import register_snippet

@register_snippet
class Notice(DraftStateMixin, RevisionMixin, models.Model):
    text = models.CharField(max_length=200)

    def __str__(self):
        return self.text
"""
DAGSTER_JOBS = """
import dagster

@dagster.asset
def orders(): ...

job = dagster.define_asset_job("import_orders", [orders])
nightly = dagster.ScheduleDefinition(name="nightly", job=job, cron_schedule="0 3 * * *")
defs = dagster.Definitions(assets=[orders], jobs=[job], schedules=[nightly])
"""


@dataclass
class App:
    name: str
    url: str
    screens: list[str]
    # The sign-in page, and the selectors of its user name and password.
    login: list[str] = field(default_factory=list)
    user: str = USER

    def sign_in(self, session: Session) -> None:
        if self.login:
            session.must("goto", url=self.url + self.login[0])
            session.must("fill", selector=self.login[1], value=self.user)
            session.must("fill", selector=self.login[2], value=PASSWORD, submit=True)

    def open(self, session: Session, screen: str) -> None:
        path, *clicks = screen.split("|")
        session.must("goto", url=self.url + path)
        session.must("reload")
        for selector in clicks:
            session.must("click", selector=selector)


@contextmanager
def serving(command: list[Any], port: int, folder: Path) -> Iterator[None]:
    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(listens)
            yield
        finally:
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
            process.kill()


def arena_file(folder: Path, request: Any) -> Response:
    """An app keeps its data in the page, so its files are all that it needs. Its outside fonts are blocked."""
    path = folder / (request.path.lstrip("/") or "index.html")
    if not path.is_file() or ".." in request.path:
        return Response({}, 200 if request.method == "PUT" else 404)
    policy = "default-src 'self' 'unsafe-inline' data:"
    kind = f"{mimetypes.guess_type(path)[0]}; charset=utf-8"
    return Response(path.read_bytes(), headers={"content-type": kind, "content-security-policy": policy})


def arena_app(stack: ExitStack, folder: Path) -> App:
    site = stack.enter_context(closing(Site({"*": lambda request: arena_file(folder, request)})))
    return App(folder.name, site.url, ARENA_SCREENS[folder.name])


def gitea(stack: ExitStack, folder: Path) -> App:
    port = free_port()
    command: list[str | Path] = [ROOT / ".cache/gitea/bin/gitea", "-w", folder, "-c", folder / "app.ini"]
    (folder / "app.ini").write_text(GITEA_SETTINGS.format(port=port, user=folder.owner()))
    account = ["--username", USER, "--password", PASSWORD, "--email", "clerk@example.com", "--admin"]
    for step in [["migrate"], ["admin", "user", "create", *account, "--must-change-password=false"]]:
        subprocess.run([*command, *step], check=True, capture_output=True)
    stack.enter_context(serving([*command, "web"], port, folder))
    url, repository = f"http://127.0.0.1:{port}", f"/{USER}/shop"
    with httpx.Client(base_url=f"{url}/api/v1", auth=(USER, PASSWORD), trust_env=False) as api:
        api.post("/user/repos", json={"name": "shop", "auto_init": True, "issue_labels": "Default"}).raise_for_status()
        for number in range(25):
            issue = {"title": f"Order {number} is late", "body": "Please check.", "labels": [1 + number % 3]}
            api.post(f"/repos{repository}/issues", json=issue).raise_for_status()
    screens = ["/", repository, *(repository + path for path in ["/issues", "/issues/3", "/labels", "/settings"])]
    return App("gitea", url, screens, ["/user/login", "#user_name", "#password"])


def wagtail(stack: ExitStack, folder: Path, more_models: str = "", more_data: str = "") -> App:
    port, tools = free_port(), ROOT / ".cache/wagtail/bin"
    subprocess.run([tools / "wagtail", "start", "shop", folder], check=True, capture_output=True)
    with (folder / "shop/settings/dev.py").open("a") as settings:
        settings.write("WAGTAIL_ENABLE_UPDATE_CHECK = False\nWAGTAIL_GRAVATAR_PROVIDER_URL = None\n")
    manage: list[str | Path] = [tools / "python", folder / "manage.py"]
    with (folder / "home/models.py").open("a") as models:
        models.write(WAGTAIL_SNIPPET + more_models)
    for step in [["makemigrations", "home"], ["migrate"], ["shell", "-c", WAGTAIL_SEED + more_data]]:
        subprocess.run([*manage, *step], check=True, capture_output=True)
    stack.enter_context(serving([*manage, "runserver", "--noreload", f"127.0.0.1:{port}"], port, folder))
    screens = ["/", "/pages/3/", "/pages/5/edit/", "/users/", "/images/multiple/add/", "/account/"]
    return App("wagtail", f"http://127.0.0.1:{port}/admin", screens, ["/login/", "#id_username", "#id_password"])


def dagster(stack: ExitStack, folder: Path) -> App:
    """Its pages poll by GraphQL and keep a WebSocket open."""
    port = free_port()
    (folder / "jobs.py").write_text(DAGSTER_JOBS)
    (folder / "dagster.yaml").write_text("telemetry: {enabled: false}\nnux: {enabled: false}\n")
    server = [ROOT / ".cache/dagster/bin/dagster-webserver", "-f", "jobs.py", "-h", "127.0.0.1", "-p", str(port)]
    stack.enter_context(serving(["env", f"DAGSTER_HOME={folder}", *server], port, folder))
    return App("dagster", f"http://127.0.0.1:{port}", ["/overview", "/runs", "/assets", "/jobs", "/automation"])


@contextmanager
def real_apps(arena: Path) -> Iterator[list[App]]:
    """`arena` is a checkout of web-arena-x/webarena-infinity."""
    with ExitStack() as stack:
        apps = [arena_app(stack, arena / "apps" / name) for name in ARENA_SCREENS]
        for start in [gitea, wagtail]:
            apps.append(start(stack, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="errand-bench-")))))
        yield apps
