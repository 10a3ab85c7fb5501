"""Measuring the peers, on the same Chromium and pages, with nothing but loopback in their reach."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psutil

from harness import ROOT, Model, Site, chromium
from measuring import PAGES, REPEATS, memory, millis, repeated

Figures = dict[str, list[float]]
HERE, INSTALLED = Path(__file__).parent, ROOT / ".cache/peers"
MACHINE = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
AGENT_BROWSER = INSTALLED / f"node_modules/agent-browser/bin/agent-browser-{sys.platform}-{MACHINE}"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FLAGS += ["--proxy-server=127.0.0.1:9", "--no-sandbox"]
QUIET = {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_LOGGING_LEVEL": "result",
    "SKIP_LLM_API_KEY_VERIFICATION": "true",
    "NO_PROXY": "127.0.0.1,localhost",
}


def printed_by(*command: str | Path) -> Figures:
    ran = subprocess.run(command, env=os.environ | QUIET, stdout=subprocess.PIPE, check=True, timeout=1500)
    figures: Figures = json.loads(ran.stdout.splitlines()[-1])
    return figures


def playwright(site: Site) -> Figures:
    return printed_by("node", HERE / "peer_playwright.js", site.url, json.dumps(PAGES), chromium(), *FLAGS)


def characters(body: Any) -> float:
    """A request's text: messages and schema, without pictures."""
    parts = [
        part
        for message in body["messages"]
        for part in ([{"text": message["content"]}] if isinstance(message["content"], str) else message["content"])
    ]
    return sum(len(part.get("text", "")) for part in parts) + len(
        json.dumps(body.get("response_format", ""), separators=(",", ":"))
    )


def browser_use(site: Site) -> Figures:
    def step(prompt: str) -> Any:
        def index(pattern: str) -> int:
            return int(re.findall(rf"\[(\d+)\]<{pattern}", prompt)[0])

        # At the fifth step, the last message is a reminder to plan and not the page.
        number = max(map(int, re.findall(r"took step (\d)", prompt)), default=0 if "<browser_state>" in prompt else 4)
        action: Any = {"done": {"text": "Signed up", "success": True}}
        if number < 2:
            action = {
                "input": {
                    "index": index(f"input[^>]*name={['name', 'email'][number]}"),
                    "text": ["Ada", "ada@example.com"][number],
                }
            }
        elif number < 4:
            action = {"click": {"index": index("input[^>]*checkbox" if number == 2 else "button")}}
        return {
            "evaluation_previous_goal": "ok",
            "memory": f"took step {number + 1}",
            "next_goal": "go on",
            "action": [action],
        }

    with closing(Model()) as model:
        model.play(step)
        figures = printed_by(
            INSTALLED / "bin/python",
            HERE / "peer_browser_use.py",
            site.url,
            json.dumps(PAGES),
            f"{model.url}/v1",
            chromium(),
            *FLAGS,
        )
        return figures | {"characters": [characters(body) for body in model.bodies[:5]]}


@contextmanager
def agent_browser_shell() -> Iterator[tuple[Callable[..., str], dict[str, str]]]:
    """A function that runs one of its commands, and the environment that they get."""
    AGENT_BROWSER.chmod(0o755)
    with tempfile.TemporaryDirectory() as home:
        settings = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "AGENT_BROWSER_EXECUTABLE_PATH": chromium(),
            "AGENT_BROWSER_ARGS": ",".join(FLAGS),
        }

        def call(*arguments: str) -> str:
            return subprocess.check_output([AGENT_BROWSER, *arguments], env=settings, cwd=home, text=True, timeout=120)

        try:
            yield call, settings
        finally:
            call("close")


def agent_browser(site: Site) -> Figures:
    with agent_browser_shell() as (call, settings):
        figures: Figures = {"start": []}
        for repeat in range(REPEATS):
            settings["AGENT_BROWSER_SESSION"] = f"bench{repeat}"
            figures["start"].append(millis(lambda: call("open", f"{site.url}/form")))
            if repeat < REPEATS - 1:
                call("close")
        button = "@" + re.findall(r'"Add" \[ref=(\w+)', call("snapshot"))[0]
        figures["click"] = repeated(lambda: (call("click", button), call("snapshot")))
        assert call("get", "text", "#count").strip() == str(REPEATS + 1)
        for name, path in PAGES.items():
            call("open", site.url + path)
            figures[f"observe {name}"] = repeated(lambda: call("snapshot"), 3 if name == "huge" else REPEATS)
        return figures | {
            "memory": [
                memory(process for process in psutil.process_iter(["exe"]) if process.info["exe"] == str(AGENT_BROWSER))
            ]
        }


def bare_chromium(site: Site) -> Figures:
    """The floor: what each further process costs with the medium page, and no client at all."""
    with tempfile.TemporaryDirectory() as folder:
        browsers: list[subprocess.Popen[bytes]] = []
        readings = []
        try:
            for count in range(5):
                command = [
                    chromium(),
                    "--headless",
                    "--remote-debugging-port=0",
                    "--window-size=1280,720",
                    f"--user-data-dir={folder}/{count}",
                ]
                browsers.append(
                    subprocess.Popen([*command, *FLAGS, site.url + PAGES["medium"]], stderr=subprocess.DEVNULL)
                )
                time.sleep(1.5)
                trees = [psutil.Process(browser.pid) for browser in browsers]
                readings.append(memory([*trees, *(child for tree in trees for child in tree.children(recursive=True))]))
        finally:
            for browser in browsers:
                browser.terminate()
                browser.wait()
    return {"session memory": [(readings[-1] - readings[0]) / 4]}
