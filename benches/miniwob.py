"""MiniWoB++, by scripted policies (which measures the page engine) or with --agent by real runs of ERRAND_MODEL."""

import argparse
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import Errand
from miniwob_episode import Episode, all_tasks, serve_tasks
from miniwob_policies import POLICIES

Figures = dict[str, float]


def by_policy(task: str, episode: Episode) -> Figures:
    try:
        POLICIES[task](episode)
    except (AssertionError, IndexError, StopIteration, ValueError) as error:
        print(f"{task}: {episode.query}\n{error!r:.300}\n{episode.text[:1200]}\n")
    return {"solved": episode.finish() == 1}


def by_agent(_: str, episode: Episode) -> Figures:
    errand = episode.session.errand
    run = errand.start_run(episode.query, session_id=episode.session.id)
    while (run := errand.wait(run))["finished_at"] is None:
        if run["status"] == "waiting":
            errand.post(f"/v1/runs/{run['id']}/resume", message="Nobody is here to answer.")
    reward, claimed = episode.finish(), run["status"] == "succeeded"
    outcome = {"solved": reward == 1, "reward": reward, "claimed": claimed, "verified": run["verified"]}
    return outcome | {
        "claimed wrongly": claimed and reward < 1,
        "steps": run["steps"],
        "tokens": run["usage"]["total_tokens"],
    }


def means(results: list[Figures]) -> str:
    return ", ".join(f"{name} {sum(result[name] for result in results) / len(results):.3g}" for name in results[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help="by default all that have a policy, or with --agent all 130")
    parser.add_argument("--agent", action="store_true")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--at-once", type=int, default=2)
    options = parser.parse_args()
    solve: Callable[[str, Episode], Figures] = by_agent if options.agent else by_policy
    tasks, seeds = (
        options.tasks or (all_tasks() if options.agent else sorted(POLICIES)),
        range(options.first_seed, options.first_seed + options.seeds),
    )
    model = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("ERRAND_MODEL") or name.endswith(("_API_KEY", "_BASE_URL"))
    }
    model.pop("ERRAND_API_KEY", None)
    with closing(serve_tasks()) as site, Errand(**model) as errand, ThreadPoolExecutor(options.at_once) as pool:
        pending = {
            task: [
                pool.submit(lambda task, seed: solve(task, Episode(errand, site, task, seed)), task, seed)
                for seed in seeds
            ]
            for task in tasks
        }
        everything = []
        for task, episodes in pending.items():
            everything += (results := [episode.result() for episode in episodes])
            print(f"{task}: {means(results)}", flush=True)
    print(
        f"{len(tasks)} tasks, {len(everything)} episodes, {sum(result['solved'] for result in everything)} solved: {means(everything)}"
    )


if __name__ == "__main__":
    main()
