"""browser-use's figures as JSON, from its own environment. Usage: SITE PAGES_AS_JSON MODEL_URL CHROMIUM FLAG..."""

import asyncio
import json
import re
import sys
import time
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from browser_use import Agent, BrowserSession, ChatOpenAI
from browser_use.browser.events import ClickElementEvent

SITE, PAGES, MODEL, CHROMIUM, *FLAGS = sys.argv[1:]
figures: dict[str, list[float]] = {}


async def timed(name: str, work: Awaitable[Any]) -> Any:
    started = time.perf_counter()
    result = await work
    figures.setdefault(name, []).append((time.perf_counter() - started) * 1000)
    return result


async def open_form() -> Any:
    options = {"headless": True, "enable_default_extensions": False, "viewport": {"width": 1280, "height": 720}}
    session = BrowserSession(executable_path=CHROMIUM, args=FLAGS, keep_alive=True, **options)
    await session.start()
    await session.navigate_to(f"{SITE}/form")
    return session


async def sign_up(session: Any) -> None:
    model = ChatOpenAI(model="scripted", base_url=MODEL, api_key="none")
    history = await Agent(task="Sign up as Ada", llm=model, browser_session=session, use_judge=False).run()
    assert history.is_successful() and history.number_of_steps() == 5


async def whole_run(room: asyncio.Semaphore) -> None:
    async with room:
        await sign_up(session := await open_form())
        await session.kill()


async def main() -> None:
    for _ in range(5):
        await timed("run", sign_up(session := await timed("start", open_form())))
        await session.kill()
    session = await open_form()

    async def observe() -> Any:
        return await session.get_browser_state_summary(include_screenshot=False)

    async def click(node: Any) -> None:
        await session.event_bus.dispatch(ClickElementEvent(node=node))
        await observe()

    button = list((await observe()).dom_state.selector_map.values())[-1]
    for _ in range(5):
        await timed("click", click(button))
    assert await (await session.get_current_page()).evaluate("() => count.textContent") == "5"
    for name, path in json.loads(PAGES).items():
        await session.navigate_to(SITE + path)
        for _ in range(3):
            await timed(f"observe {name}", observe())
    figures["memory"] = [int(re.findall(r"Pss:\s+(\d+)", Path("/proc/self/smaps_rollup").read_text())[0]) / 1024]
    await session.kill()
    for at_once in [1, 4, 16]:
        room, count, started = asyncio.Semaphore(at_once), max(4, at_once), time.perf_counter()
        ended = await asyncio.gather(*(whole_run(room) for _ in range(count)), return_exceptions=True)
        figures[f"rate {at_once}"] = [ended.count(None) * 60 / (time.perf_counter() - started)]
    print(json.dumps(figures))


if __name__ == "__main__":
    asyncio.run(main())
