"""The request log of a session or a run."""

from collections.abc import AsyncIterator
from typing import Any

from .. import models
from .transport import AsyncTransport


class AsyncRequests:
    def __init__(self, transport: AsyncTransport, owner_path: str) -> None:
        self._transport, self._path = transport, owner_path

    def list(self, **filters: Any) -> AsyncIterator[models.LoggedRequest]:
        """In order. The filters are `url_contains`, `write` and `has_body`."""
        return self._transport.items(models.LoggedRequest, f"{self._path}/requests", **filters)

    async def body(self, number: int) -> Any:
        """The JSON that a request loaded."""
        return (await self._transport.send("GET", f"{self._path}/requests/{number}/body")).json()

    async def har(self) -> bytes:
        return (await self._transport.send("GET", f"{self._path}/har")).content
