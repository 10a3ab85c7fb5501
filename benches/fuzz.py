"""Schemathesis against the OpenAPI document: no 5xx, and no answer that breaks the document."""

import os
import socket
import subprocess
import sys
from contextlib import closing

from harness import ROOT, Errand, Model, Site

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance"

if __name__ == "__main__":
    assert {name for _, name in socket.if_nameindex() if not name.startswith(("tunl", "sit", "ip6"))} == {"lo"}, (
        "run it with `make bench-fuzz`"
    )
    with (
        closing(Model()) as model,
        closing(Site()) as site,
        Errand(model, ERRAND_ALLOW_PRIVATE=site.url.removeprefix("http://"), ERRAND_MAX_SESSIONS=60) as errand,
    ):
        # Made-up ids only ever meet a 404, so most requests get real ones.
        run, session = errand.succeed(url=site.page("<h1>Hi</h1>")), errand.session(idle_timeout_seconds=3600)
        ids = {"runs": run["id"], "sessions": session.id, "vaults": errand.post("/v1/vaults", name="fuzz")["id"]}
        ids |= {
            "functions": errand.post("/v1/functions", run_id=run["id"], name="fuzz")["id"],
            "personas": errand.post("/v1/personas", first_name="A", last_name="B")["id"],
            "profiles": errand.post("/v1/profiles", name="fuzz")["id"],
        }
        known = "".join(
            f'[[operations]]\ninclude-path-regex = "^/v1/{kind}/"\nexclude-method = "DELETE"\nparameters = {{ "path.id" = "{id}", "query.wait" = 0 }}\n'
            for kind, id in ids.items()
        )
        (errand.folder / "schemathesis.toml").write_text(known)
        command = [
            sys.executable,
            "-c",
            "from schemathesis.cli import schemathesis; schemathesis()",
            "run",
            f"{errand.url}/openapi.json",
        ]
        command += [
            "-H",
            f"Authorization: Bearer {errand.key}",
            "--checks",
            CHECKS,
            "--max-examples",
            "40",
            "--seed",
            "1",
            "--request-timeout",
            "120",
        ]
        environment = os.environ | {"PYTHONPATH": str(ROOT / ".cache/schemathesis"), "NO_PROXY": "127.0.0.1"}
        status = subprocess.run([*command, *sys.argv[1:]], cwd=errand.folder, env=environment).returncode
        print(
            *(line for line in errand.log.read_text().splitlines() if "ERROR" in line or "panicked" in line), sep="\n"
        )
    sys.exit(status)
