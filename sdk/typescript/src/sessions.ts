import { ActionFailed, type Schemas } from "./errors.js";
import { Requests } from "./requests.js";
import { Agent, type Result, type RunOptions, schemaOf, typed, type WithFormat } from "./runs.js";
import { formOf, type Transport } from "./transport.js";

export type ScrapeOptions<T> = WithFormat<Schemas["ScrapeRequest"], T>;
export type Scraped<T> = Omit<Schemas["Scraped"], "output"> & { output: T };

export async function scrape<T>(transport: Transport, path: string, options: ScrapeOptions<T>): Promise<Scraped<T>> {
  const page: Schemas["Scraped"] = await transport.call("POST", path, {
    ...options,
    response_format: schemaOf(options.response_format),
  });
  return { ...page, output: typed(page.output, options.response_format) };
}

/** A browser. With `await using`, it is closed when the block ends. */
export class Session implements AsyncDisposable {
  readonly id: string;
  readonly agent: Agent;
  readonly #path: string;
  #actions = 0;

  constructor(
    private transport: Transport,
    public info: Schemas["Session"],
  ) {
    [this.id, this.agent, this.#path] = [info.id, new Agent(transport, info.id), `/sessions/${info.id}`];
  }

  get requests(): Requests {
    return new Requests(this.transport, this.#path);
  }

  async close(): Promise<void> {
    this.info = await this.transport.call("DELETE", this.#path);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  observe(options: Schemas["ObserveOptions"] = {}): Promise<Schemas["Observation"]> {
    return this.transport.call("POST", `${this.#path}/observe`, options);
  }

  /** Performs any action, or an instruction in words. Throws `ActionFailed` if it did not happen. */
  async act(action: Schemas["Action"] | string): Promise<Schemas["ActionResult"]> {
    const [path, body] = typeof action === "string" ? ["act", { instruction: action }] : ["actions", action];
    const result: Schemas["ActionResult"] = await this.transport.call("POST", `${this.#path}/${path}`, body);
    this.#actions = result.number;
    if (result.error) throw new ActionFailed(result.error, result);
    return result;
  }

  goto(url: string): Promise<Schemas["ActionResult"]> {
    return this.act({ type: "goto", url });
  }

  click(selector: string): Promise<Schemas["ActionResult"]> {
    return this.act({ type: "click", selector });
  }

  fill(selector: string, value: string): Promise<Schemas["ActionResult"]> {
    return this.act({ type: "fill", selector, value });
  }

  scrape<T = unknown>(options: ScrapeOptions<T> = {}): Promise<Scraped<T>> {
    return scrape(this.transport, `${this.#path}/scrape`, options);
  }

  screenshot(fullPage = false): Promise<Uint8Array> {
    return this.transport.bytes(`${this.#path}/screenshot?full_page=${fullPage}`);
  }

  /** Stores a file for the `upload` action. */
  upload(name: string, content: BlobPart): Promise<Schemas["File"]> {
    return this.transport.call("POST", `${this.#path}/files`, formOf(new File([content], name)));
  }

  files(): AsyncGenerator<Schemas["File"]> {
    return this.transport.items(`${this.#path}/files`);
  }

  download(fileId: string): Promise<Uint8Array> {
    return this.transport.bytes(`${this.#path}/files/${fileId}`);
  }

  saveProfile(name: string): Promise<Schemas["Profile"]> {
    return this.transport.call("POST", `${this.#path}/profile`, { name });
  }

  /** If an action in `script` fails, the agent finishes `task`, knowing what was done. Null if it was not needed. */
  async fallback<T = unknown>(
    task: string,
    script: () => Promise<unknown>,
    options: RunOptions<T> = {},
  ): Promise<Result<T> | null> {
    const offset = this.#actions;
    try {
      await script();
      return null;
    } catch (error) {
      if (!(error instanceof ActionFailed)) throw error;
      return this.agent.run(task, { ...options, session_offset: offset });
    }
  }
}
