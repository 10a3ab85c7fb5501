// A person's mouse, fingers and keys, as messages for the remote browser.

import { h } from "./dom.js";

const BUTTONS = ["left", "middle", "right"];

/** @param {MouseEvent | KeyboardEvent} event A Mac's Command is the remote browser's Control. */
const modifiersOf = (event) =>
  [(event.ctrlKey || event.metaKey) && "Control", event.altKey && "Alt", event.shiftKey && "Shift"].filter(Boolean);

/** A clear text area over the picture takes the input, so that pasting and input methods work. @param {HTMLCanvasElement} canvas @param {(input: object) => void} send @param {() => void} leave */
export function inputLayer(canvas, send, leave) {
  const layer = h("textarea", {
    "aria-label": "The remote page. Press Shift and Escape to leave it.",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const point = (/** @type {MouseEvent} */ event) => ({
    x: (event.offsetX * canvas.width) / layer.clientWidth,
    y: (event.offsetY * canvas.height) / layer.clientHeight,
  });
  const press = (/** @type {string} */ type) => (/** @type {MouseEvent} */ event) =>
    send({
      type,
      ...point(event),
      button: BUTTONS[event.button],
      count: Math.min(event.detail || 1, 3),
      modifiers: modifiersOf(event),
      pickers: type === "down" && event.button === 0,
    });
  const sendText = () => {
    if (layer.value) send({ type: "text", text: layer.value });
    layer.value = "";
  };
  let lastMove = 0;
  layer.onmousedown = press("down");
  layer.onmouseup = press("up");
  layer.onmousemove = (event) => {
    if (event.timeStamp - lastMove < 40) return;
    lastMove = event.timeStamp;
    send({ type: "move", ...point(event), button: event.buttons & 1 ? "left" : undefined });
  };
  // A tap arrives as a mouse's click, and a swipe only here.
  let finger = { x: 0, y: 0 };
  layer.onpointerdown = (event) => void (finger = point(event));
  layer.onpointermove = (event) => {
    if (event.pointerType !== "touch") return;
    const from = finger;
    finger = point(event);
    send({ type: "wheel", ...from, right: from.x - finger.x, down: from.y - finger.y });
  };
  layer.oncontextmenu = (event) => event.preventDefault();
  layer.addEventListener(
    "wheel",
    (event) => {
      if (layer !== document.activeElement) return;
      event.preventDefault();
      send({ type: "wheel", ...point(event), right: event.deltaX, down: event.deltaY });
    },
    { passive: false },
  );
  layer.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || sendText();
  layer.addEventListener("compositionend", sendText);
  layer.onkeydown = (event) => {
    const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
    const isText = [...event.key].length === 1 && (!isCommand || event.key.toLowerCase() === "v");
    if (
      isText ||
      event.isComposing ||
      /^(Shift|Control|Alt\w*|Meta|Dead|Process|Unidentified|CapsLock)$/.test(event.key)
    )
      return;
    event.preventDefault();
    if (event.key === "Escape" && event.shiftKey) leave();
    else send({ type: "key", key: [...modifiersOf(event), event.key].join("+") });
  };
  return layer;
}
