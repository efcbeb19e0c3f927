// A video element that keeps to a clock.

import { request, sleep, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clamp } from "../lib/format.js";

const SEEK_BEYOND_S = 0.4; // a smaller lag is made up by playing faster, which does not stutter
const IN_STEP_S = 0.02;
const INTO_FRAME_S = 0.001; // a browser rounds, and would show the frame before
// A browser opens six connections to a host, so no video may keep one, either waiting or reading slowly.
const ATTEMPT_S = 2;
const PART_BYTES = 2 ** 20;

export class Playback {
  video = h("video", { playsinline: true, preload: "auto", disablepictureinpicture: true });
  /** Why the video cannot be shown, if it cannot. */
  error = null;
  #clipId = null;
  #loading = new AbortController();
  #clock;

  constructor(clock) {
    this.#clock = clock;
    this.video.muted = true;
    for (const type of ["loadeddata", "seeked", "canplay"]) this.video.addEventListener(type, clock.repaint);
    this.video.addEventListener("error", () => {
      const broken = this.video.error.code === MediaError.MEDIA_ERR_NETWORK;
      if (broken) this.#open(this.#clipId);
      else this.#fail("The video could not be played.");
    });
    clock.waitFor(
      () => this.#opened && !this.video.ended && this.video.readyState < this.video.HAVE_FUTURE_DATA,
    );
    clock.signal.addEventListener("abort", () => this.#open(null));
  }

  get #opened() {
    return this.#clipId !== null && !this.error && this.video.readyState >= this.video.HAVE_METADATA;
  }

  /** The time of the picture that is shown, or null if there is none. */
  get shownS() {
    return this.#opened ? this.video.currentTime : null;
  }

  /** Keep to a time of a clip, or show nothing if `clipId` is null. */
  follow(clipId, timeS) {
    if (clipId !== this.#clipId) this.#open(clipId);
    const { video } = this;
    if (!this.#opened || video.seeking) return;
    const wantedS = clamp(timeS, 0, video.duration - 2 * IN_STEP_S);
    const lagS = wantedS - video.currentTime;
    const { playing, running, rate } = this.#clock;
    const allowedS = playing ? SEEK_BEYOND_S * Math.max(rate, 1) : IN_STEP_S;
    if (Math.abs(lagS) > allowedS) video.currentTime = wantedS + INTO_FRAME_S;
    if (!running || wantedS !== timeS) return video.pause();
    const catchUp = Math.abs(lagS) > IN_STEP_S ? clamp(Math.round(30 * lagS) / 10, -0.5, 0.5) : 0;
    video.playbackRate = rate * (1 + catchUp);
    // A refusal leaves it paused, and it then follows by seeking.
    if (video.paused && !video.ended) video.play().catch(() => {});
  }

  async #open(clipId) {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    this.#clipId = clipId;
    this.error = null;
    this.video.removeAttribute("src");
    this.video.load();
    if (clipId === null) return;
    const address = url`/clips/${clipId}/video?part_bytes=${PART_BYTES}`;
    try {
      await awaitPreview(address, signal);
      if (!signal.aborted) this.video.src = address;
    } catch (error) {
      if (!signal.aborted) this.#fail(error.message);
    }
  }

  #fail(reason) {
    this.error = reason;
    this.#clock.repaint();
  }
}

/** Wait for a preview, which can take minutes to make. A video element would not tell why it was refused. */
async function awaitPreview(address, signal) {
  for (;;) {
    const attempt = AbortSignal.any([signal, AbortSignal.timeout(1000 * ATTEMPT_S)]);
    try {
      return await request(address, { headers: { Range: "bytes=0-0" }, signal: attempt });
    } catch (error) {
      if (error.name !== "TimeoutError" && !error.passing) throw error;
    }
    await sleep(ATTEMPT_S, signal);
  }
}
