// Requests that are safe to repeat: every POST carries an Idempotency-Key.

import { EventSourceParserStream } from "eventsource-parser/stream";
import { ApiError, type Schemas } from "./errors.js";

export interface ClientOptions {
  /** By default ERRAND_URL, or this machine. */
  url?: string;
  /** By default ERRAND_API_KEY. */
  apiKey?: string;
  retries?: number;
}

export type RunEvent = { id: number } & (
  | { name: "run.queued" | "run.started" | "run.waiting" | "run.resumed" | "run.finished"; data: Schemas["Run"] }
  | { name: "step.completed"; data: Schemas["Step"] }
  | { name: "plan.updated"; data: { plan: string[] } }
  | { name: "model.waiting"; data: { model: string; reason: string; seconds: number } }
  | { name: "model.downgraded"; data: { model: string; reason: string; without: string[] } }
  | { name: "model.fallback"; data: { model: string; reason: string; fallback_model: string } }
);

export function withQuery(path: string, query: object): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export function formOf(file: File): FormData {
  const form = new FormData();
  form.set("file", file);
  return form;
}

export class Transport {
  readonly #base: string;
  readonly #key: string;
  readonly #retries: number;

  constructor({ url, apiKey, retries = 8 }: ClientOptions) {
    const environment = globalThis.process?.env ?? {};
    this.#key = (apiKey ?? environment.ERRAND_API_KEY ?? "").trim();
    if (!this.#key) throw new Error("pass apiKey, or set ERRAND_API_KEY");
    this.#base = `${(url || environment.ERRAND_URL || "http://127.0.0.1:8420").replace(/\/+$/, "")}/v1`;
    this.#retries = retries;
  }

  /** Throws `error` unless it is worth another try. */
  async #backOff(error: unknown, failures: number, retryAfter = 0): Promise<void> {
    const passing =
      !(error instanceof ApiError) || [429, 502, 503, 504].includes(error.status) || error.code === "request_in_flight";
    if (!passing || failures > this.#retries) throw error;
    await new Promise((resolve) =>
      setTimeout(resolve, retryAfter * 1000 || Math.min(100 * 2 ** failures, 8000) * (0.5 + Math.random() / 2)),
    );
  }

  /** `read` is inside the retry, since a connection can also break in the middle of an answer. */
  async send<T>(method: string, path: string, body: unknown, read: (response: Response) => Promise<T>): Promise<T> {
    const headers = {
      authorization: `Bearer ${this.#key}`,
      ...(method === "POST" && { "idempotency-key": crypto.randomUUID() }),
    };
    const request = {
      method,
      headers,
      body: body instanceof FormData || typeof body === "string" ? body : JSON.stringify(body),
    };
    for (let failures = 1; ; failures++) {
      let retryAfter = 0;
      try {
        const response = await fetch(this.#base + path, request);
        if (response.ok) return await read(response);
        retryAfter = Number(response.headers.get("retry-after"));
        const problem: Partial<Schemas["Problem"]> = await response.json().catch(() => ({}));
        throw new ApiError(
          response.status,
          problem.code ?? "http_error",
          problem.detail ?? `the server answered ${response.status}`,
        );
      } catch (error) {
        await this.#backOff(error, failures, retryAfter);
      }
    }
  }

  call<T>(method: string, path: string, body?: unknown): Promise<T> {
    return this.send(method, path, body, async (response) => (response.status === 204 ? undefined : response.json()));
  }

  bytes(path: string): Promise<Uint8Array> {
    return this.send("GET", path, undefined, async (response) => new Uint8Array(await response.arrayBuffer()));
  }

  async *items<T>(path: string, filters: object = {}): AsyncGenerator<T> {
    for (let cursor: string | null = ""; cursor !== null;) {
      const page: { items: T[]; next_cursor: string | null } = await this.call(
        "GET",
        withQuery(path, { ...filters, cursor }),
      );
      yield* page.items;
      cursor = page.next_cursor;
    }
  }

  async *events<Event = RunEvent>(path: string, after: number): AsyncGenerator<Event> {
    for (let failures = 1; ; failures++) {
      const { status, body } = await this.send(
        "GET",
        `${path}?after=${after}`,
        undefined,
        async (response) => response,
      );
      if (status === 204 || !body) return;
      const reader = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
      try {
        for (let message; (message = (await reader.read().catch(() => undefined))?.value); failures = 0) {
          after = Number(message.id);
          yield { id: after, name: message.event, data: JSON.parse(message.data) } as Event;
          if (message.event?.endsWith(".finished")) return;
        }
      } finally {
        await reader.cancel().catch(() => {});
      }
      await this.#backOff(new Error("the stream ended before its last event"), failures);
    }
  }
}
