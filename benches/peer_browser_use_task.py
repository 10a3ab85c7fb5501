"""One task by browser-use, which exits with 0 if it claims success. Usage: TASK URL MODEL MODEL_URL STEPS CHROMIUM FLAG..."""

import asyncio
import sys

from browser_use import Agent, BrowserSession, ChatOpenAI, Tools

TASK, URL, MODEL, MODEL_URL, STEPS, CHROMIUM, *FLAGS = sys.argv[1:]
PATIENCE = 3600


async def main() -> bool:
    options = {"headless": True, "enable_default_extensions": False, "viewport": {"width": 1280, "height": 720}}
    session = BrowserSession(executable_path=CHROMIUM, args=FLAGS, keep_alive=True, **options)
    await session.start()
    try:
        await session.navigate_to(URL)
        model = ChatOpenAI(model=MODEL, base_url=MODEL_URL, api_key="none", timeout=PATIENCE)
        # A page script could forge a pass, and Errand's model has none either. The judge would only add a call.
        tools = Tools(exclude_actions=["evaluate"])
        limits = {"llm_timeout": PATIENCE, "step_timeout": PATIENCE, "use_judge": False}
        history = await Agent(task=TASK, llm=model, browser_session=session, tools=tools, **limits).run(int(STEPS))
        return bool(history.is_successful())
    finally:
        await session.kill()


sys.exit(not asyncio.run(main()))
