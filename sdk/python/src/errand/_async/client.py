"""The client."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self

from .. import models
from ..results import Format, Result, Scraped, T
from .crawls import AsyncCrawls
from .runs import AsyncAgent, AsyncRun
from .sessions import AsyncSession, scrape
from .transport import AsyncTransport


class AsyncVaults:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(self, name: str) -> models.Vault:
        return await self._transport.call(models.Vault, "POST", "/vaults", {"name": name})

    def list(self) -> AsyncIterator[models.Vault]:
        return self._transport.items(models.Vault, "/vaults")

    async def delete(self, id: str) -> None:
        await self._transport.send("DELETE", f"/vaults/{id}")

    async def add_credential(self, id: str, url: str, **fields: Any) -> models.VaultItem:
        return await self._transport.call(models.VaultItem, "POST", f"/vaults/{id}/credentials", {"url": url, **fields})

    async def add_card(self, id: str, **fields: Any) -> models.VaultItem:
        return await self._transport.call(models.VaultItem, "POST", f"/vaults/{id}/cards", fields)

    async def add_secret(self, id: str, **fields: Any) -> models.VaultItem:
        return await self._transport.call(models.VaultItem, "POST", f"/vaults/{id}/secrets", fields)


class AsyncFunctions:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self, run_id: str, name: str, parameters: dict[str, str] | None = None, **options: Any
    ) -> models.Function:
        body = {"run_id": run_id, "name": name, "parameters": parameters or {}, **options}
        return await self._transport.call(models.Function, "POST", "/functions", body)

    def list(self) -> AsyncIterator[models.Function]:
        return self._transport.items(models.Function, "/functions")

    async def change(self, id: str, **fields: Any) -> models.Function:
        return await self._transport.call(models.Function, "PATCH", f"/functions/{id}", fields)

    async def delete(self, id: str) -> None:
        await self._transport.send("DELETE", f"/functions/{id}")

    async def start(
        self, id: str, inputs: dict[str, Any], response_format: Format[T] = None, **options: Any
    ) -> AsyncRun[T]:
        """`response_format` only types the output; the function has its own schema."""
        info = await self._transport.call(models.Run, "POST", f"/functions/{id}/runs", {"inputs": inputs, **options})
        return AsyncRun(self._transport, info, response_format)

    async def run(
        self, id: str, inputs: dict[str, Any], response_format: Format[T] = None, **options: Any
    ) -> Result[T]:
        return await (await self.start(id, inputs, response_format, **options)).result()


class AsyncErrand:
    """By default `url` is ERRAND_URL or this machine, and `api_key` is ERRAND_API_KEY."""

    def __init__(self, url: str | None = None, api_key: str | None = None, retries: int = 8) -> None:
        self._transport = transport = AsyncTransport(url, api_key, retries)
        self.crawls = AsyncCrawls(transport)
        self.agent, self.vaults, self.functions = (
            AsyncAgent(transport),
            AsyncVaults(transport),
            AsyncFunctions(transport),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.http.aclose()

    async def open_session(self, **options: Any) -> AsyncSession:
        return AsyncSession(self._transport, await self._transport.call(models.Session, "POST", "/sessions", options))

    @asynccontextmanager
    async def session(self, **options: Any) -> AsyncIterator[AsyncSession]:
        """A session that is closed when the block ends."""
        session = await self.open_session(**options)
        try:
            yield session
        finally:
            await session.close()

    async def get_run(self, id: str, response_format: Format[T] = None) -> AsyncRun[T]:
        return AsyncRun(self._transport, await self._transport.call(models.Run, "GET", f"/runs/{id}"), response_format)

    def runs(self, **filters: str) -> AsyncIterator[models.Run]:
        return self._transport.items(models.Run, "/runs", **filters)

    async def scrape(self, url: str, response_format: Format[T] = None, **options: Any) -> Scraped[T]:
        return await scrape(self._transport, "/scrape", response_format, {"url": url, **options})

    async def request(self, method: str, path: str, body: Any = None) -> Any:
        """Any other call under `/v1`, with the same retries and errors."""
        response = await self._transport.send(method, path, json=body)
        return response.json() if "json" in response.headers.get("content-type", "") else response.content
