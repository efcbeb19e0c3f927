// What is known of a scene: all of its cameras, but only the clips and tracks near the playhead.

import { api, isPending, url } from "../lib/api.js";
import { seconds, stamp } from "../lib/format.js";
import { complain, keepFresh } from "../lib/states.js";

export const PAGE_S = 60; // what the timeline shows at once
const MARGIN_S = 15; // loaded on both sides, so that turning the page never blanks a picture
const [BUSY_PAUSE_S, IDLE_PAUSE_S] = [1.5, 5];

const timed = (item) => ({ ...item, start: seconds(item.starts_at), end: seconds(item.ends_at) });

/** The time in a clip for a scene time, and the reverse. A drifting clock stretches one against the other. */
export const clipTime = (clip, time) => ((time - clip.start) * clip.duration_s) / (clip.end - clip.start);
const sceneTime = (clip, timeS) => clip.start + (timeS * (clip.end - clip.start)) / clip.duration_s;

/** Fires "change" after each load. Stretches, clips and tracks get `start` and `end` in scene time. */
export class Feed extends EventTarget {
  scene = null;
  /** Each camera's stretches of footage. */
  footage = new Map();
  clips = [];
  tracks = [];
  /** The span that the timeline shows, and that `clips` and `tracks` cover. */
  page = { start: 0, end: 0 };
  #loaded = null;
  #nextAt = null;
  #turning = false;
  #lastLoad = Promise.resolve();
  #clock;

  constructor(name, clock) {
    super();
    this.name = name;
    this.#clock = clock;
  }

  /** Load the scene at a time, or where its cameras first overlap, and keep it up to date. */
  async open(time) {
    await this.#loadScene();
    const stretches = [...this.footage.values()];
    const lastToStart = Math.max(...stretches.map((each) => each[0].start));
    const overlap = stretches.every((each) => each.at(-1).end > lastToStart);
    this.#clock.seek(time || (overlap ? lastToStart : 0));
    await this.#loadWindow();
    const busy = () => isPending(this.scene) || this.tracks.some((track) => !track.person_id);
    keepFresh(this.refresh, () => (busy() ? BUSY_PAUSE_S : IDLE_PAUSE_S), this.#clock.signal);
    this.#clock.watch(this.#keepUp);
  }

  refresh = () => this.#inTurn(() => this.#loadScene().then(() => this.#loadWindow()));

  covers(time) {
    return this.#loaded.start <= time && time <= this.#loaded.end;
  }

  /** Where two of a camera's clips overlap, the later one. */
  clipAt(camera, time) {
    return this.clips.findLast((clip) => clip.camera === camera && clip.start <= time && time <= clip.end);
  }

  /** One load at a time, so that an old reply never replaces a newer one. */
  #inTurn(load) {
    return (this.#lastLoad = this.#lastLoad.then(load, load));
  }

  #get(path) {
    return api(url`/scenes/${this.name}` + path, { signal: this.#clock.signal });
  }

  async #loadScene() {
    const [scene, { cameras }] = await Promise.all([this.#get(""), this.#get("/footage")]);
    this.scene = scene;
    const names = scene.cameras.map(({ name }) => name).filter((name) => Object.hasOwn(cameras, name));
    this.footage = new Map(names.map((name) => [name, cameras[name].map(timed)]));
    const all = [...this.footage.values()];
    if (!all.length) return;
    this.#clock.setRange(
      Math.min(...all.map((each) => each[0].start)),
      Math.max(...all.map((each) => each.at(-1).end)),
    );
  }

  #pageOfPlayhead() {
    const { start, end, time } = this.#clock;
    const first = Math.max(
      Math.min(start + PAGE_S * Math.floor((time - start) / PAGE_S), end - PAGE_S),
      start,
    );
    return { start: first, end: Math.min(first + PAGE_S, end) };
  }

  async #loadWindow() {
    const page = this.#pageOfPlayhead();
    const loaded = { start: page.start - MARGIN_S, end: page.start + PAGE_S + MARGIN_S };
    const reply = await this.#get(url`/window?from=${stamp(loaded.start)}&length_s=${PAGE_S + 2 * MARGIN_S}`);
    this.clips = reply.clips.map(timed);
    const clips = new Map(this.clips.map((clip) => [clip.id, clip]));
    this.tracks = reply.tracks.map((track) => {
      const clip = clips.get(track.clip_id);
      const [start, end] = [track.start_s, track.end_s].map((timeS) => sceneTime(clip, timeS));
      return { ...track, camera: clip.camera, start, end };
    });
    this.page = page;
    this.#loaded = loaded;
    this.#nextAt = reply.next_at && seconds(reply.next_at);
    this.dispatchEvent(new Event("change"));
    this.#clock.repaint();
  }

  /** Turn the page when the playhead leaves it, and play on past times that no camera filmed. */
  #keepUp = (time) => {
    if (!this.#turning && this.#pageOfPlayhead().start !== this.page.start) {
      this.#turning = true;
      // After a failure the page stays as it is, until the next refresh succeeds.
      this.addEventListener("change", () => (this.#turning = false), { once: true });
      this.#inTurn(() => this.#loadWindow()).catch(complain);
    }
    if (this.#clock.playing && this.covers(time)) {
      const next = this.clips.find((clip) => clip.end >= time)?.start ?? this.#nextAt;
      if (next > time) this.#clock.seek(next);
    }
  };
}
