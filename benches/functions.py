"""Five kinds of job on Gitea and Wagtail, each recorded once and then called. Usage: functions.py [WORD...] [-v]"""

import json
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from function_jobs import Job, gitea_jobs, wagtail_jobs
from harness import Errand, Model
from real_apps import PASSWORD, USER, App


def signed_in(errand: Errand, app: App) -> dict[str, str]:
    vault = errand.post("/v1/vaults", name=app.name)["id"]
    errand.post(f"/v1/vaults/{vault}/credentials", url=app.url, username=USER, password=PASSWORD)
    with errand.session() as session:
        app.sign_in(session)
        return {"vault_id": vault, "profile": errand.post(f"/v1/sessions/{session.id}/profile", name=app.name)["id"]}


def measure(errand: Errand, model: Model, job: Job, login: dict[str, str]) -> list[tuple[bool, bool, int]]:
    """For each call: whether the app's own data says it was right, whether it is verified, and its model calls."""
    model.play(*job.script)
    run = errand.run(job.task, url=job.url, response_format=job.schema, files=job.files, **login)
    failures = [action["error"] for step in errand.steps(run) for action in step["actions"] if action["error"]]
    assert run["status"] == "succeeded" and not failures, failures
    if job.logic:
        model.play({"code": job.logic})
    function = errand.post("/v1/functions", run_id=run["id"], name=job.name, parameters=job.parameters)
    if "-v" in sys.argv:
        print(
            json.dumps(function["program"]["steps"], ensure_ascii=False)[:6000],
            function["program"].get("extraction_reason"),
        )
    results = []
    for label, inputs in job.calls.items():
        job.before(label)
        began, call = time.monotonic(), errand.post(f"/v1/functions/{function['id']}/runs", inputs=inputs, heal=False)
        while not (call := errand.wait(call))["finished_at"]:
            pass
        seconds = time.monotonic() - began
        files = [errand.get(f"/v1/sessions/{call['session_id']}/files/{file['id']}") for file in call["files"]]
        is_right = call["status"] == "succeeded" and job.is_right(inputs, call["output"], files)
        results.append((is_right, call["verified"], call["usage"]["model_calls"]))
        why = call["error"] or [
            check["reason"] for check in call["checks"] if check["outcome"] in ("failed", "unproven")
        ]
        print(
            f"| {job.name} | {label} | {is_right} | {call['verified']} | {results[-1][2]} | {seconds:.1f} | {str(why or '')[:400]}",
            flush=True,
        )
    return results


def main(words: list[str]) -> None:
    results = []
    print("| Job | Input | Right | Verified | Model calls | Seconds | Reason\n|---|---|---|---|---|---|---|")
    for jobs_of in [gitea_jobs, wagtail_jobs]:
        with ExitStack() as stack:
            model = stack.enter_context(closing(Model()))
            errand = stack.enter_context(Errand(model))
            app, jobs = jobs_of(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            login = signed_in(errand, app)
            for job in [job for job in jobs if all(word in job.name for word in words)]:
                try:
                    results += measure(errand, model, job, login)
                except AssertionError as error:
                    results += [(False, False, 0)] * len(job.calls)
                    print(f"| {job.name} | was not recorded: {str(error)[:700]}", flush=True)
    right = sum(is_right and calls == 0 for is_right, _, calls in results)
    verified = [sum(is_verified for is_right, is_verified, _ in results if is_right == side) for side in [True, False]]
    print(
        f"{right} of {len(results)} calls right with no model call; verified: {verified[0]} right, {verified[1]} wrong"
    )


if __name__ == "__main__":
    main([word for word in sys.argv[1:] if word != "-v"])
