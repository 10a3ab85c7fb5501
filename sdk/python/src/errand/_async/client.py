"""The client."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self, Unpack

from .. import models
from ..options import (
    CredentialOptions,
    FunctionCallOptions,
    FunctionChange,
    FunctionOptions,
    NewCard,
    NewSecret,
    RunFilters,
    ScrapeOptions,
    SessionOptions,
)
from ..results import Format, Result, Scraped, T
from .api import AsyncApi
from .crawls import AsyncCrawls
from .runs import AsyncAgent, AsyncRun
from .sessions import AsyncSession, scrape
from .transport import AsyncTransport


class AsyncVaults:
    def __init__(self, api: AsyncApi) -> None:
        self._api, self.list, self.delete = api, api.list_vaults, api.delete_vault

    async def create(self, name: str) -> models.Vault:
        return await self._api.create_vault({"name": name})

    async def add_credential(self, id: str, url: str, **fields: Unpack[CredentialOptions]) -> models.VaultItem:
        return await self._api.put_credential(id, {"url": url, **fields})

    async def add_card(self, id: str, **fields: Unpack[NewCard]) -> models.VaultItem:
        return await self._api.put_card(id, fields)

    async def add_secret(self, id: str, **fields: Unpack[NewSecret]) -> models.VaultItem:
        return await self._api.put_secret(id, fields)


class AsyncFunctions:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport, self._api = transport, AsyncApi(transport)
        self.get, self.list, self.delete = self._api.get_function, self._api.list_functions, self._api.delete_function

    async def create(
        self, run_id: str, name: str, parameters: dict[str, str] | None = None, **options: Unpack[FunctionOptions]
    ) -> models.Function:
        return await self._api.create_function(
            {"run_id": run_id, "name": name, "parameters": parameters or {}, **options}
        )

    async def change(self, id: str, **fields: Unpack[FunctionChange]) -> models.Function:
        return await self._api.change_function(id, fields)

    async def start(
        self, id: str, inputs: dict[str, Any], response_format: Format[T] = None, **options: Unpack[FunctionCallOptions]
    ) -> AsyncRun[T]:
        """`response_format` only types the output; the function has its own schema."""
        info = await self._api.call_function(id, {"inputs": inputs, **options})
        return AsyncRun(self._transport, info, response_format)

    async def run(
        self, id: str, inputs: dict[str, Any], response_format: Format[T] = None, **options: Unpack[FunctionCallOptions]
    ) -> Result[T]:
        return await (await self.start(id, inputs, response_format, **options)).result()


class AsyncErrand:
    """By default `url` is ERRAND_URL or this machine, and `api_key` is ERRAND_API_KEY."""

    def __init__(self, url: str | None = None, api_key: str | None = None, retries: int = 8) -> None:
        self._transport = transport = AsyncTransport(url, api_key, retries)
        self.api = AsyncApi(transport)
        """Every operation, under its name in the OpenAPI document."""
        self.crawls = AsyncCrawls(transport)
        self.agent, self.vaults, self.functions = (
            AsyncAgent(transport),
            AsyncVaults(self.api),
            AsyncFunctions(transport),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.http.aclose()

    async def open_session(self, **options: Unpack[SessionOptions]) -> AsyncSession:
        return AsyncSession(self._transport, await self.api.open_session(options))

    async def get_session(self, id: str) -> AsyncSession:
        """A session that was opened elsewhere."""
        return AsyncSession(self._transport, await self.api.get_session(id))

    @asynccontextmanager
    async def session(self, **options: Unpack[SessionOptions]) -> AsyncIterator[AsyncSession]:
        """A session that is closed when the block ends."""
        session = await self.open_session(**options)
        try:
            yield session
        finally:
            await session.close()

    async def get_run(self, id: str, response_format: Format[T] = None) -> AsyncRun[T]:
        return AsyncRun(self._transport, await self.api.get_run(id), response_format)

    def runs(self, **filters: Unpack[RunFilters]) -> AsyncIterator[models.Run]:
        return self.api.list_runs(**filters)

    async def scrape(self, url: str, response_format: Format[T] = None, **options: Unpack[ScrapeOptions]) -> Scraped[T]:
        return await scrape(self._transport, "/scrape", response_format, {"url": url, **options})

    async def request(self, method: str, path: str, body: Any = None) -> Any:
        """Any call under `/v1`, with the same retries and errors."""
        response = await self._transport.send(method, path, json=body)
        return response.json() if "json" in response.headers.get("content-type", "") else response.content
