"""Ordinary inputs that are too much, for the tests and the benchmark of what a node survives."""

import json
import socket
import threading
from contextlib import closing, contextmanager, suppress

import psutil

GREEDY_PAGE = """<h1>Report</h1><button onclick="kept = []; setInterval(() => kept.push(new Uint8Array(3e7).fill(1)), 20)">
    Load</button>"""


def tangled_schema(kinds=6):
    """A tree of several kinds of node, and one whose deepest leaf is wrong."""
    child = {"$ref": "#/$defs/node"}
    branches = [
        {"type": "object", "properties": {"kids": {"type": "array", "items": child}, "kind": {"const": f"k{kind}"}}}
        for kind in range(kinds)
    ]
    return {"$defs": {"node": {"anyOf": branches}}, "type": "object", "properties": {"tree": child}}


def tree(depth, leaf):
    return {"tree": json.loads('{"kind": "k1", "kids": [' * depth + json.dumps({"kind": leaf}) + "]}" * depth)}


def upload(errand, session, content, name="large.bin", **options):
    return errand.ok("POST", f"{session.path}/files", files={"file": (name, content)}, **options)


def stalled_reader(errand, path):
    """A caller who asks for a file, and reads only its first bytes."""
    caller = socket.create_connection(("127.0.0.1", errand.port))
    caller.sendall(f"GET {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {errand.key}\r\n\r\n".encode())
    assert caller.recv(12) == b"HTTP/1.1 200"
    return closing(caller)


@contextmanager
def endless_server(start=b"", piece=b"x" * 65536, content_type="application/json"):
    """Answers each request with a body that has no end, and gives its address."""

    def pour(caller):
        with caller, suppress(OSError):
            caller.recv(1 << 20)
            caller.sendall(f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode() + start)
            while True:
                caller.sendall(piece)

    def serve():
        with suppress(OSError):
            while True:
                threading.Thread(target=pour, args=(server.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


def peak_mib(errand):
    """The most that the service's own process has had."""
    with open(f"{psutil.PROCFS_PATH}/{errand.process.pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
