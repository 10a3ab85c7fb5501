import type { Schemas } from "./errors.js";
import type { Transport } from "./transport.js";

export interface RequestFilters {
  url_contains?: string;
  write?: boolean;
  has_body?: boolean;
}

/** The request log of a session or a run. */
export class Requests {
  constructor(
    private transport: Transport,
    private ownerPath: string,
  ) {}

  /** In order. */
  list(filters: RequestFilters = {}): AsyncGenerator<Schemas["LoggedRequest"]> {
    return this.transport.items(`${this.ownerPath}/requests`, filters);
  }

  /** The JSON that a request loaded. */
  body(number: number): Promise<unknown> {
    return this.transport.call("GET", `${this.ownerPath}/requests/${number}/body`);
  }

  har(): Promise<Uint8Array> {
    return this.transport.bytes(`${this.ownerPath}/har`);
  }
}
