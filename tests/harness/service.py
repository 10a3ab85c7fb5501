"""The service as a process, and its API."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("ERRAND_BIN", ROOT / "target/debug/errand")).resolve())
KEY = "test-key-0123456789abcdef0123456789"


def chromium():
    direct = "/usr/lib/chromium/chromium-headless-shell"
    return next(filter(None, map(shutil.which, [direct, "chromium-headless-shell", "chromium", "google-chrome"])))


_ports = iter(range(10**9))


def free_port():
    """A port below those that the system hands out, so that nothing takes it while a node restarts."""
    for count in _ports:
        port = 10_000 + (os.getpid() * 211 + count) % 22_000
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


def eventually(look, seconds=60):
    """Looks until something is found, and returns it."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return found


class Errand:
    """127.0.0.1 and 127.0.0.2 are allowed, as two sites. 127.0.0.3 stands for everything private."""

    def __init__(self, model=None, user=None, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="errand-test-"))
        self.folder.chmod(0o1777)
        self.port, self.user = free_port(), user
        self.url, self.log, self.key = f"http://127.0.0.1:{self.port}", self.folder / "log", KEY
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "ERRAND_LISTEN": f"127.0.0.1:{self.port}",
            "ERRAND_API_KEY": KEY,
            "ERRAND_DATA_DIR": str(self.folder / "data"),
            "ERRAND_ALLOW_PRIVATE": "127.0.0.1,127.0.0.2",
            "ERRAND_WARM_BROWSERS": "1",
            **(model.settings if model else {}),
            **{name: str(value) for name, value in settings.items()},
        }
        self.http = httpx.Client(
            base_url=self.url, timeout=120, trust_env=False, limits=httpx.Limits(max_connections=None)
        )
        self.binary = shutil.copy(BINARY, self.folder) if user else BINARY
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop(hurry=True)
        self.http.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [self.binary, "serve"], env=self.env, stdout=log, stderr=log, user=self.user, cwd=self.folder
            )
        eventually(self._is_ready)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.http.get("/readyz").status_code == 200
        except httpx.TransportError:
            return False

    def stop(self, hurry=False):
        if self.process and self.process.poll() is None:
            for sent in [signal.SIGCONT, signal.SIGTERM, *([signal.SIGINT] if hurry else [])]:
                self.process.send_signal(sent)
            self.process.wait(60)

    def freeze(self):
        """The signal stops a process only once one of its threads has been scheduled to take it."""
        self.process.send_signal(signal.SIGSTOP)
        eventually(lambda: self.service.status() == psutil.STATUS_STOPPED)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def cli(self, *arguments, check=True, **settings):
        ran = subprocess.run(
            [self.binary, *map(str, arguments)],
            env=self.env | settings,
            capture_output=True,
            text=True,
            timeout=120,
            stdin=subprocess.DEVNULL,
        )
        assert not check or ran.returncode == 0, ran.stderr
        return ran

    @property
    def service(self):
        return psutil.Process(self.process.pid)

    def children(self, name):
        found = []
        for child in psutil.Process(self.process.pid).children():
            try:
                if name in child.name() and child.status() != psutil.STATUS_ZOMBIE:
                    found.append(child)
            except psutil.NoSuchProcess:
                continue
        return found

    def call(self, method, path, body=None, key=None, headers=None, **options):
        return self.http.request(
            method,
            path,
            json=body,
            headers={"authorization": f"Bearer {key or self.key}", **(headers or {})},
            **options,
        )

    def ok(self, method, path, body=None, **options):
        answer = self.call(method, path, body, **options)
        assert answer.is_success, f"{method} {path} gave {answer.status_code}: {answer.text}"
        return answer.json() if "json" in answer.headers.get("content-type", "") else answer.content

    def get(self, path, **options):
        return self.ok("GET", path, **options)

    def post(self, path, /, **body):
        return self.ok("POST", path, body)

    def refused(self, method, path, body=None, **options):
        """The status, code and detail of a problem."""
        answer = self.call(method, path, body, **options)
        assert answer.headers.get("content-type") == "application/problem+json", answer.text
        problem = answer.json()
        return answer.status_code, problem["code"], problem["detail"]

    def start_run(self, task="Do it", **body):
        return self.post("/v1/runs", task=task, **body)

    def wait(self, run):
        return self.get(f"/v1/runs/{run['id']}?wait=100")

    def run(self, task="Do it", **body):
        return self.wait(self.start_run(task, **body))

    def succeed(self, task="Do it", **body):
        run = self.run(task, **body)
        assert run["status"] == "succeeded", run["error"]
        return run

    def resume(self, run, **answer):
        """Answers what the run waits for, and waits for what comes next."""
        assert run["status"] == "waiting", (run["status"], run["error"], run["writes"])
        return self.wait(self.post(f"/v1/runs/{run['id']}/resume", waiting_id=run["waiting_for"]["id"], **answer))

    def steps(self, run):
        return self.get(f"/v1/runs/{run['id']}/steps?limit=500")["items"]

    def events(self, run, after=None):
        """The id, name and data of each event, read until the stream ends."""
        text = self.get(f"/v1/runs/{run['id']}/events", headers={"last-event-id": str(after)} if after else {}).decode()
        blocks = [
            dict(line.split(": ", 1) for line in block.split("\n") if ": " in line) for block in text.split("\n\n")
        ]
        return [(int(block["id"]), block["event"], json.loads(block["data"])) for block in blocks if "id" in block]

    def metric(self, name):
        lines = self.get("/metrics").decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.split("{")[0].split()[0] == f"errand_{name}")

    def session(self, url=None, **options):
        session = Session(self, self.post("/v1/sessions", **options))
        if url:
            session.must("goto", url=url)
        return session


class Session:
    def __init__(self, errand, info):
        self.errand, self.info, self.id = errand, info, info["id"]
        self.path = f"/v1/sessions/{self.id}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        return self.errand.ok("DELETE", self.path)

    def observe(self, **options):
        return self.errand.post(f"{self.path}/observe", **options)

    @property
    def text(self):
        return self.observe()["snapshot"]

    def refs(self, name):
        observation = self.observe()
        found = [element["ref"] for element in observation["elements"] if element["name"] == name]
        assert found, f"no element named {name!r} in:\n{observation['snapshot']}"
        return found

    def ref(self, name):
        return self.refs(name)[0]

    def act(self, kind, name=None, **fields):
        return self.errand.post(
            f"{self.path}/actions", type=kind, **({"ref": self.ref(name)} if name else {}), **fields
        )

    def must(self, kind, name=None, **fields):
        result = self.act(kind, name, **fields)
        assert result["ok"], f"{kind} failed: {result['error']}\n{result['observation']['snapshot'][:2000]}"
        return result

    def fails(self, kind, name=None, **fields):
        """The code and message of an action that must not happen."""
        result = self.act(kind, name, **fields)
        assert not result["ok"], f"{kind} went through:\n{result['observation']['snapshot'][:2000]}"
        return result["error"]["code"], result["error"]["message"]

    def js(self, expression):
        return self.must("evaluate", expression=expression)["value"]

    def scrape(self, **options):
        return self.errand.post(f"{self.path}/scrape", **options)
