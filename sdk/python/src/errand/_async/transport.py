"""Requests that are safe to repeat: every POST carries an Idempotency-Key."""

import json
import os
import random
import uuid
from asyncio import sleep
from collections.abc import AsyncIterator, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from ..errors import ApiError, refusal
from ..results import Event

M = TypeVar("M", bound=BaseModel)


def segment(value: object) -> str:
    return quote(str(value), safe="")


class AsyncTransport:
    def __init__(self, url: str | None, api_key: str | None, retries: int) -> None:
        key = api_key or os.environ.get("ERRAND_API_KEY")
        if not key:
            raise ValueError("pass api_key, or set ERRAND_API_KEY")
        base = (url or os.environ.get("ERRAND_URL") or "http://127.0.0.1:8420").rstrip("/")
        headers = {"authorization": f"Bearer {key.strip()}"}
        self.http = httpx.AsyncClient(base_url=f"{base}/v1", headers=headers, timeout=httpx.Timeout(900, connect=10))
        self.retries = retries

    async def _back_off(self, error: Exception, failures: int, retry_after: str = "") -> None:
        """Raises `error` unless it is worth another try."""
        passing = (
            not isinstance(error, ApiError) or error.status in (429, 502, 503, 504) or error.code == "request_in_flight"
        )
        if not passing or failures > self.retries:
            raise error
        await sleep(int(retry_after) if retry_after.isdigit() else min(0.1 * 2**failures, 8) * random.uniform(0.5, 1))

    async def send(self, method: str, path: str, **request: Any) -> httpx.Response:
        headers, failures = {"idempotency-key": str(uuid.uuid4())} if method == "POST" else {}, 0
        if "params" in request:
            request["params"] = {name: value for name, value in request["params"].items() if value is not None}
        while True:
            failures += 1
            try:
                response = await self.http.request(method, path, headers=headers, **request)
            except httpx.TransportError as error:
                await self._back_off(error, failures)
                continue
            if response.is_success:
                return response
            await self._back_off(refusal(response), failures, response.headers.get("retry-after", ""))

    async def call(self, kind: type[M], method: str, path: str, body: Mapping[str, Any] | None = None) -> M:
        return kind.model_validate_json((await self.send(method, path, json=body)).content)

    async def items(self, kind: type[M], path: str, **filters: Any) -> AsyncIterator[M]:
        cursor: str | None = ""
        while cursor is not None:
            page = (await self.send("GET", path, params={**filters, "cursor": cursor})).json()
            for item in page["items"]:
                yield kind.model_validate(item)
            cursor = page["next_cursor"]

    async def events(self, path: str, after: int) -> AsyncIterator[Event]:
        failures = 0
        while True:
            problem: Exception = httpx.ReadError("the stream ended before its last event")
            try:
                # The service sends a comment every 15 seconds, so a silent stream is a dead one.
                async with self.http.stream("GET", path, params={"after": after}, timeout=45) as response:
                    if response.status_code == 204:
                        return
                    if not response.is_success:
                        await response.aread()
                        problem = refusal(response)
                    rest = b""
                    async for chunk in response.aiter_bytes():
                        *blocks, rest = (rest + chunk).split(b"\n\n")
                        for event in filter(None, map(_event, blocks)):
                            after, failures = event.id, 0
                            yield event
                            if event.name.endswith(".finished"):
                                return
            except httpx.TransportError as error:
                problem = error
            failures += 1
            await self._back_off(problem, failures)


def _event(block: bytes) -> Event | None:
    fields = dict(line.partition(": ")[::2] for line in block.decode().split("\n"))
    return Event(int(fields["id"]), fields["event"], json.loads(fields["data"])) if "id" in fields else None
