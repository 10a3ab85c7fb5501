"""Agents and their runs."""

from collections.abc import AsyncIterator
from typing import Any, Generic

from .. import models
from ..errors import RunFailed
from ..results import Event, Format, Result, T, schema_of, typed
from .requests import AsyncRequests
from .transport import AsyncTransport


class AsyncRun(Generic[T]):
    """A run that has been started. `info` is the run as it was last seen."""

    def __init__(self, transport: AsyncTransport, info: models.Run, response_format: Format[T]) -> None:
        self._transport, self._format, self._path = transport, response_format, f"/runs/{info.id}"
        self.id, self.info, self.requests = info.id, info, AsyncRequests(transport, self._path)

    async def _update(self, method: str, path: str, body: dict[str, Any] | None = None) -> models.Run:
        self.info = await self._transport.call(models.Run, method, self._path + path, body)
        return self.info

    async def events(self, after: int = 0) -> AsyncIterator[Event]:
        """Every event once and in order, through lost connections, to `run.finished`."""
        async for event in self._transport.events(f"{self._path}/events", after):
            if event.name == "run.waiting":
                self.info = models.Run.model_validate(event.data)
            yield event

    def steps(self) -> AsyncIterator[models.Step]:
        return self._transport.items(models.Step, f"{self._path}/steps")

    async def wait(self) -> models.Run:
        """Returns once the run has ended or needs a person."""
        while (await self._update("GET", "?wait=50")).status in ("queued", "running"):
            pass
        return self.info

    async def result(self) -> Result[T]:
        """Waits for the end, also while a person is needed. Raises `RunFailed` unless the run succeeded."""
        if (await self.wait()).status == "waiting":
            async for _ in self.events():
                pass
            await self.wait()
        if self.info.error:
            raise RunFailed(self.info.error, self.info)
        return Result(typed(self.info.output, self._format), self.info.answer, self.info.verified, self.info)

    async def cancel(self) -> models.Run:
        return await self._update("POST", "/cancel")

    async def pause(self) -> models.Run:
        return await self._update("POST", "/pause")

    async def resume(
        self,
        message: str | None = None,
        approve: bool | None = None,
        remember: bool | list[str] | None = None,
        waiting_id: str | None = None,
    ) -> models.Run:
        """Answers the question that was last seen here, unless `waiting_id` names another."""
        seen = self.info.waiting_for and self.info.waiting_for.id
        answer = {"message": message, "approve": approve, "remember": remember, "waiting_id": waiting_id or seen}
        return await self._update("POST", "/resume", answer)


class AsyncAgent:
    """`options` are the fields of `models.RunRequest`, such as `url` and `max_steps`."""

    def __init__(self, transport: AsyncTransport, session_id: str | None = None) -> None:
        self._transport, self._session_id = transport, session_id

    async def start(self, task: str, response_format: Format[T] = None, **options: Any) -> AsyncRun[T]:
        body = {"task": task, "session_id": self._session_id, "response_format": schema_of(response_format), **options}
        return AsyncRun(self._transport, await self._transport.call(models.Run, "POST", "/runs", body), response_format)

    async def run(self, task: str, response_format: Format[T] = None, **options: Any) -> Result[T]:
        return await (await self.start(task, response_format, **options)).result()
