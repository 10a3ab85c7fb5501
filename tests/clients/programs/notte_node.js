import assert from "node:assert/strict";
import { NotteClient } from "notte-sdk";
import { z } from "zod";

const { SITE } = process.env;
const client = new NotteClient({ baseUrl: process.env.NOTTE_API_URL, apiKey: process.env.NOTTE_API_KEY });
const Ticket = z.object({ ticket: z.number() });

assert.match(await client.scrape(SITE), /Accept terms/);
await client.Session().use(async (session) => {
  await session.execute({ type: "goto", url: SITE });
  assert.equal((await session.observe()).space.interaction_actions[0].id, "I1");
  await session.execute({ type: "fill", id: "I1", value: "Ada" });
  await session.execute({ type: "click", selector: "text=Submit" });
  assert.match(await session.scrape(), /4417/);

  const result = await client
    .Agent({ session, max_steps: 20 })
    .run({ task: "Sign up as Bob", url: SITE, response_format: Ticket });
  assert.deepEqual([result.success, result.answer], [true, { ticket: 4417 }]);
});
// The SDK leaves a five-minute timer running after an agent has ended.
process.exit(0);
