import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

from harness import BINARY, act, done, ref_in
from harness.pages import QUOTE, TICKET, sign_up


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_official_client(errand, model, site, private_site, transport):
    url = sign_up(site)
    model.play(act("click", "Submit"), done(output={"ticket": 4417}, evidence=[QUOTE]))

    async def use():
        if transport == "http":
            streams = streamable_http_client(
                f"{errand.url}/mcp", http_client=create_mcp_http_client({"authorization": f"Bearer {errand.key}"})
            )
        else:
            streams = stdio_client(
                StdioServerParameters(
                    command=BINARY, args=["mcp"], env={"ERRAND_URL": errand.url, "ERRAND_API_KEY": errand.key}
                )
            )
        async with Client(streams) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert "fill" in str(tools["act"].input_schema) and "$ref" not in str(
                [tool.input_schema for tool in tools.values()]
            )
            assert all(field for tool in tools.values() for field in tool.input_schema["properties"].values())
            session = (await client.call_tool("open_session", {})).structured_content
            page = await client.call_tool("act", {**session, "action": {"type": "goto", "url": url}})
            page = await client.call_tool(
                "act", {**session, "action": {"type": "click", "ref": ref_in(page.content[1].text, "Submit")}}
            )
            assert QUOTE in page.content[1].text
            assert (await client.call_tool("observe", {**session, "screenshot": True})).content[1].type == "image"
            blocked = await client.call_tool("act", {**session, "action": {"type": "goto", "url": private_site.url}})
            assert blocked.is_error and "blocked_address" in blocked.content[0].text
            assert (await client.call_tool("observe", {"session_id": "../keys"})).is_error
            assert (await client.call_tool("close_session", session)).structured_content["status"] == "closed"
            assert "# Sign up" in (await client.call_tool("scrape", {"url": url})).content[1].text
            long = {"url": site.page("<p>" + "word " * 9000 + "end", "/long")}
            facts, part = (await client.call_tool("scrape", long)).content
            rest = await client.call_tool("scrape", long | {"start": json.loads(facts.text)["next_start"]})
            assert json.loads(facts.text)["unverified"] == []
            assert len(part.text) == 40_000 and part.text + rest.content[1].text == "word " * 9000 + "end"
            assert url in (await client.call_tool("map_site", {"url": url})).structured_content["urls"]
            facts, _, part = (await client.call_tool("crawl", long)).content
            again = await client.call_tool("get_crawl", {"crawl_id": json.loads(facts.text)["id"]})
            assert len(part.text) == 4000 and again.content[2] == part

            run = (
                await client.call_tool("run_task", {"task": "Sign up", "url": url, "response_format": TICKET})
            ).structured_content
            errand.post("/v1/functions", run_id=run["id"], name="ticket")
            function = (await client.call_tool("list_functions", {})).structured_content["functions"][0]
            replayed = (
                await client.call_tool("call_function", {"function_id": function["function_id"]})
            ).structured_content
            assert run["output"] == replayed["output"] == {"ticket": 4417} and len(model.bodies) == 2

            model.play(act("ask", question="Which?"))
            asking = {"run_id": (await client.call_tool("run_task", {"task": "Ask"})).structured_content["id"]}
            again = await client.call_tool("resume_run", {**asking, "message": "The red one"})
            assert again.structured_content["status"] == "waiting" and "The red one" in model.prompts[1]
            cancelled = await client.call_tool("cancel_run", asking)
            assert cancelled.structured_content["status"] == "cancelled" and not cancelled.is_error

    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, use()).result()
