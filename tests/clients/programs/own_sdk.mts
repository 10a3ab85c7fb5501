import assert from "node:assert/strict";
import { ActionFailed, ApiError, Errand, RunFailed } from "errand-sdk";
import { z } from "zod";

const SITE = process.env.SITE ?? "";
const Ticket = z.object({ ticket: z.number().int() });
const client = new Errand();

const result = await client.agent.run("Sign up as Ada", { url: SITE, response_format: Ticket, max_steps: 20 });
const ticket: number = result.output.ticket;
assert.deepEqual([ticket, result.verified], [4417, true]);

const recorded = await client.functions.create({ run_id: result.run.id, name: "sign up", parameters: { name: "Ada" } });
const replayed = await client.functions.run(recorded.id, { inputs: { name: "Bob" }, response_format: Ticket });
assert.deepEqual([replayed.output.ticket, replayed.run.usage.model_calls], [4417, 0]);

const vault = await client.vaults.create("logins");
await client.vaults.addCredential(vault.id, { url: SITE, password: "hunter2hunter2" });
let id: string;
{
  await using session = await client.session({ vault_id: vault.id });
  id = session.id;
  await session.goto(`${SITE}/more`);
  assert.match((await session.fill("label=Password", "{{vault.password}}")).observation.snapshot, /filled/);
  await session.act({
    type: "upload",
    selector: "[type=file]",
    file_ids: [(await session.upload("note.txt", "note")).id],
  });
  const [file] = (await session.click("link=Report")).effects.downloads;
  assert.equal(new TextDecoder().decode(await session.download(file.id)), "report");
  await assert.rejects(session.click("a["), ActionFailed);
  const rescued = await session.fallback("Send the form", async () => {
    await session.fill("label=Name", "Cy");
    await session.click("#renamed");
  });
  assert.equal(rescued?.verified, true);
  assert.equal((await session.scrape({ response_format: Ticket })).output.ticket, 4417);
}
assert.equal((await client.request<{ status: string }>("GET", `/sessions/${id}`)).status, "closed");

const crawl = await client.crawls.start({ url: SITE, limit: 1 });
for await (const page of crawl.pages()) assert.match(page.markdown, /Sign up/);
assert.deepEqual([crawl.info.pages_done, (await client.crawls.map(SITE)).truncated], [1, false]);

const member = {
  parameters: z.object({ number: z.number() }),
  run({ number }: { number: number }) {
    if (number !== 8) throw new Error("no such member");
    return "Eve";
  },
};
const files = [{ name: "members.txt", text: "7, 8" }];
assert.ok((await client.agent.run("Sign up the member", { url: SITE, tools: { member }, files })).verified);
{
  await using session = await client.session();
  await session.goto(SITE);
  assert.equal((await session.act("Type Flo")).value, "Flo");
}

await assert.rejects(client.agent.run("Impossible"), RunFailed);
await assert.rejects(
  client.agent.run("x", { max_steps: 0 }),
  (error) => error instanceof ApiError && error.status === 422,
);

const run = await client.agent.start("Ask me, then Sign up as Di", { url: SITE, response_format: Ticket });
for await (const event of run.events()) if (event.name === "run.waiting") await run.resume({ message: "Di" });
assert.equal((await run.result()).output.ticket, 4417);
const sent = (await run.requests.list({ write: true }).next()).value;
assert.equal(sent.number, run.info.writes?.[0].number);
assert.match(new TextDecoder().decode(await run.requests.har()), /thanks/);

const Day = z.object({ day: z.coerce.date() });
const dated = await client.agent.run("Name the day", { response_format: Day, metadata: { from: "node" } });
assert.equal(dated.output.day.toISOString(), "2027-03-26T00:00:00.000Z");
await assert.rejects(client.agent.run("x", { response_format: z.object({ day: z.date() }) }), /z.coerce.date/);
assert.equal((await client.runs({ q: "THE DAY", metadata: "from=node" }).next()).value.id, dated.run.id);
assert.match(
  new TextDecoder().decode(await client.api.downloadOutputAs(dated.run.id, { format: "csv" })),
  /2027-03-26/,
);
assert.ok((await client.api.health()) && (await client.api.listKeys()).length);
{
  await using first = await client.session();
  await (await client.getSession(first.id)).goto(SITE);
  assert.ok((await first.observe()).url.startsWith(SITE));
}
