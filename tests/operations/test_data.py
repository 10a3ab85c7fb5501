import subprocess

from harness import Errand, act, done, eventually
from harness.pages import sign_up
from harness.service import free_port


def test_a_backup_moves_everything_from_the_embedded_database_to_an_external_one(
    launch, postgres, model, site, tmp_path
):
    embedded, url, backup = launch(), sign_up(site), tmp_path / "errand.dump"
    vault = embedded.post("/v1/vaults", name="kept")["id"]
    embedded.post(f"/v1/vaults/{vault}/credentials", url=url, password="long-enough")
    model.play(act("click", "Submit"), done())
    run = embedded.succeed(url=url)
    crawl = "/v1/crawls/" + embedded.post("/v1/crawls", url=url, limit=1)["id"]
    assert embedded.get(f"{crawl}?wait=60")["pages_done"] == 1
    assert "secret-key" in embedded.cli("backup", backup).stderr
    assert "nothing was changed" in embedded.cli("restore", backup, check=False).stderr
    embedded.cli("restore", backup, ERRAND_DATA_DIR=str(embedded.folder / "second"))
    embedded.cli("restore", backup, DATABASE_URL=postgres.url)
    external = launch(DATABASE_URL=postgres.url, ERRAND_SECRET_KEY=(embedded.folder / "data/secret-key").read_text())
    for read in [
        lambda node: node.steps(run),
        lambda node: node.events(run),
        lambda node: node.get(f"{crawl}/pages"),
        lambda node: node.get(f"/v1/runs/{run['id']}/steps/1/screenshot"),
    ]:
        assert read(external) == read(embedded)
    page = external.session(url, vault_id=vault)
    page.must("fill", "Name", value="{{vault.password}}", submit=True)
    assert site.hits("/thanks")[-1].form["name"] == "long-enough"


def test_screenshots_are_stored_once_and_deleted_with_their_last_run(launch, postgres, site):
    errand = launch(**postgres.settings)
    first, second, third = (errand.succeed(url=site.page("Same"), max_steps=1) for _ in range(3))

    def counts():
        return postgres.sql(
            "SELECT (SELECT count(*) FROM blob_chunks), (SELECT count(*) FROM run_steps), (SELECT count(*) FROM sessions)"
        )

    assert counts() == "1|3|3"
    errand.ok("DELETE", f"/v1/runs/{first['id']}")
    postgres.sql(f"UPDATE runs SET finished_at = now() - interval '8 days' WHERE id = '{second['id']}'")
    errand.stop()
    assert errand.start().wait(second)["status"] == "succeeded" and counts() == "1|2|2"
    errand.stop()
    errand.env["ERRAND_RETENTION_DAYS"] = "7"
    errand.start()
    eventually(lambda: counts() == "1|1|1")
    errand.ok("DELETE", f"/v1/runs/{third['id']}")
    eventually(lambda: counts() == "0|0|0")


def test_an_external_database_without_a_secret_key_refuses_only_what_needs_one(postgres):
    with Errand(DATABASE_URL=postgres.url) as errand:
        assert "ERRAND_SECRET_KEY" in errand.refused("POST", "/v1/vaults", {"name": "x"})[2]
        assert errand.session().observe()["url"] == "about:blank"


def test_the_service_works_behind_pgbouncer(launch, postgres, stack, site):
    port, settings = free_port(), postgres.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={postgres.port} user=errand\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
    )
    pooler = stack.enter_context(subprocess.Popen(["/usr/sbin/pgbouncer", "-q", settings], user=postgres.user))
    stack.callback(pooler.kill)
    url = postgres.url.replace(str(postgres.port), str(port))
    eventually(lambda: subprocess.run([postgres.programs / "pg_isready", "-q", "-d", url]).returncode == 0)
    errand = launch(DATABASE_URL=url)
    assert errand.events(errand.succeed(url=site.page("Hello")))[-1][1] == "run.finished"
