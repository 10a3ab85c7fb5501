import hashlib
import io
import random
from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from harness import Gate, Response, done, eventually
from harness.abuse import peak_mib, stalled_reader, upload
from harness.bucket import Bucket

LARGE = random.Random(1).randbytes(11 << 20)


def test_files_stream_in_and_out(launch, stack, site):
    errand, content = launch(), LARGE * 4
    site["/large.bin"] = Response(content, headers={"content-type": "application/octet-stream"})
    session = errand.session(site.page("<input type=file aria-label=File>"))
    before = peak_mib(errand)
    with ThreadPoolExecutor() as pool:
        keyed = [{"idempotency-key": "again"}, {}, {}]
        files = list(pool.map(lambda headers: upload(errand, session, content, headers=headers), keyed))
    assert upload(errand, session, content, headers=keyed[0]) == files[0]
    session.must("upload", "File", file_ids=[files[0]["id"]])
    assert session.js("document.querySelector('input').files[0].size") == len(content)
    session.must("goto", url=f"{site.url}/large.bin")
    [download] = eventually(
        lambda: [file for file in errand.get(f"{session.path}/files")["items"] if file["source"] == "download"]
    )
    path = f"{session.path}/files/{download['id']}"
    for _ in range(10):
        stack.enter_context(stalled_reader(errand, path))
    assert {file["sha256"] for file in [*files, download]} == {hashlib.sha256(errand.get(path)).hexdigest()}
    assert errand.get(path, headers={"range": "bytes=262100-600000"}) == content[262100:600001]
    assert peak_mib(errand) - before < len(content) / 2**20


def test_a_bucket_is_written_backed_up_and_emptied_and_older_files_still_open(
    launch, postgres, stack, site, model, tmp_path
):
    bucket, errand = stack.enter_context(Bucket()), launch(**postgres.settings)
    earlier = errand.session()
    kept = {f"{earlier.path}/files/{upload(errand, earlier, b'in Postgres')['id']}": b"in Postgres"}
    errand.stop(hurry=True)
    errand.env |= bucket.settings()
    session = errand.start().session()
    for content in [LARGE, LARGE[: 5 << 20], b""]:
        kept[f"{session.path}/files/{upload(errand, session, content)['id']}"] = content

    # A run outlasts the bucket's absence.
    model.play(gate := Gate(done()))
    run = errand.start_run(url=site.page("<h1>Orders</h1>"))
    gate.wait()
    bucket.stop()
    gate.open()
    assert errand.refused("POST", f"{session.path}/files", files={"file": b"x"})[:2] == (503, "bucket_unavailable")
    bucket.start()
    assert errand.wait(run)["status"] == "succeeded"
    for path in [f"/v1/runs/{run['id']}/steps/1/screenshot", f"/v1/runs/{run['id']}/replay.mp4"]:
        kept[path] = errand.get(path)
    assert len(bucket.objects()) == 5 and postgres.sql("SELECT count(*) FROM blob_chunks") == "1"
    assert errand.get([*kept][1], headers={"range": "bytes=-9"}) == LARGE[-9:]

    errand.cli("backup", backup := tmp_path / "backup")
    for name, target in [("into_postgres", {"ERRAND_BLOB_URL": ""}), ("into_bucket", bucket.settings("copy"))]:
        postgres.sql(f"CREATE DATABASE {name}")
        settings = postgres.settings | {"DATABASE_URL": postgres.url.removesuffix("postgres") + name}
        assert "empty prefix" in errand.cli("restore", backup, check=False, **settings).stderr
        errand.cli("restore", backup, **settings, **target)
        restored = launch(**settings, **target)
        assert {path: restored.get(path) for path in kept} == kept == {path: errand.get(path) for path in kept}
        restored.stop(hurry=True)

    errand.ok("DELETE", f"/v1/runs/{run['id']}")
    assert errand.ok("DELETE", f"{session.path}?purge=true")["status"] == "closed"
    assert errand.refused("GET", session.path)[0] == 404
    eventually(lambda: not bucket.objects())
    assert len(bucket.objects("copy")) == 5
    assert "cannot write to s3://" in errand.cli("backup", backup, check=False, AWS_SECRET_ACCESS_KEY="no").stderr


def test_a_screenshot_is_stored_small_and_a_scrape_keeps_no_file(launch, postgres, site):
    errand, chance = launch(**postgres.settings), random.Random(2)
    words = " ".join("".join(chance.choices("abcdeghinorstu", k=chance.randint(2, 9))) for _ in range(900))
    session = errand.session(site.page(f"<p style='font: 16px/1.6 sans-serif'>{words}"))
    run = errand.succeed(session_id=session.id)
    taken, stored = errand.get(f"{session.path}/screenshot"), errand.get(f"/v1/runs/{run['id']}/steps/1/screenshot")
    assert Image.open(io.BytesIO(stored), formats=["JPEG"]).size == (1280, 720)
    assert int(postgres.sql("SELECT max(size) FROM blobs")) < len(taken) * 0.5
    errand.ok("DELETE", f"{session.path}?purge=true")
    assert errand.get(f"/v1/runs/{run['id']}/replay.mp4")

    site["/rows.csv"] = Response("a,b\n1,2", headers={"content-type": "text/csv"})
    assert "| 1 | 2 |" in errand.post("/v1/scrape", url=f"{site.url}/rows.csv")["markdown"]
    errand.ok("DELETE", f"/v1/runs/{run['id']}")
    eventually(lambda: postgres.sql("SELECT count(*) FROM blob_chunks") == "0")
