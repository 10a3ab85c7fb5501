import { type core, toJSONSchema, type ZodType } from "zod";
import { ApiError, RunFailed, type Schemas } from "./errors.js";
import { Requests } from "./requests.js";
import type { RunEvent, Transport } from "./transport.js";

/** A request whose `response_format` may be a Zod schema as well as a JSON Schema. */
export type WithFormat<Request, T> = Omit<Request, "response_format"> & {
  response_format?: ZodType<T> | Record<string, unknown>;
};

/** A function that the model may call. What it throws is told to the model. */
export interface Tool<Input = never> {
  description?: string;
  parameters?: ZodType | Record<string, unknown>;
  run: (input: Input) => unknown;
}
export type RunOptions<T> = WithFormat<Omit<Schemas["RunRequest"], "task" | "tools">, T> & {
  tools?: Record<string, Tool>;
};

const isZod = <T>(format: unknown): format is ZodType<T> =>
  typeof format === "object" && format !== null && "_zod" in format;

/** The types that JSON lacks. One that is coerced is read from a string; no output could fit the others. */
function describeCoerced({ zodSchema, jsonSchema }: { zodSchema: core.$ZodTypes; jsonSchema: object }): void {
  const { def } = zodSchema._zod;
  const asText = { date: { anyOf: [{ format: "date" }, { format: "date-time" }] }, bigint: { pattern: "^-?[0-9]+$" } };
  if ((def.type === "date" || def.type === "bigint") && def.coerce)
    Object.assign(jsonSchema, { type: "string" }, asText[def.type]);
  else if (def.type in asText) throw new TypeError(`JSON has no ${def.type}; use z.coerce.${def.type}()`);
  else if (["map", "set", "symbol", "nan"].includes(def.type)) throw new TypeError(`JSON has no ${def.type}`);
}

export function schemaOf(format: unknown): unknown {
  if (isZod(format)) return toJSONSchema(format, { io: "input", unrepresentable: "any", override: describeCoerced });
  if (typeof format === "object" && format !== null && "safeParse" in format)
    throw new TypeError('this is a Zod 3 schema; import z from "zod/v4", or use Zod 4');
  return format;
}

export const typed = <T>(output: unknown, format: unknown): T =>
  isZod<T>(format) ? format.parse(output) : (output as T);

/** A run that succeeded. `verified` says whether code could confirm it from the pages. */
export interface Result<T> {
  output: T;
  answer: string | null;
  verified: boolean;
  run: Schemas["Run"];
}

/** A run that has been started. `info` is the run as it was last seen. */
export class Run<T> {
  constructor(
    private transport: Transport,
    public info: Schemas["Run"],
    private format?: unknown,
    private tools: Record<string, Tool> = {},
  ) {}

  readonly #served = new Set<unknown>();

  /** Answers the call of a tool that the run waits for, if it does. */
  async #serveTool(): Promise<boolean> {
    const waiting = this.info.waiting_for;
    if (waiting?.type !== "tool" || !Object.hasOwn(this.tools, waiting.name) || this.#served.has(waiting.id))
      return false;
    this.#served.add(waiting.id);
    const { run, parameters } = this.tools[waiting.name];
    const answer = await (async () => run(typed<never>(waiting.input, parameters)))().then(
      (result) => ({ result }),
      (error) => ({ error: String(error) }),
    );
    // The run may have been cancelled meanwhile.
    await this.resume({ waiting_id: waiting.id, ...answer }).catch((error) => {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
    });
    return true;
  }

  get id(): string {
    return this.info.id;
  }

  get requests(): Requests {
    return new Requests(this.transport, `/runs/${this.id}`);
  }

  async #update(method: string, path: string, body?: unknown): Promise<Schemas["Run"]> {
    return (this.info = await this.transport.call(method, `/runs/${this.id}${path}`, body));
  }

  /** Every event once and in order, through lost connections, to `run.finished`. */
  async *events(after = 0): AsyncGenerator<RunEvent> {
    for await (const event of this.transport.events(`/runs/${this.id}/events`, after)) {
      if (event.name === "run.waiting") {
        this.info = event.data;
        await this.#serveTool();
      }
      yield event;
    }
  }

  steps(): AsyncGenerator<Schemas["Step"]> {
    return this.transport.items(`/runs/${this.id}/steps`);
  }

  /** Resolves once the run has ended or needs a person. */
  async wait(): Promise<Schemas["Run"]> {
    do await this.#update("GET", "?wait=50");
    while (["queued", "running"].includes(this.info.status) || (await this.#serveTool()));
    return this.info;
  }

  /** Waits for the end, also while a person is needed. Throws `RunFailed` unless the run succeeded. */
  async result(): Promise<Result<T>> {
    if ((await this.wait()).status === "waiting") {
      for await (const event of this.events()) if (event.name === "run.finished") await this.wait();
    }
    const run = this.info;
    if (run.error) throw new RunFailed(run.error, run);
    return { output: typed(run.output, this.format), answer: run.answer, verified: run.verified, run };
  }

  cancel(): Promise<Schemas["Run"]> {
    return this.#update("POST", "/cancel");
  }

  pause(): Promise<Schemas["Run"]> {
    return this.#update("POST", "/pause");
  }

  /** Answers the question that was last seen here, unless `waiting_id` names another. */
  resume(answer: Schemas["Resumption"] = {}): Promise<Schemas["Run"]> {
    return this.#update("POST", "/resume", { waiting_id: this.info.waiting_for?.id, ...answer });
  }
}

export class Agent {
  constructor(
    private transport: Transport,
    private sessionId?: string,
  ) {}

  async start<T = unknown>(task: string, options: RunOptions<T> = {}): Promise<Run<T>> {
    const declared = Object.entries(options.tools ?? {}).map(([name, { description, parameters }]) => ({
      name,
      description,
      parameters: schemaOf(parameters),
    }));
    const schemas = { response_format: schemaOf(options.response_format), tools: options.tools && declared };
    const info = await this.transport.call<Schemas["Run"]>("POST", "/runs", {
      task,
      session_id: this.sessionId,
      ...options,
      ...schemas,
    });
    return new Run(this.transport, info, options.response_format, options.tools);
  }

  async run<T = unknown>(task: string, options: RunOptions<T> = {}): Promise<Result<T>> {
    return (await this.start(task, options)).result();
  }
}
