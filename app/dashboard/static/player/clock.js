// The one time that every picture of a view follows.

import { clamp } from "../lib/format.js";

const LONGEST_STEP_S = 0.5; // a hidden tab gets no frames, and should not leap when it is shown again

export class Clock {
  playing = false;
  /** Playing, and not held up by a video. */
  running = false;
  rate = 1;
  start = 0;
  end = 0;
  time = 0;
  #painters = [];
  #waitingFor = [];
  #scheduled = false;
  #tickedAt = null;

  /** It stops for good when `signal` aborts. */
  constructor(signal, { loop = false } = {}) {
    Object.assign(this, { signal, loop });
  }

  /** Call `paint` with the time whenever it, or anything that is shown, has changed. */
  watch(paint) {
    this.#painters.push(paint);
    this.repaint();
  }

  /** Stand still while `isBuffering()`, so that no video is left behind. */
  waitFor(isBuffering) {
    this.#waitingFor.push(isBuffering);
  }

  repaintOnResize(element) {
    const observer = new ResizeObserver(this.repaint);
    observer.observe(element);
    this.signal.addEventListener("abort", () => observer.disconnect());
  }

  setRange(start, end) {
    Object.assign(this, { start, end });
    this.seek(this.time);
  }

  seek(time) {
    this.time = clamp(time, this.start, this.end);
    this.repaint();
  }

  setPlaying(playing) {
    if (playing && this.time >= this.end) this.time = this.start;
    this.playing = playing;
    this.#tickedAt = null;
    this.repaint();
  }

  repaint = () => {
    if (!this.#scheduled) requestAnimationFrame(this.#tick);
    this.#scheduled = true;
  };

  #tick = (now) => {
    this.#scheduled = false;
    if (this.signal.aborted) return;
    this.running = this.playing && !this.#waitingFor.some((waits) => waits());
    if (this.playing) {
      const passedS = Math.min((now - (this.#tickedAt ?? now)) / 1000, LONGEST_STEP_S);
      this.#tickedAt = now;
      if (this.time >= this.end && this.loop) this.seek(this.start);
      else if (this.time >= this.end) this.playing = this.running = false;
      else this.seek(this.time + (this.running ? passedS * this.rate : 0));
    }
    for (const paint of this.#painters) paint(this.time);
  };
}
