import json
import os
import re
import subprocess

from harness import ROOT, Errand, act, done, free_port
from harness.model import ref_in
from harness.pages import QUOTE, TICKET, sign_up


def test_run_shows_steps_prints_the_result_and_sets_its_exit_code(errand, model, site, tmp_path):
    (schema := tmp_path / "schema.json").write_text(json.dumps(TICKET), encoding="utf-8-sig")
    model.play(act("click", "Submit"), done(output={"ticket": 4417}, evidence=[QUOTE]))
    ran = errand.cli("run", "Sign up", "--url", sign_up(site), "--schema", schema)
    assert json.loads(ran.stdout)["output"] == {"ticket": 4417} and '1. click button "Submit" → ok' in ran.stderr
    model.play(done("no", success=False))
    assert errand.cli("run", "Fail", check=False).returncode == 1
    unreachable = errand.cli("run", "x", check=False, ERRAND_URL=f"127.0.0.1:{free_port()}")
    assert unreachable.returncode == 2 and "errand serve" in unreachable.stderr


def test_a_typed_line_answers_the_question_that_is_open(errand, model, site, stack):
    model.play(act("click", "Submit"), act("ask", question="Which colour?"), done())
    keyboard, terminal = (stack.enter_context(os.fdopen(end, "wb", buffering=0)) for end in os.openpty())
    command = [errand.binary, "run", "Sign up", "--url", sign_up(site), "--approval", "consequential"]
    with subprocess.Popen(command, env=errand.env, stdin=terminal, stderr=subprocess.PIPE, text=True) as cli:
        try:
            next(line for line in cli.stderr if line.startswith("Approve?") and "POST /thanks" in line)
            errand.post(f"/v1/runs/{errand.get('/v1/runs?limit=1')['items'][0]['id']}/resume", approve=True)
            next(line for line in cli.stderr if "asks: Which colour?" in line)
            keyboard.write(b"turquoise\n")
            assert cli.wait(60) == 0 and "turquoise" in model.prompts[-1]
        finally:
            cli.kill()


def test_doctor(errand, model):
    model.play({"actions": [{"type": "call", "tool": "report", "input": {"colour": "unseen"}}]})
    report = errand.cli("doctor").stdout
    assert report.count("ok  ") == 7 and "called as asked" in report and "did not name the colour" in report
    broken = errand.cli("doctor", check=False, ERRAND_CHROMIUM="/nowhere", ERRAND_MODEL="openai/gpt")
    assert broken.returncode == 1 and "ERRAND_CHROMIUM" in broken.stdout and "OPENAI_API_KEY" in broken.stdout


def test_a_second_service_on_one_data_folder_is_refused(errand):
    second = errand.cli("serve", check=False, ERRAND_LISTEN="127.0.0.1:0")
    assert second.returncode == 2 and "another errand process" in second.stderr
    assert errand.http.get("/readyz").status_code == 200


def test_a_generated_key_is_shown_once_and_retired_by_a_configured_one():
    with Errand(ERRAND_API_KEY="") as errand:
        generated = (errand.folder / "data/api-key").read_text().strip()
        assert errand.get("/v1/runs", key=generated)["items"] == [] and errand.cli("function", "list").stdout == ""
        errand.stop()
        assert "generated" in errand.cli("key", "list").stdout
        errand.env["ERRAND_API_KEY"] = errand.key
        errand.start()
        assert (
            errand.log.read_text().count(generated) == 1 and errand.refused("GET", "/v1/runs", key=generated)[0] == 401
        )
        assert [line.split()[1] for line in errand.cli("key", "list").stdout.splitlines()] == ["active", "dormant"]


def test_a_named_browser_is_driven_one_command_at_a_time(errand, site, tmp_path):
    def browser(*arguments, **options):
        return errand.cli("browser", *arguments, **options)

    assert "browser open" in browser("snapshot", check=False).stderr
    name = ref_in(browser("open", sign_up(site)).stdout, "Name")
    browser(
        "open",
        site.page("<input type=file aria-label=Brief><a href=/thanks download>Get</a><p>\x1b[2J", "/other"),
        "--session",
        "second",
    )
    (brief := tmp_path / "brief é.txt").write_text("brief")
    assert (
        "brief é.txt" in (shown := browser("-s", "second", "upload", "label=Brief", brief).stdout)
        and "\x1b" not in shown
    )
    assert "snapshot" not in browser("fill", f"@{name}", "Ada -5", "--quiet").stdout
    missed = browser("click", "e999", check=False)
    assert missed.returncode == 1 and "e999" in missed.stdout
    assert QUOTE in browser("click", "text=Submit").stdout and site.hits("/thanks")[0].form["name"] == "Ada -5"
    assert json.loads(browser("evaluate", "6 * 7", "--json").stdout)["value"] == 42
    browser("screenshot", picture := tmp_path / "page.jpg")
    assert picture.read_bytes()[:2] == b"\xff\xd8"
    site["/thanks"] = "kept"
    file_id = re.search(r"The id of .* is (\w+)", browser("-s", "second", "click", "text=Get").stdout)[1]
    browser("-s", "second", "save", file_id, brief)
    assert brief.read_text() == "kept"
    browser("close")
    assert len(errand.get("/v1/sessions?status=active")["items"]) == 1

    actions = errand.get("/openapi.json")["components"]["schemas"]["Action"]["oneOf"]
    listed = re.findall(r"^  ([a-z-]+) ", browser("--help").stdout, re.M)
    assert {action["properties"]["type"]["enum"][0].replace("_", "-") for action in actions} <= set(listed)
    assert set(re.findall(r"errand browser ([a-z][a-z-]+)", (ROOT / "docs/skill/SKILL.md").read_text())) <= set(listed)
