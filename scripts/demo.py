"""Starts the service and has a real model read the sample shop over REST. Usage: demo.py PATH_OF_ERRAND"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PRODUCT = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "price": {"type": "number"}},
    "required": ["name", "price"],
}
SCHEMA = {"type": "object", "properties": {"products": {"type": "array", "items": PRODUCT}}, "required": ["products"]}
KEY = secrets.token_hex(16)
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def start(stack: ExitStack, command: list[str], ready: str, **options: Any) -> None:
    """Runs a server until the stack closes, and returns once `ready` answers."""
    process = stack.enter_context(subprocess.Popen(command, **options))
    stack.callback(process.terminate)
    while process.poll() is None:
        try:
            direct.open(ready).close()
            return
        except OSError:
            time.sleep(0.2)
    sys.exit(f"{command[0]} did not start")


def call(url: str, body: Any = None) -> Any:
    request = urllib.request.Request(url, body and json.dumps(body).encode(), {"authorization": f"Bearer {KEY}"})
    return json.load(direct.open(request))


def main(errand: str) -> None:
    shop, service = (f"127.0.0.1:{free_port()}" for _ in range(2))
    request = {"task": "List every product with its price.", "url": f"http://{shop}/", "response_format": SCHEMA}
    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory(prefix="errand-demo-"))
        os.chmod(data, 0o711)
        settings = os.environ | {
            "ERRAND_LISTEN": service,
            "ERRAND_API_KEY": KEY,
            "ERRAND_DATA_DIR": data,
            "DATABASE_URL": "",
        }
        settings |= {"ERRAND_ALLOW_PRIVATE": shop, "ERRAND_LOG_JSON": "true", "RUST_LOG": "warn"}
        local: dict[str, Any] = {}
        if not os.environ.get("ERRAND_MODEL"):
            print("ERRAND_MODEL is not set, so the demo uses a small local model.", flush=True)
            port = free_port()
            start(stack, [str(HERE / "local-model"), str(port)], f"http://127.0.0.1:{port}/health")
            settings |= {"ERRAND_MODEL": "compatible/smollm2", "ERRAND_MODEL_BASE_URL": f"http://127.0.0.1:{port}/v1"}
            # It can read a page, but not find its way round a site.
            local = {"max_steps": 1, "vision": False}
        files = [sys.executable, "-m", "http.server", shop.split(":")[1], "-b", "127.0.0.1", "-d", str(HERE / "shop")]
        start(stack, files, f"http://{shop}/", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        start(stack, [errand, "serve"], f"http://{service}/readyz", env=settings)

        print(f"POST /v1/runs {json.dumps(request | local)}", flush=True)
        started, run = time.monotonic(), call(f"http://{service}/v1/runs", request | local)
        run = call(f"http://{service}/v1/runs/{run['id']}?wait=1000")
    print(
        json.dumps(
            {key: run[key] for key in ["status", "output", "verified", "evidence", "unverified", "error"]}, indent=2
        )
    )
    print(
        f"{settings['ERRAND_MODEL']} took {time.monotonic() - started:.0f} s and {run['usage']['total_tokens']} tokens."
    )
    print("To keep the service running, with its viewer: make serve")
    sys.exit(run["status"] != "succeeded")


if __name__ == "__main__":
    main(sys.argv[1])
