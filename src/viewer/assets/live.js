// A session's browser as it is now, with its tabs and its address.

import { access, urlOf } from "./api.js";
import { button, copy, h, notify, region, withoutRefs } from "./dom.js";
import { inputLayer } from "./live_input.js";
import { chooserBar, dialogBar, pickerBox, signInBar } from "./live_prompts.js";

/** @param {string} session @param {AbortSignal} signal @param {() => true | string} mayDrive True, or what to do first. */
export function liveView(session, signal, mayDrive) {
  const canvas = h("canvas", { width: 1280, height: 720, role: "img", "aria-label": "The browser, live" });
  const address = h("input", {
    class: "address",
    "aria-label": "Address",
    readonly: access.readOnly,
    placeholder: "Connecting…",
  });
  const [tabs, dialog, chooser, signIn] = [region(), region(), region(), region()];
  const offline = h("p", { class: "bar", role: "alert", hidden: true }, "The picture is not live. Connecting again…");
  /** @type {WebSocket} */
  let socket;
  /** @param {{type?: string}} input */
  const send = (input) => {
    const allowed = !access.readOnly && mayDrive();
    if (allowed === true && socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(input));
    else if (typeof allowed === "string" && input.type !== "move") notify(allowed);
  };
  const act = (/** @type {object} */ action) => send({ type: "action", ...{ action } });

  /** @param {{tabs: Schemas["Tab"][], dialog: Schemas["Dialog"] | null, chooser: boolean | null, sign_in: string | null}} state */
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
    dialog.update(state.dialog, () => state.dialog && dialogBar(state.dialog, act));
    if (access.readOnly) return;
    chooser.update(state.chooser, () => state.chooser !== null && chooserBar(session, state.chooser, send));
    signIn.update(state.sign_in, () => state.sign_in && signInBar(state.sign_in, send));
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
    socket.onopen = () => (offline.hidden = true);
    socket.onclose = () => {
      offline.hidden = false;
      setTimeout(connect, 2000);
    };
    socket.onmessage = ({ data }) => {
      if (data instanceof Blob) return void paint(data);
      const { state, picker, x, y, copied, error } = JSON.parse(data);
      if (state) showState(state);
      else if (picker) pickerBox(picker, screen, [x / canvas.width, y / canvas.height], send);
      else if (copied) copy(copied).catch(() => notify("This browser did not allow the copy."));
      else if (error) notify(withoutRefs(error.message));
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
    offline,
    [dialog, chooser, signIn].map((part) => part.element),
    screen,
  );
}
