"""The Python client of Errand."""

from . import models, options
from ._async.client import AsyncErrand
from ._sync.client import Errand
from .errors import (
    ActionFailed,
    ApiError,
    Busy,
    Conflict,
    ErrandError,
    InvalidRequest,
    NotFound,
    RunFailed,
    Unauthorized,
)
from .results import Event, Result, Scraped, verify_webhook

__all__ = [
    "ActionFailed",
    "ApiError",
    "AsyncErrand",
    "Busy",
    "Conflict",
    "Errand",
    "ErrandError",
    "Event",
    "InvalidRequest",
    "NotFound",
    "Result",
    "RunFailed",
    "Scraped",
    "Unauthorized",
    "models",
    "options",
    "verify_webhook",
]
