"""Three nodes take numbered orders while nodes and browsers are killed and Postgres is restarted."""

import itertools
import json
import random
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from typing import Any

import httpx
import psutil

from harness import Errand, Model, Postgres, Site, act, done, eventually, reply

SHOP = "<form method=post action=/order><input name=number aria-label=Number><button>Order</button></form>"


def place_order(prompt: str) -> Any:
    number = re.findall(r"Place order (\d+)", prompt)[0]
    if "received" in prompt:
        return done(evidence=[f"Order {number} received"])
    return reply(act("fill", "Number", value=number), act("click", "Order"))


def submit(nodes: list[Errand], number: int, url: str) -> Any:
    """As a careful client does: one key, tried on node after node."""

    def attempt() -> Any:
        with suppress(httpx.TransportError):
            body = {"task": f"Place order {number}", "url": url}
            answer = random.choice(nodes).call("POST", "/v1/runs", body, headers={"idempotency-key": str(number)})
            return answer.json() if answer.is_success else None

    return eventually(attempt)


def strike(fault: str, node: Errand, postgres: Postgres) -> float:
    """Returns how many seconds a lost node's runs took to be ended or queued again."""
    if fault == "node":
        node.kill()
        node.start()
    elif fault == "lost node":
        # With no restart to vouch for its death, the others have to wait out its lease.
        held = f"SELECT count(*) FROM runs WHERE finished_at IS NULL AND node_id = '{(node.folder / 'data/node').read_text().strip()}'"
        node.kill()
        killed = time.monotonic()
        eventually(lambda: postgres.sql(held) == "0")
        waited = time.monotonic() - killed
        node.start()
        return waited
    elif fault == "database":
        postgres.crash()
        postgres.start()
    else:
        for browser in node.children("chrom")[:2]:
            with suppress(psutil.NoSuchProcess):
                browser.kill()
    return 0


def fault_test(runs: int, faults: Iterable[str]) -> dict[str, Any]:
    """Fails unless every promise holds. The faults are spread evenly over the work."""
    chance, planned, started = random.Random(1), list(faults), time.monotonic()
    with ExitStack() as stack:
        shop = stack.enter_context(
            closing(Site({"/": SHOP, "/order": lambda order: f"Order {order.form['number']} received"}))
        )
        model, postgres = stack.enter_context(closing(Model())), stack.enter_context(Postgres())
        model.play(place_order)
        nodes = [stack.enter_context(Errand(model, ERRAND_MAX_SESSIONS=2, **postgres.settings)) for _ in range(3)]
        accepted = [submit(nodes, number, shop.url) for number in range(runs)]

        def ended() -> int:
            time.sleep(0.2)
            return int(postgres.sql("SELECT count(*) FROM runs WHERE finished_at IS NOT NULL"))

        slowest = 0.0
        for count, fault in enumerate(planned, 1):
            eventually(lambda: ended() >= runs * count // (len(planned) + 2), 600)  # noqa: B023
            slowest = max(slowest, strike(fault, chance.choice(nodes), postgres))
        eventually(lambda: ended() == runs, 900)

        results, orders = (
            [nodes[0].wait(run) for run in accepted],
            Counter(int(order.form["number"]) for order in shop.hits("/order")),
        )
        assert postgres.sql("SELECT count(*) FROM runs") == str(runs) and set(orders.values()) == {1}
        for number, run in enumerate(results):
            events = chance.choice(nodes).events(run)
            assert [event[0] for event in events] == list(range(1, len(events) + 1)) and events[-1][1] == "run.finished"
            assert run["status"] != "succeeded" or number in orders
        eventually(lambda: postgres.sql("SELECT count(*) FROM sessions WHERE closed_at IS NULL") == "0")
        for node in nodes:
            node.stop()
            errors = re.findall(r"Z ERROR .*", node.log.read_text())
            left = list(node.folder.glob("errand-scratch-*"))
            assert not left and not errors, ([list(folder.rglob("*"))[:9] for folder in left], errors)
        folders = [str(node.folder) for node in nodes]
        eventually(
            lambda: (
                not any(
                    folder in " ".join(process.info["cmdline"] or [])
                    for process in psutil.process_iter(["cmdline"])
                    for folder in folders
                )
            )
        )
        outcomes = Counter((run["error"] or {"code": "succeeded"})["code"] for run in results)
        return {
            "runs": runs,
            "faults": len(planned),
            "orders": len(orders),
            **outcomes,
            "slowest recovery": round(slowest, 1),
            "seconds": round(time.monotonic() - started),
        }


if __name__ == "__main__":
    kinds = itertools.cycle(["node", "browser", "node", "lost node", "browser", "database"])
    figures = fault_test(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, itertools.islice(kinds, 30))
    print(json.dumps(figures))
    assert figures["slowest recovery"] < 30
