// Notte's evaluate_js takes an expression, a function, or statements with a bare return.

/** @exported @param {string} code */
async function evaluateLoosely(code) {
  const AsyncFunction = /** @type {FunctionConstructor} */ (evaluateLoosely.constructor);
  let run;
  try {
    run = AsyncFunction(`return (${code.trim().replace(/;+$/, "")}\n)`);
  } catch {
    run = /\b(return|await)\b/.test(code) ? AsyncFunction(code) : () => (0, eval)(code);
  }
  const value = await run();
  return typeof value === "function" ? value() : value;
}
