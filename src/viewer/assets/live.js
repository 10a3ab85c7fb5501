// A session's browser as it is now, and a person's mouse and keys passed on to it.

import { access, urlOf } from "./api.js";
import { button, h, notify, region } from "./dom.js";

const BUTTONS = ["left", "middle", "right"];

/** @param {MouseEvent | KeyboardEvent} event A Mac's Command is the remote browser's Control. */
const modifiersOf = (event) =>
  [(event.ctrlKey || event.metaKey) && "Control", event.altKey && "Alt", event.shiftKey && "Shift"].filter(Boolean);

/** A clear text area over the picture takes the input, so that pasting and input methods work. @param {HTMLCanvasElement} canvas @param {(input: object) => void} send @param {() => void} leave */
function inputLayer(canvas, send, leave) {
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

/** @param {string} session @param {AbortSignal} signal @param {() => true | string} mayDrive True, or what to do first. */
export function liveView(session, signal, mayDrive) {
  const canvas = h("canvas", { width: 1280, height: 720, role: "img", "aria-label": "The browser, live" });
  const address = h("input", {
    class: "address",
    "aria-label": "Address",
    readonly: access.readOnly,
    placeholder: "Connecting…",
  });
  const [tabs, dialog] = [region(), region()];
  /** @type {WebSocket} */
  let socket;
  /** @param {{type?: string}} input */
  const send = (input) => {
    const allowed = !access.readOnly && mayDrive();
    if (allowed === true && socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(input));
    else if (typeof allowed === "string" && input.type !== "move") notify(allowed);
  };
  const act = (/** @type {object} */ action) => send({ type: "action", ...{ action } });

  /** @param {{tabs: Schemas["Tab"][], dialog: Schemas["Dialog"] | null}} state */
  const showState = (state) => {
    if (document.activeElement !== address) address.value = state.tabs.find((tab) => tab.active)?.url ?? "";
    const tab = (/** @type {Schemas["Tab"]} */ { id, title, url, active }) =>
      Object.assign(
        button(title || url, () => act({ type: "switch_tab", tab: id }), "small"),
        { ariaPressed: String(active) },
      );
    tabs.update(
      state.tabs,
      () =>
        state.tabs.length > 1 &&
        h(
          "div",
          { class: "bar tabs" },
          state.tabs.map(tab),
          !access.readOnly && button("Close tab", () => act({ type: "close_tab" }), "small"),
        ),
    );
    dialog.update(state.dialog, () => {
      const text = state.dialog?.type === "prompt" ? h("input", { "aria-label": "Your reply" }) : undefined;
      const answers = [
        text,
        button("OK", () => act({ type: "dialog", accept: true, text: text?.value }), "small"),
        button("Dismiss", () => act({ type: "dialog", accept: false }), "small"),
      ];
      return (
        state.dialog &&
        h("div", { class: "bar", role: "alert" }, `The page asks: ${state.dialog.message}`, !access.readOnly && answers)
      );
    });
  };
  /** @type {Blob | null} */
  let waiting = null;
  let painting = false;
  /** Only the newest frame is painted. @param {Blob} jpeg */
  const paint = async (jpeg) => {
    for (waiting = jpeg; waiting && !painting; painting = false) {
      const decoding = createImageBitmap(waiting);
      [waiting, painting] = [null, true];
      const frame = await decoding.catch(() => null);
      if (frame)
        Object.assign(canvas, { width: frame.width, height: frame.height }).getContext("2d")?.drawImage(frame, 0, 0);
      frame?.close();
    }
  };
  const connect = () => {
    if (signal.aborted) return;
    socket = new WebSocket(urlOf(`/sessions/${session}/live`).replace("http", "ws"));
    socket.onclose = () => setTimeout(connect, 2000);
    socket.onmessage = ({ data }) => {
      if (data instanceof Blob) return void paint(data);
      const { state, error } = JSON.parse(data);
      if (state) showState(state);
      else notify(error.message);
    };
  };
  connect();
  signal.addEventListener("abort", () => socket.close());

  address.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    act({ type: "goto", url: address.value });
    address.blur();
  };
  const history = [
    ["←", "back"],
    ["→", "forward"],
    ["↻", "reload"],
  ].map(([sign, type]) =>
    Object.assign(
      button(sign, () => act({ type }), "small"),
      { ariaLabel: type, title: type },
    ),
  );
  const screen = h(
    "div",
    { class: "screen" },
    canvas,
    !access.readOnly && inputLayer(canvas, send, () => address.focus()),
  );
  return h(
    "div",
    { class: "card flush" },
    tabs.element,
    h("div", { class: "bar" }, !access.readOnly && history, address),
    dialog.element,
    screen,
  );
}
