"""A browser that is driven by hand, by an agent, or by both."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from .. import models
from ..errors import ActionFailed
from ..options import ObserveOptions, PageOptions, RunOptions
from ..results import Format, Result, Scraped, T, schema_of, typed
from .api import AsyncApi
from .requests import AsyncRequests
from .runs import AsyncAgent
from .transport import AsyncTransport


@dataclass
class Fallback:
    """Both stay `None` if every action in the block worked."""

    cause: ActionFailed | None = None
    result: Result[Any] | None = None


async def scrape(
    transport: AsyncTransport, path: str, response_format: Format[T], options: Mapping[str, Any]
) -> Scraped[T]:
    page = await transport.call(
        models.Scraped, "POST", path, {"response_format": schema_of(response_format), **options}
    )
    return Scraped(typed(page.output, response_format), page.markdown, page)


class AsyncSession:
    def __init__(self, transport: AsyncTransport, info: models.Session) -> None:
        self._transport, self._path, self._actions = transport, f"/sessions/{info.id}", 0
        self.id, self.info, self.agent = info.id, info, AsyncAgent(transport, info.id)
        self.requests = AsyncRequests(transport, self._path)

    async def close(self) -> None:
        self.info = await self._transport.call(models.Session, "DELETE", self._path)

    async def observe(self, **options: Unpack[ObserveOptions]) -> models.Observation:
        return await self._transport.call(models.Observation, "POST", f"{self._path}/observe", options)

    async def act(self, type: str | None = None, **fields: Any) -> models.ActionResult:
        """Performs any action, or with no `type` an `instruction` in words. Raises `ActionFailed` if it did not happen."""
        path, body = ("actions", {"type": type, **fields}) if type else ("act", fields)
        result = await self._transport.call(models.ActionResult, "POST", f"{self._path}/{path}", body)
        self._actions = result.number
        if result.error:
            raise ActionFailed(result.error, result)
        return result

    async def goto(self, url: str) -> models.ActionResult:
        return await self.act("goto", url=url)

    async def click(self, selector: str | None = None, **fields: Any) -> models.ActionResult:
        return await self.act("click", selector=selector, **fields)

    async def fill(self, selector: str | None = None, value: str = "", **fields: Any) -> models.ActionResult:
        return await self.act("fill", selector=selector, value=value, **fields)

    async def scrape(self, response_format: Format[T] = None, **options: Unpack[PageOptions]) -> Scraped[T]:
        return await scrape(self._transport, f"{self._path}/scrape", response_format, options)

    async def screenshot(self, full_page: bool = False) -> bytes:
        return (await self._transport.send("GET", f"{self._path}/screenshot", params={"full_page": full_page})).content

    async def upload(self, path: str | Path) -> models.File:
        """Stores a file for the `upload` action."""
        return await AsyncApi(self._transport).upload_file(self.id, path)

    def files(self) -> AsyncIterator[models.File]:
        return self._transport.items(models.File, f"{self._path}/files")

    async def download(self, file_id: str) -> bytes:
        return (await self._transport.send("GET", f"{self._path}/files/{file_id}")).content

    async def save_profile(self, name: str) -> models.Profile:
        return await self._transport.call(models.Profile, "POST", f"{self._path}/profile", {"name": name})

    @asynccontextmanager
    async def fallback(self, task: str, **options: Unpack[RunOptions]) -> AsyncIterator[Fallback]:
        """If an action in the block fails, the agent finishes `task`, knowing what the block had done."""
        fallback, offset = Fallback(), self._actions
        try:
            yield fallback
        except ActionFailed as cause:
            fallback.cause = cause
            options["session_offset"] = offset
            fallback.result = await self.agent.run(task, **options)
