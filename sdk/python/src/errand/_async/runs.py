"""Agents and their runs."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, Unpack

from .. import models
from ..errors import Conflict, RunFailed
from ..options import RunOptions
from ..results import Event, Format, Result, T, schema_of, typed
from ..tools import Tool, answer_async, attached, declaration
from .requests import AsyncRequests
from .transport import AsyncTransport


class AsyncRun(Generic[T]):
    """A run that has been started. `info` is the run as it was last seen."""

    def __init__(
        self, transport: AsyncTransport, info: models.Run, response_format: Format[T], tools: Sequence[Tool] = ()
    ) -> None:
        self._served: set[str | None] = set()
        self._tools = {tool.__name__: tool for tool in tools}
        self._transport, self._format, self._path = transport, response_format, f"/runs/{info.id}"
        self.id, self.info, self.requests = info.id, info, AsyncRequests(transport, self._path)

    async def _update(self, method: str, path: str, body: dict[str, Any] | None = None) -> models.Run:
        self.info = await self._transport.call(models.Run, method, self._path + path, body)
        return self.info

    async def _serve_tool(self) -> bool:
        """Answers the call of a tool that the run waits for, if it does."""
        waiting = self.info.waiting_for
        if not (waiting and waiting.type == "tool" and waiting.name in self._tools) or waiting.id in self._served:
            return False
        self._served.add(waiting.id)
        answer = await answer_async(self._tools[waiting.name], waiting.input)
        # The run may have been cancelled meanwhile.
        with suppress(Conflict):
            await self._update("POST", "/resume", {"waiting_id": waiting.id, **answer})
        return True

    async def events(self, after: int = 0) -> AsyncIterator[Event]:
        """Every event once and in order, through lost connections, to `run.finished`."""
        async for event in self._transport.events(f"{self._path}/events", after):
            if event.name == "run.waiting":
                self.info = models.Run.model_validate(event.data)
                await self._serve_tool()
            yield event

    def steps(self) -> AsyncIterator[models.Step]:
        return self._transport.items(models.Step, f"{self._path}/steps")

    async def wait(self) -> models.Run:
        """Returns once the run has ended or needs a person."""
        while (await self._update("GET", "?wait=50")).status in ("queued", "running") or await self._serve_tool():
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
    def __init__(self, transport: AsyncTransport, session_id: str | None = None) -> None:
        self._transport, self._session_id = transport, session_id

    async def start(
        self,
        task: str,
        response_format: Format[T] = None,
        tools: Sequence[Tool] = (),
        files: Sequence[str | Path] = (),
        **options: Unpack[RunOptions],
    ) -> AsyncRun[T]:
        """The model may call each of `tools`, for as long as the run is waited for or its events are read."""
        body = {"task": task, "session_id": self._session_id, "response_format": schema_of(response_format), **options}
        body |= {"tools": [declaration(tool) for tool in tools] or None, "files": attached(files) or None}
        info = await self._transport.call(models.Run, "POST", "/runs", body)
        return AsyncRun(self._transport, info, response_format, tools)

    async def run(
        self,
        task: str,
        response_format: Format[T] = None,
        tools: Sequence[Tool] = (),
        files: Sequence[str | Path] = (),
        **options: Unpack[RunOptions],
    ) -> Result[T]:
        return await (await self.start(task, response_format, tools, files, **options)).result()
