import { Webhook } from "standardwebhooks";
import { Api } from "./api.js";
import { Crawls } from "./crawls.js";
import type { Schemas } from "./errors.js";
import { Agent, type Result, Run, type WithFormat } from "./runs.js";
import { scrape, type Scraped, type ScrapeOptions, Session } from "./sessions.js";
import { type ClientOptions, Transport } from "./transport.js";

export type { Api } from "./api.js";
export type { Crawl, CrawledPage, CrawlOptions } from "./crawls.js";
export * from "./errors.js";
export type { RequestFilters, Requests } from "./requests.js";
export type { Agent, Result, Run, RunOptions, Tool } from "./runs.js";
export type { Scraped, ScrapeOptions, Session } from "./sessions.js";
export type { ClientOptions, RunEvent } from "./transport.js";

class Vaults {
  constructor(private transport: Transport) {}

  create(name: string): Promise<Schemas["Vault"]> {
    return this.transport.call("POST", "/vaults", { name });
  }

  list(): AsyncGenerator<Schemas["Vault"]> {
    return this.transport.items("/vaults");
  }

  delete(id: string): Promise<void> {
    return this.transport.call("DELETE", `/vaults/${id}`);
  }

  addCredential(id: string, credential: Schemas["NewCredential"]): Promise<Schemas["VaultItem"]> {
    return this.transport.call("POST", `/vaults/${id}/credentials`, credential);
  }

  addCard(id: string, card: Schemas["NewCard"]): Promise<Schemas["VaultItem"]> {
    return this.transport.call("POST", `/vaults/${id}/cards`, card);
  }

  addSecret(id: string, secret: Schemas["NewSecret"]): Promise<Schemas["VaultItem"]> {
    return this.transport.call("POST", `/vaults/${id}/secrets`, secret);
  }
}

class Functions {
  constructor(private transport: Transport) {}

  create(recording: Schemas["NewFunction"]): Promise<Schemas["Function"]> {
    return this.transport.call("POST", "/functions", recording);
  }

  list(): AsyncGenerator<Schemas["Function"]> {
    return this.transport.items("/functions");
  }

  change(id: string, change: Schemas["FunctionChange"]): Promise<Schemas["Function"]> {
    return this.transport.call("PATCH", `/functions/${id}`, change);
  }

  delete(id: string): Promise<void> {
    return this.transport.call("DELETE", `/functions/${id}`);
  }

  /** `response_format` only types the output; the function has its own schema. */
  async start<T = unknown>(
    id: string,
    { response_format: format, ...call }: WithFormat<Schemas["CallOptions"], T> = {},
  ): Promise<Run<T>> {
    return new Run(this.transport, await this.transport.call("POST", `/functions/${id}/runs`, call), format);
  }

  async run<T = unknown>(id: string, call: WithFormat<Schemas["CallOptions"], T> = {}): Promise<Result<T>> {
    return (await this.start(id, call)).result();
  }
}

export class Errand {
  /** Every operation, under its name in the OpenAPI document. */
  readonly api: Api;
  readonly agent: Agent;
  readonly vaults: Vaults;
  readonly functions: Functions;
  readonly crawls: Crawls;
  readonly #transport: Transport;

  constructor(options: ClientOptions = {}) {
    const transport = (this.#transport = new Transport(options));
    this.api = new Api(transport);
    this.crawls = new Crawls(transport);
    [this.agent, this.vaults, this.functions] = [new Agent(transport), new Vaults(transport), new Functions(transport)];
  }

  async session(options: Schemas["SessionOptions"] = {}): Promise<Session> {
    return new Session(this.#transport, await this.#transport.call("POST", "/sessions", options));
  }

  /** A session that was opened elsewhere. */
  async getSession(id: string): Promise<Session> {
    return new Session(this.#transport, await this.api.getSession(id));
  }

  async getRun(id: string): Promise<Run<unknown>> {
    return new Run(this.#transport, await this.api.getRun(id));
  }

  runs(filters?: Parameters<Api["listRuns"]>[0]): AsyncGenerator<Schemas["Run"]> {
    return this.api.listRuns(filters);
  }

  scrape<T = unknown>(url: string, options: ScrapeOptions<T> & Schemas["SessionOptions"] = {}): Promise<Scraped<T>> {
    return scrape(this.#transport, "/scrape", { ...options, url });
  }

  /** Any JSON call under `/v1`, with the same retries and errors. */
  request<T = unknown>(method: string, path: string, body?: unknown): Promise<T> {
    return this.#transport.call(method, path, body);
  }
}

/** The run in a webhook. Throws unless the project's `webhook_secret` signed this body just now. */
export function verifyWebhook(secret: string, body: string, headers: Record<string, string>): Schemas["Run"] {
  return (new Webhook(secret).verify(body, headers) as { data: Schemas["Run"] }).data;
}
