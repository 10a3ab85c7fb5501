"""The clients run as their users run them: in a process of their own, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT, Gate, Response, act, done, reply
from harness.pages import FORM, QUOTE, sign_up


def run(*command, cwd=None, **env):
    ran = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True, timeout=170)
    assert ran.returncode == 0, ran.stdout[-3000:] + ran.stderr[-4000:]
    return ran.stdout


def sign_up_agent(prompt):
    """Signs up under the name in the task, or does what another task in these programs asks."""
    if "Name the day" in prompt:
        return done(output={"day": "2027-03-26"})
    if "Find the Name field" in prompt:
        return {"actions": [{"description": "The name", "action": act("fill", "Name", value="Flo")(prompt)}]}
    if "# Extract" in prompt:
        return {"output": {"ticket": 4417}}
    if "Ask me" in prompt and "(asked" not in prompt:
        return act("ask", question="Which name?")
    if "the member" in prompt and QUOTE not in prompt:
        if "Eve" not in prompt:
            assert '"members.txt"' in prompt
            return act("call", tool="member", input={"number": 8 if "no such member" in prompt else 7})
        return reply(act("fill", "Name", value="Eve"), act("click", "Submit"))
    if "Type Flo" in prompt:
        return {"actions": [{"type": "fill", "selector": "label=Name", "value": "Flo"}]}
    if "Impossible" in prompt:
        return done("It cannot be done", success=False)
    if QUOTE in prompt:
        return done("Signed up", evidence=[QUOTE], **({"output": {"ticket": 4417}} if "needs output" in prompt else {}))
    if 'By hand: fill textbox "Name"' in prompt:
        return act("click", "Submit")
    return reply(act("fill", "Name", value=re.search(r"Sign up as (\w+)", prompt)[1]), act("click", "Submit"))


@pytest.fixture
def drive(errand, model, site):
    """Runs a program against the service and a sign-up site."""
    sign_up(site)
    site["/file"] = Response(b"report", headers={"content-disposition": "attachment; filename=report.txt"})
    site["/hook"], site["/never"] = "", Gate()
    site.page(
        FORM
        + """<a href=/file>Report</a><input type=file aria-label=Attachment><input type=password name=password aria-label=Password>
        <input name=email><select name=country aria-label=Country><option>France<option>Japan</select><div style='height:3000px'></div>""",
        "/more",
    )
    model.play(sign_up_agent)
    settings = {
        "ERRAND_URL": errand.url,
        "ERRAND_API_KEY": errand.key,
        "SITE": site.url,
        "NOTTE_API_URL": f"{errand.url}/notte",
        "NOTTE_API_KEY": errand.key,
    }
    quiet = {"DISABLE_TELEMETRY": "true", "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", "NO_PROXY": "127.0.0.1"}
    return lambda *command, cwd=None, **more: run(*command, cwd=cwd, **(settings | quiet | more))


@pytest.fixture(scope="session")
def python_sdk(tmp_path_factory):
    """A folder with the built wheel installed in it."""
    folder = tmp_path_factory.mktemp("python-sdk")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT / "sdk/python")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", folder, *folder.glob("*.whl"))
    return folder


@pytest.fixture(scope="session")
def typescript_sdk(tmp_path_factory):
    """A project with the packed package installed in it."""
    folder = tmp_path_factory.mktemp("typescript-sdk")
    # Outside the checkout, whose own packages would hide one that the SDK does not declare.
    copy = shutil.copytree(ROOT / "sdk/typescript", tmp_path_factory.mktemp("source"), dirs_exist_ok=True)
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", cwd=copy)
    run("npm", "pack", "--pack-destination", folder, cwd=copy)
    Path(folder, "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", *folder.glob("*.tgz"), cwd=folder)
    return folder
