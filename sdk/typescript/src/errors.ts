import type { components } from "./schema.js";

export type Schemas = components["schemas"];

/** `code` is the service's stable one. */
export class ErrandError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
    this.name = new.target.name;
  }
}

/** The service refused a request. */
export class ApiError extends ErrandError {
  constructor(
    readonly status: number,
    code: string,
    message: string,
  ) {
    super(code, message);
  }
}

/** An action did not happen. `result` has the page as it now is. */
export class ActionFailed extends ErrandError {
  constructor(
    failure: Schemas["Failure"],
    readonly result: Schemas["ActionResult"],
  ) {
    super(failure.code, failure.message);
  }
}

/** A run failed or was cancelled. */
export class RunFailed extends ErrandError {
  constructor(
    failure: Schemas["Failure"],
    readonly run: Schemas["Run"],
  ) {
    super(failure.code, failure.message);
  }
}
