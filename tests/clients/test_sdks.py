import json
import shutil
import sys
from pathlib import Path

import httpx
import pytest

from harness import ROOT, Response, eventually

PROGRAMS, TOOLS = Path(__file__).with_name("programs"), ROOT / "node_modules/.bin"
RESILIENCE = {
    "python": """
import json, os, errand
run = errand.Errand().agent.start("Sign up as Ada", url=os.environ["SITE"])
print(json.dumps([event.id for event in run.events()]))
print(errand.verify_webhook(*json.loads(os.environ["HOOK"])).status)
try:
    errand.verify_webhook(*json.loads(os.environ["HOOK"].replace("failed", "succeeded")))
except Exception:
    print("forgery refused")""",
    "typescript": """
import { Errand, verifyWebhook } from "errand-sdk";
const [run, ids] = [await new Errand().agent.start("Sign up as Ada", { url: process.env.SITE }), []];
for await (const event of run.events()) ids.push(event.id);
console.log(`[${ids.join(", ")}]\\n${verifyWebhook(...JSON.parse(process.env.HOOK)).status}`);
try { verifyWebhook(...JSON.parse(process.env.HOOK.replaceAll("failed", "succeeded"))) } catch { console.log("forgery refused") }""",
}


def signed_up(site):
    return [request.form["name"] for request in site.hits("/thanks")]


def test_the_python_sdk(drive, site, python_sdk, tmp_path):
    drive(sys.executable, PROGRAMS / "own_sdk.py", cwd=tmp_path, PYTHONPATH=str(python_sdk))
    assert signed_up(site) == ["Ada", "Bob", "Cy", "Eve", "Di"]


def test_the_typescript_sdk(drive, site, typescript_sdk):
    shutil.copy(PROGRAMS / "own_sdk.mts", typescript_sdk)
    options = ["--strict", "--target", "es2022", "--module", "nodenext", "--lib", "esnext,dom", "--skipLibCheck"]
    drive(
        TOOLS / "tsc",
        *options,
        "--typeRoots",
        ROOT / "node_modules/@types",
        "--types",
        "node",
        "own_sdk.mts",
        cwd=typescript_sdk,
    )
    drive("node", "own_sdk.mjs", cwd=typescript_sdk)
    assert signed_up(site) == ["Ada", "Bob", "Cy", "Eve", "Di"]


def test_every_operation_has_a_method_in_both(drive, errand, python_sdk, typescript_sdk):
    described = [operation for path in errand.get("/openapi.json")["paths"].values() for operation in path.values()]
    wanted = {operation["operationId"] for operation in described if "101" not in operation["responses"]}
    for client in ["Errand", "AsyncErrand"]:
        listing = f"import errand; print(*dir(errand.{client}().api))"
        assert wanted <= set(drive(sys.executable, "-c", listing, PYTHONPATH=str(python_sdk)).split())
    listing = """import { Errand } from "errand-sdk";
    console.log(...Object.getOwnPropertyNames(Object.getPrototypeOf(new Errand().api)))"""
    names = drive("node", "--input-type=module", "-e", listing, cwd=typescript_sdk).lower().split()
    assert len(wanted) > 80 and {name.replace("_", "") for name in wanted} <= set(names)


@pytest.mark.parametrize("language", RESILIENCE)
def test_lost_answers_broken_streams_and_webhooks(drive, errand, site, other_site, request, language):
    def unreliable(asked):
        """Loses the answer to the first POST, and ends each stream after one event."""
        kept = {name: value for name, value in asked.headers.items() if name in ("authorization", "idempotency-key")}
        answer = httpx.request(
            asked.method,
            errand.url + asked.path,
            params=asked.query,
            content=asked.body,
            headers=kept,
            trust_env=False,
            timeout=60,
        )
        body = answer.content.split(b"\n\n")[0] + b"\n\n" if asked.path.endswith("/events") else answer.content
        return Response(body, 502 if len(other_site.requests) == 1 else answer.status_code)

    other_site["*"] = unreliable
    errand.run("Impossible", webhook_url=f"{site.url}/hook")
    [hook] = eventually(lambda: site.hits("/hook"))
    folder = request.getfixturevalue(f"{language}_sdk")
    command = [sys.executable, "-c"] if language == "python" else ["node", "--input-type=module", "-e"]
    webhook = json.dumps([errand.get("/v1/project")["webhook_secret"], hook.body.decode(), hook.headers])
    printed = drive(*command, RESILIENCE[language], cwd=folder, ERRAND_URL=other_site.url, HOOK=webhook)
    assert printed.splitlines() == ["[1, 2, 3, 4, 5]", "failed", "forgery refused"] and signed_up(site) == ["Ada"]
