"""Crawls of whole sites."""

from collections.abc import AsyncIterator
from typing import Generic, Unpack

from .. import models
from ..errors import ErrandError
from ..options import CrawlOptions, MapOptions
from ..results import Format, T, schema_of, typed
from .transport import AsyncTransport


class AsyncCrawl(Generic[T]):
    """A crawl that has been started. `info` is the crawl as it was last seen."""

    def __init__(self, transport: AsyncTransport, info: models.Crawl, response_format: Format[T]) -> None:
        self._transport, self._format, self._path = transport, response_format, f"/crawls/{info.id}"
        self.id, self.info = info.id, info

    async def pages(self) -> AsyncIterator[tuple[models.CrawledPage, T | None]]:
        """Each page with its typed output, as it is done. Raises `ErrandError` if the crawl did not succeed."""
        async for event in self._transport.events(f"{self._path}/events", 0):
            if event.name == "crawl.finished":
                self.info = models.Crawl.model_validate(event.data)
            else:
                page = models.CrawledPage.model_validate(event.data)
                yield page, None if page.output is None else typed(page.output, self._format)
        if self.info.error:
            raise ErrandError(self.info.error.code, self.info.error.message)

    async def wait(self) -> models.Crawl:
        while not self.info.finished_at:
            self.info = await self._transport.call(models.Crawl, "GET", f"{self._path}?wait=50")
        return self.info

    async def cancel(self) -> models.Crawl:
        self.info = await self._transport.call(models.Crawl, "POST", f"{self._path}/cancel")
        return self.info

    async def delete(self) -> None:
        await self._transport.send("DELETE", self._path)


class AsyncCrawls:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def start(
        self, url: str | None = None, response_format: Format[T] = None, **options: Unpack[CrawlOptions]
    ) -> AsyncCrawl[T]:
        """`options` are a crawl's, a scrape's and a session's, such as `urls`, `limit` and `profile`."""
        body = {"url": url, "response_format": schema_of(response_format), **options}
        return AsyncCrawl(
            self._transport, await self._transport.call(models.Crawl, "POST", "/crawls", body), response_format
        )

    async def get(self, id: str, response_format: Format[T] = None) -> AsyncCrawl[T]:
        return AsyncCrawl(
            self._transport, await self._transport.call(models.Crawl, "GET", f"/crawls/{id}"), response_format
        )

    def list(self) -> AsyncIterator[models.Crawl]:
        return self._transport.items(models.Crawl, "/crawls")

    async def map(self, url: str, **options: Unpack[MapOptions]) -> models.SiteMap:
        return await self._transport.call(models.SiteMap, "POST", "/map", {"url": url, **options})
