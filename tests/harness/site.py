"""A web server whose pages a test writes."""

import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)

    @classmethod
    def redirect(cls, location, **headers):
        return cls(
            "", 303, {"location": location, **{name.replace("_", "-"): value for name, value in headers.items()}}
        )


class Gate:
    """A route that holds each request until the test opens it."""

    def __init__(self, then=""):
        self.then, self.reached, self.opened = then, threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.opened.wait(120)
        return self.then(request) if callable(self.then) else self.then

    def wait(self):
        assert self.reached.wait(60), "nothing reached the gate"

    def open(self):
        self.opened.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site, url = self.server.site, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length") or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, dict(parse_qsl(url.query, keep_blank_values=True)), headers, body)
        site.requests.append(request)
        route = site.routes.get(url.path, site.routes.get("*", Response("not found", 404)))
        answer = route(request) if callable(route) else route
        answer = answer if isinstance(answer, Response) else Response(answer)
        is_json = isinstance(answer.body, dict | list)
        data = json.dumps(answer.body) if is_json else answer.body
        data = data.encode() if isinstance(data, str) else data
        kind = "application/json" if is_json else "text/html; charset=utf-8"
        self.send_response(answer.status)
        for name, value in {"content-type": kind, "content-length": len(data), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data * (self.command != "HEAD"))

    do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_HEAD = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def verify_request(self, *_):
        self.site.connections += 1
        return True

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, address)


class Site:
    """A route is HTML, JSON, a Response, or a function of the Request that gives one. `*` takes any other path."""

    def __init__(self, routes=None, host="127.0.0.1", tls=None, port=0):
        self.routes, self.requests, self.connections = routes or {}, [], 0
        self.server = _Server((host, port), _Handler)
        self.server.site = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server.server_port
        self.address = f"{host}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def __setitem__(self, path, route):
        self.routes[path] = route

    def page(self, html, path="/"):
        self.routes[path] = "<!doctype html>" + html
        return self.url + path

    def hits(self, path):
        return [request for request in self.requests if request.path == path]

    @property
    def writes(self):
        """The path of each request that may have changed something."""
        return [request.path for request in self.requests if request.method not in ("GET", "HEAD", "OPTIONS")]

    def close(self):
        for route in self.routes.values():
            if isinstance(route, Gate):
                route.open()
        self.server.shutdown()
        self.server.server_close()
