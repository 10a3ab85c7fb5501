import asyncio
import os
import pickle
from datetime import date
from pathlib import Path

import pytest
from pydantic import BaseModel

from errand import ActionFailed, AsyncErrand, Errand, ErrandError, InvalidRequest, NotFound, RunFailed, Unauthorized

SITE = os.environ["SITE"]


class Ticket(BaseModel):
    ticket: int


client = Errand()
result = client.agent.run("Sign up as Ada", url=SITE, response_format=Ticket, max_steps=20)
assert result.output == Ticket(ticket=4417) and result.verified
assert [step.number for step in client.get_run(result.run.id).steps()] == [1, 2] and next(
    client.runs()
).id == result.run.id

[sent] = client.get_run(result.run.id).requests.list(write=True)
assert sent.number == result.run.writes[0].number and b"/thanks" in client.get_run(result.run.id).requests.har()

function = client.functions.create(result.run.id, "sign up", {"name": "Ada"})
replayed = client.functions.run(function.id, {"name": "Bob"}, Ticket)
assert (replayed.output.ticket, replayed.run.usage.model_calls) == (4417, 0)

vault = client.vaults.create("logins")
client.vaults.add_credential(vault.id, SITE, password="hunter2hunter2")
with client.session(vault_id=vault.id) as session:
    session.goto(f"{SITE}/more")
    assert "filled" in session.fill("label=Password", "{{vault.password}}").observation.snapshot
    Path("note.txt").write_text("note")
    session.act("upload", selector="[type=file]", file_ids=[session.upload("note.txt").id])
    assert session.download(session.click("link=Report").effects.downloads[0].id) == b"report"
    assert [file.name for file in session.files()] == ["report.txt", "note.txt"] and session.screenshot()[
        :2
    ] == b"\xff\xd8"
    with pytest.raises(ActionFailed, match="invalid_selector"):
        session.click("a[")
    with session.fallback("Send the form") as fallback:
        session.fill("label=Name", "Cy")
        session.click("#renamed")
    assert fallback.cause.code == "not_found" and fallback.result.verified
    assert session.scrape(Ticket).output.ticket == 4417
assert session.info.status == "closed"


def member(number: int) -> str:
    """The name of a member."""
    if number != 8:
        raise LookupError("no such member")
    return "Eve"


Path("members.txt").write_text("7, 8")
assert client.agent.run("Sign up the member", url=SITE, tools=[member], files=["members.txt"]).verified
with client.session() as session:
    session.goto(SITE)
    assert session.act(instruction="Type Flo").value == "Flo"

crawl = client.crawls.start(SITE, limit=1)
assert [page.status for page, _ in crawl.pages()] == [200] and crawl.wait().status == "succeeded"
assert client.crawls.map(SITE).urls and next(client.crawls.list()).id == client.crawls.get(crawl.id).id

with pytest.raises(RunFailed, match="gave_up"):
    client.agent.run("Impossible")
with pytest.raises(InvalidRequest, match="max_step"):
    client.agent.run("x", max_step=1)
with pytest.raises(NotFound):
    client.get_run("run_" + "0" * 32)
with pytest.raises(Unauthorized):
    Errand(api_key="wrong").vaults.create("x")

for failing in [lambda: client.api.get_vault("vault/../x"), lambda: client.agent.run("Impossible")]:
    with pytest.raises(ErrandError) as raised:
        failing()
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy), vars(copy)) == (raised.type, str(raised.value), vars(raised.value))


class Day(BaseModel, strict=True):
    day: date


dated = client.agent.run("Name the day", Day, metadata={"from": "python"})
assert dated.output.day == date(2027, 3, 26)
assert [run.id for run in client.runs(q="THE DAY", metadata="from=python")] == [dated.run.id]
assert len(list(client.runs(limit=2))) == len(list(client.runs())) > 2
assert b"2027-03-26" in client.api.download_output_as(dated.run.id, format="csv") and client.api.health()
with client.session() as session:
    client.get_session(session.id).goto(SITE)
    assert session.observe().url.startswith(SITE)


async def main():
    async with AsyncErrand() as client, client.session() as session:
        run, names = await session.agent.start("Ask me, then Sign up as Di", Ticket, url=SITE), []
        async for event in run.events():
            names.append(event.name)
            if event.name == "run.waiting":
                await run.resume("Di")
        assert names[-1] == "run.finished" and (await run.result()).output.ticket == 4417


asyncio.run(main())
