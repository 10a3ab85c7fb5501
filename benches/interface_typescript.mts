// The jobs of interfaces.py, with the TypeScript SDK.

import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { Errand } from "../sdk/typescript/src/index.js";

const [given, client] = [JSON.parse(process.argv[2]), new Errand()];
const session = await client.session();
await session.goto(given.desk);
const jobs: Record<string, () => Promise<unknown>> = {
  click: () => session.click("#add"),
  observe: () => session.observe(),
  scrape: () => client.scrape(given.article),
  extract: () => client.scrape(given.table, { response_format: given.schema }),
  run: () => client.agent.run("List all", { url: given.table, response_format: given.schema }),
  call: () => client.functions.run(given.function),
  async crawl() {
    const pages = [];
    for await (const page of (await client.crawls.start({ url: given.index })).pages()) pages.push(page);
    return pages;
  },
  upload: async () => session.upload("a.bin", await readFile(given.file)),
};
console.log(...Object.keys(jobs));
for await (const line of createInterface(process.stdin)) {
  await jobs[line]();
  console.log("done");
}
await session.close();
