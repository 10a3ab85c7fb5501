"""Drives a built `errand` from outside, with every other party on loopback. The benchmarks use it too."""

from .model import Model, act, done, prompt_of, ref_in, reply
from .postgres import Postgres
from .service import BINARY, ROOT, Errand, Session, chromium, eventually, free_port
from .site import Gate, Request, Response, Site

__all__ = [
    "BINARY",
    "ROOT",
    "Errand",
    "Gate",
    "Model",
    "Postgres",
    "Request",
    "Response",
    "Session",
    "Site",
    "act",
    "chromium",
    "done",
    "eventually",
    "free_port",
    "prompt_of",
    "ref_in",
    "reply",
]
