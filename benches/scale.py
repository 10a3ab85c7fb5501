"""Many sessions at once, many in a row, and many stored runs."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from functools import partial
from statistics import median

from harness import Errand, Model, Postgres, Site, eventually
from measuring import FORM, memory, repeated

COPY_RUNS = """INSERT INTO runs (id, project_id, own_session, status, request, result, usage, finished_at)
    SELECT 'run_' || lpad(n::text, 32, '0'), project_id, true, status,
        json_build_object('task', 'Pay invoice ' || n || ' and tell ' || repeat(md5(n::text) || ' ', 5),
            'metadata', json_build_object('order', n)), result, usage, now()
    FROM generate_series({}, {}) n, (SELECT * FROM runs LIMIT 1) one; ANALYZE"""
SEARCHES = ["/runs?q=invoice", "/runs?q=invoice+nowhere", "/runs?metadata=order%3D7", "/runs?verified=true"]
SEARCHES += ["/runs?created_before=2020-01-01", "/overview?days=90"]


def footprint(errand: Errand) -> tuple[float, float, int]:
    eventually(lambda: errand.metric("warm_browsers") and len(errand.children("chrom")) == 1)
    time.sleep(2)
    service = errand.service
    return memory([service]), errand.metric("tasks"), service.num_fds()


def sessions(site: Site) -> None:
    with Errand(ERRAND_MAX_SESSIONS=100) as errand, ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(lambda _: errand.session(site.url, idle_timeout_seconds=900), range(100)))
        answering = sum(
            pool.map(lambda session: "Count: 1" in session.must("click", "Add")["observation"]["snapshot"], opened)
        )
        everything = memory(errand.service.children(recursive=True))
        print(f"100 sessions at once: {answering} answer; the browsers hold {everything:,.0f} MiB", flush=True)
        assert answering == 100
    with Errand() as errand, ThreadPoolExecutor(3) as pool:
        readings = []
        for total, more in [(100, 100), (1000, 900)]:
            list(pool.map(lambda _: errand.session(site.url).close(), range(more)))
            readings.append(footprint(errand))
            print(
                "After {} sessions: {:.1f} MiB, {:.0f} tasks, {} descriptors".format(total, *readings[-1]), flush=True
            )
        assert all(late <= early * 1.1 for early, late in zip(*readings, strict=True))


def stored_runs() -> None:
    with closing(Model()) as model, Postgres() as postgres, Errand(model, **postgres.settings) as errand:
        session = errand.session()
        errand.succeed(session_id=session.id)
        for first, total in [(1, 1000), (1001, 100_000)]:
            postgres.sql(COPY_RUNS.format(first, total))
            lists = [median(repeated(partial(errand.get, path), 50)) for path in ["/v1/runs", "/v1/runs?status=failed"]]
            runs = [errand.succeed(session_id=session.id) for _ in range(30)]
            claim = median(
                (datetime.fromisoformat(run["started_at"]) - datetime.fromisoformat(run["created_at"])).total_seconds()
                for run in runs
            )
            print(
                f"{total:,} stored runs: listing {lists[0]:.1f} ms, with a filter {lists[1]:.1f} ms, accepted to claimed {claim * 1000:.1f} ms",
                flush=True,
            )
            print(
                {path: round(median(repeated(partial(errand.get, "/v1" + path))), 1) for path in SEARCHES}, flush=True
            )


if __name__ == "__main__":
    stored_runs()
    with closing(Site({"/": FORM})) as site:
        sessions(site)
