"""Reads the sample shop over REST: first with no model, and then with a real one. Usage: demo.py PATH_OF_ERRAND"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PRODUCT = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "price": {"type": "number"}},
    "required": ["name", "price"],
}
SCHEMA = {"type": "object", "properties": {"products": {"type": "array", "items": PRODUCT}}, "required": ["products"]}
TASK = "List every product with its price."
CODE = """const products = [];
for (const card of await page.getByRole('listitem').all()) {
  const price = await card.locator('.price').innerText();
  products.push({name: await card.getByRole('heading').innerText(), price: Number(price.slice(1))});
}
output({products})"""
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


def finish(title: str, api: str, path: str, body: Any) -> Any:
    """Starts a run, and shows how it ended."""
    print(f"\n{title}\nPOST /v1{path}", flush=True)
    started, run = time.monotonic(), call(api + path, body)
    run = call(f"{api}/runs/{run['id']}?wait=1000")
    print(json.dumps(run["error"] or run["output"]))
    seconds, calls = time.monotonic() - started, run["usage"]["model_calls"]
    print(f"{run['status']}, verified: {json.dumps(run['verified'])}, model calls: {calls}, {seconds:.1f} s")
    print(f"In the viewer: {run['viewer_url']}", flush=True)
    return run


def without_a_model(api: str, request: dict[str, Any]) -> Any:
    print("A page as Markdown\nPOST /v1/scrape\n" + call(f"{api}/scrape", {"url": request["url"]})["markdown"])
    run = call(f"{api}/runs", request | {"script": [{"type": "code", "code": CODE}]})
    call(f"{api}/runs/{run['id']}?wait=100")
    function = call(f"{api}/functions", {"run_id": run["id"], "name": "Products"})
    return finish(
        "A function, made from a script and replayed", api, f"/functions/{function['id']}/runs", {"heal": False}
    )


def main(errand: str) -> None:
    shop, service, local = (f"127.0.0.1:{free_port()}" for _ in range(3))
    api = f"http://{service}/v1"
    request: dict[str, object] = {"task": TASK, "url": f"http://{shop}/", "response_format": SCHEMA}
    has_model = bool(os.environ.get("ERRAND_MODEL"))
    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory(prefix="errand-demo-"))
        os.chmod(data, 0o711)
        own = {"LISTEN": service, "API_KEY": KEY, "DATA_DIR": data, "ALLOW_PRIVATE": shop, "LOG_JSON": "true"}
        own |= {} if has_model else {"MODEL": "compatible/smollm2", "MODEL_BASE_URL": f"http://{local}/v1"}
        settings = os.environ | {f"ERRAND_{name}": value for name, value in own.items()}
        settings |= {"DATABASE_URL": "", "ERRAND_BLOB_URL": "", "ERRAND_PUBLIC_URL": "", "RUST_LOG": "warn"}
        files = [sys.executable, "-m", "http.server", shop.split(":")[1], "-b", "127.0.0.1", "-d", str(HERE / "shop")]
        start(stack, files, f"http://{shop}/", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        start(stack, [errand, "serve"], f"http://{service}/readyz", env=settings)
        replay = without_a_model(api, request)

        if not has_model:
            print("\nERRAND_MODEL is not set, so the last part uses a small local model. Ctrl-C skips it.", flush=True)
            start(stack, [str(HERE / "local-model"), local.split(":")[1]], f"http://{local}/health")
            # It can read a page, but not decide what to do on one. After a script, a model only extracts.
            request |= {"script": [{"type": "scroll"}], "max_steps": 1}
        run = finish(f"The same job, done by {settings['ERRAND_MODEL']}", api, "/runs", request)
        if sys.stdin.isatty():
            input("\nThe links work until you press Enter. ")
    print("To keep the service running, with its viewer: make serve")
    sys.exit(not replay["verified"] or run["status"] != "succeeded")


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(sys.argv[1])
