"""Scores a model on WebArena-Infinity's tasks, through Errand or browser-use, by each task's own checker.

The model is ERRAND_MODEL=compatible/NAME at ERRAND_MODEL_BASE_URL, so that both agents use it through one protocol.
"""

import argparse
import json
import os
import random
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx

from harness import ROOT, Errand, Request, Response, Site, chromium
from peers import FLAGS, QUIET, characters
from real_apps import ARENA_SCREENS, arena_file

PEERS_PYTHON = ROOT / ".cache/peers/bin/python"
MOST_STEPS, LONGEST_SECONDS = 40, 3600
COLUMNS = ["passed", "false claims", "calls", "sent", "written", "verified and passed", "verified and failed"]
CHECK = "import json, runpy, sys; print(json.dumps(runpy.run_path(sys.argv[1])['verify'](sys.argv[2])))"


class Meter(Site):
    """Passes calls on to the model, and counts the characters of messages and schemas, without pictures."""

    def __init__(self) -> None:
        Site.__init__(self, {"/v1/chat/completions": self.complete})
        self.counts = Counter[str]()

    def complete(self, request: Request) -> Response:
        body, key = request.json, os.environ.get("ERRAND_MODEL_API_KEY", "none")
        url = f"{os.environ['ERRAND_MODEL_BASE_URL']}/chat/completions"
        answer = httpx.post(url, json=body, headers={"authorization": f"Bearer {key}"}, timeout=LONGEST_SECONDS)
        if answer.is_success:
            written = answer.json()["choices"][0]["message"]["content"] or ""
            self.counts.update(calls=1, sent=int(characters(body)), written=len(written))
        return Response(answer.content, answer.status_code, {"content-type": "application/json"})


class Arena(Site):
    """One app with fresh data. Its page reports its state, which the checker reads."""

    def __init__(self, folder: Path) -> None:
        Site.__init__(self, {"*": lambda request: arena_file(folder, request), "/api/state": self.state})
        self.states: list[Any] = []

    def state(self, request: Request) -> Any:
        if request.method == "PUT":
            self.states[1:] = [request.json]
        return self.states[-1] if self.states and request.method == "GET" else Response({}, 200 if self.states else 404)

    def passes(self, checker: Path) -> bool:
        printed = subprocess.run([PEERS_PYTHON, "-c", CHECK, checker, self.url], capture_output=True, text=True).stdout
        return bool(printed and json.loads(printed.splitlines()[-1])[0])


def metered_errand(meter: Meter) -> Errand:
    settings = {"ERRAND_MODEL": os.environ["ERRAND_MODEL"], "ERRAND_MODEL_BASE_URL": f"{meter.url}/v1"}
    return Errand(**settings, ERRAND_WARM_BROWSERS=0, ERRAND_MODEL_TIMEOUT_SECONDS=LONGEST_SECONDS)


def run_to_end(errand: Errand, instruction: str, keep: Path | None, **options: Any) -> Any:
    run = errand.start_run(instruction, ask=False, max_steps=MOST_STEPS, timeout_seconds=LONGEST_SECONDS, **options)
    while not (run := errand.wait(run))["finished_at"]:
        pass
    if keep:
        keep.write_text(json.dumps({"run": run, "steps": errand.steps(run)}))
    return run


def with_errand(instruction: str, url: str, meter: Meter, keep: Path | None) -> tuple[bool, bool]:
    """Whether it claimed success, and whether that was verified."""
    with metered_errand(meter) as errand:
        run = run_to_end(errand, instruction, keep, url=url)
        return run["status"] == "succeeded", run["verified"]


def with_browser_use(instruction: str, url: str, meter: Meter, _: Path | None) -> tuple[bool, bool]:
    model = os.environ["ERRAND_MODEL"].partition("/")[2]
    arguments = [instruction, url, model, f"{meter.url}/v1", str(MOST_STEPS), chromium(), *FLAGS]
    script = Path(__file__).with_name("peer_browser_use_task.py")
    ran = subprocess.run([PEERS_PYTHON, script, *arguments], env=os.environ | QUIET, capture_output=True)
    return ran.returncode == 0, False


def tasks_of(folder: Path) -> dict[str, Any]:
    return {task["id"]: task for task in json.loads((folder / "real-tasks.json").read_text())}


def sample(apps: Path, number: int) -> list[str]:
    """Two hard tasks and a medium one of each app. No two samples share a task."""
    chosen = []
    for app in ARENA_SCREENS:
        for difficulty, count in [("hard", 2), ("medium", 1)]:
            ids = [name for name, task in tasks_of(apps / app).items() if task["difficulty"] == difficulty]
            random.Random(app).shuffle(ids)
            chosen += [f"{app}:{name}" for name in ids[number * count :][:count]]
    return chosen


def score(apps: Path, name: str, agent: str, keep: Path | None) -> Counter[str]:
    app, task_id = name.split(":")
    task, perform = tasks_of(apps / app)[task_id], with_errand if agent == "errand" else with_browser_use
    with closing(Arena(apps / app)) as arena, closing(Meter()) as meter:
        claimed, verified = perform(task["instruction"], arena.url, meter, keep and keep / f"{app}-{task_id}.json")
        passed = arena.passes(apps / app / task["verify"])
        # A task that the app's first state already passes shows nothing.
        del arena.states[1:]
        passed &= not arena.passes(apps / app / task["verify"])
        meter.counts[f"verified and {'passed' if passed else 'failed'}"] += verified
        return meter.counts + Counter({"passed": int(passed), "false claims": int(claimed and not passed)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arena", type=Path, help="a checkout of web-arena-x/webarena-infinity")
    parser.add_argument("tasks", nargs="*", help="each as APP:TASK_ID; by default a sample")
    parser.add_argument("--agent", choices=["errand", "browser-use"], default="errand")
    parser.add_argument("--sample", type=int, default=0, help="which sample of 21 tasks")
    parser.add_argument("--keep", type=Path, help="a folder for Errand's runs and steps")
    options, total = parser.parse_intermixed_args(), Counter[str]()
    print(f"| Task | {' | '.join(COLUMNS)} |")
    for name in options.tasks or sample(options.arena / "apps", options.sample):
        total += (counts := score(options.arena / "apps", name, options.agent, options.keep))
        print(f"| {name} | {' | '.join(str(counts[column]) for column in COLUMNS)} |", flush=True)
    print(f"| All | {' | '.join(str(total[column]) for column in COLUMNS)} |")


if __name__ == "__main__":
    main()
