// How the engine says no.

/** A reason not to act, with a stable code. */
export class Refusal extends Error {
  /** @param {string} code @param {string} message @param {boolean} [mayPass] Whether waiting could help. */
  constructor(code, message, mayPass = false) {
    super(message);
    this.code = code;
    this.mayPass = mayPass;
  }
}
