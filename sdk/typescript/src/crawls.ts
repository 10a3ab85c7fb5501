import { ErrandError, type Schemas } from "./errors.js";
import { schemaOf, typed, type WithFormat } from "./runs.js";
import type { Transport } from "./transport.js";

export type CrawlOptions<T> = WithFormat<Schemas["NewCrawl"], T>;
export type CrawledPage<T> = Omit<Schemas["CrawledPage"], "output"> & { output: T | null };
type CrawlEvent =
  { name: "page.completed"; data: Schemas["CrawledPage"] } | { name: "crawl.finished"; data: Schemas["Crawl"] };

/** A crawl that has been started. `info` is the crawl as it was last seen. */
export class Crawl<T> {
  constructor(
    private transport: Transport,
    public info: Schemas["Crawl"],
    private format?: unknown,
  ) {}

  /** Each page as it is done. Throws if the crawl did not succeed. */
  async *pages(): AsyncGenerator<CrawledPage<T>> {
    for await (const { name, data } of this.transport.events<CrawlEvent>(`/crawls/${this.info.id}/events`, 0)) {
      if (name === "crawl.finished") this.info = data;
      else yield { ...data, output: data.output === null ? null : typed<T>(data.output, this.format) };
    }
    if (this.info.error) throw new ErrandError(this.info.error.code, this.info.error.message);
  }

  async wait(): Promise<Schemas["Crawl"]> {
    while (!this.info.finished_at) this.info = await this.transport.call("GET", `/crawls/${this.info.id}?wait=50`);
    return this.info;
  }

  async cancel(): Promise<Schemas["Crawl"]> {
    return (this.info = await this.transport.call("POST", `/crawls/${this.info.id}/cancel`));
  }

  delete(): Promise<void> {
    return this.transport.call("DELETE", `/crawls/${this.info.id}`);
  }
}

export class Crawls {
  constructor(private transport: Transport) {}

  async start<T = unknown>(options: CrawlOptions<T>): Promise<Crawl<T>> {
    const body = { ...options, response_format: schemaOf(options.response_format) };
    return new Crawl(this.transport, await this.transport.call("POST", "/crawls", body), options.response_format);
  }

  async get(id: string): Promise<Crawl<unknown>> {
    return new Crawl(this.transport, await this.transport.call("GET", `/crawls/${id}`));
  }

  list(): AsyncGenerator<Schemas["Crawl"]> {
    return this.transport.items("/crawls");
  }

  map(url: string, options: Omit<Schemas["MapRequest"], "url"> = {}): Promise<Schemas["SiteMap"]> {
    return this.transport.call("POST", "/map", { ...options, url });
  }
}
