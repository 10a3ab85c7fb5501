// Yielding to the page.

/** Resolves at the next frame, or soon anyway: frames that are out of sight are not drawn. @returns {Promise<void>} */
export const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => resolve());
    setTimeout(resolve, 40);
  });

/** Lets the tasks that the page has queued run. @returns {Promise<void>} */
export const nextTask = () => new Promise((resolve) => setTimeout(resolve));
