// The video of a finished run or session, with a scrubber marked with its steps.

import { get, urlOf } from "./api.js";
import { button, fill, h } from "./dom.js";

const MOST_MARKS = 30;

/** @param {string} path Of the run or session. @param {boolean} hasSteps */
export function replayPlayer(path, hasSteps) {
  const source = urlOf(`${path}/replay.mp4`);
  const video = h("video", { src: source, preload: "auto", muted: true, playsinline: true, "aria-label": "Replay" });
  const position = h("input", { type: "range", min: 0, step: "any", value: 0, "aria-label": "Position" });
  position.oninput = () => (video.currentTime = position.valueAsNumber);
  const play = button("Play", () => (video.paused ? video.play() : video.pause()), "small");
  const scrubber = h("div", { class: "scrubber" }, position);
  const download = h("a", { href: source, download: `${path.split("/").at(-1)}.mp4` }, "Download");
  const player = h(
    "div",
    { class: "card flush" },
    h("div", { class: "screen" }, video),
    h("div", { class: "bar below" }, play, scrubber, download),
  );

  video.onplay = video.onpause = () => fill(play, video.paused ? "Play" : "Pause");
  video.ontimeupdate = () => (position.valueAsNumber = video.currentTime);
  video.onloadedmetadata = async () => {
    position.max = String(video.duration);
    /** @type {Schemas["ReplayMark"][]} */
    const marks = hasSteps ? (await get(`${path}/replay-marks`)).items : [];
    for (const { step, seconds } of marks.filter((_, index) => index % Math.ceil(marks.length / MOST_MARKS) === 0)) {
      const mark = Object.assign(
        button(String(step), () => (video.currentTime = seconds + 0.05)),
        { ariaLabel: `Go to step ${step}` },
      );
      scrubber.appendChild(mark).style.left = `calc(8px + (100% - 16px) * ${seconds / video.duration})`;
    }
  };
  video.onerror = async () => {
    const answer = await fetch(source, { headers: { range: "bytes=0-0" } }).catch(() => null);
    const why = answer?.ok
      ? ["This browser cannot play H.264. ", download]
      : `There is no video: ${(await answer?.json())?.detail ?? "the service does not answer"}.`;
    fill(player, h("p", { class: "empty" }, why, hasSteps && " Each step's picture is under Steps."));
  };
  return player;
}
