// Tracks and fused poses, fetched a few seconds at a time as the playhead nears them.

import { finished, nullIfGone, sleep, url } from "../lib/api.js";

const CHUNK_S = 10;
const MARGIN_S = 0.5; // so that the moments on both sides of any time are in one chunk
const LOOK_AHEAD_S = 4;
const LONGEST_GAP_S = 0.35; // between moments; any longer and the person was out of view
export const SLACK_S = LONGEST_GAP_S / 2; // for which a moment holds, at the edge of a gap
const MOST_CHUNKS = 500;
const MOST_REQUESTS = 3; // a browser opens six connections to a host, and the videos need theirs
const RETRY_S = 3;

export const trackMoments = (clock) =>
  new Moments(clock, (id) => url`/tracks/${id}`, ["boxes", "keypoints", "pose", "confidence"]);

export const fusedMoments = (clock) =>
  new Moments(clock, (id) => url`/people/${id}/pose`, ["pose", "confidence", "views"]);

class Moments {
  #chunks = new Map(); // by address; null while it loads, or if its subject is gone
  #requests = 0;

  constructor(clock, addressOf, arrays) {
    Object.assign(this, { clock, addressOf, arrays });
  }

  /** The arrays of {id, start_s, end_s} at one of its times, or null if out of view or still on its way. */
  at(subject, timeS) {
    const chunk = this.#chunk(subject, timeS);
    if (this.clock.playing) this.#chunk(subject, timeS + LOOK_AHEAD_S);
    return chunk && interpolate(chunk, this.arrays, timeS);
  }

  #chunk({ id, start_s, end_s }, timeS) {
    if (timeS < start_s - MARGIN_S || timeS > end_s + MARGIN_S) return null;
    const startS = CHUNK_S * Math.floor(Math.max(timeS, 0) / CHUNK_S);
    const address = `${this.addressOf(id)}?from_s=${startS - MARGIN_S}&to_s=${startS + CHUNK_S + MARGIN_S}`;
    // Nothing is queued: each reply repaints, which asks again for whatever is wanted by then.
    if (!this.#chunks.has(address) && this.#requests < MOST_REQUESTS) this.#load(address);
    return this.#chunks.get(address) ?? null;
  }

  async #load(address) {
    this.#chunks.set(address, null);
    this.#requests++;
    try {
      this.#chunks.set(address, await finished(address, { signal: this.clock.signal }).catch(nullIfGone));
    } catch {
      await sleep(RETRY_S);
      this.#chunks.delete(address);
    }
    this.#requests--;
    if (this.#chunks.size > MOST_CHUNKS) this.#chunks.delete(this.#chunks.keys().next().value);
    this.clock.repaint();
  }
}

function interpolate(chunk, arrays, time) {
  const times = chunk.times_s;
  if (!times.length) return null;
  let before = Math.max(
    times.findLastIndex((each) => each <= time),
    0,
  );
  let after = time < times[0] ? 0 : Math.min(before + 1, times.length - 1);
  if (before === after || times[after] - times[before] > LONGEST_GAP_S) {
    before = after = time - times[before] < times[after] - time ? before : after;
    if (Math.abs(times[before] - time) > SLACK_S) return null;
  }
  const share = before === after ? 0 : (time - times[before]) / (times[after] - times[before]);
  const entries = arrays.map((name) => [name, mix(chunk[name][before], chunk[name][after], share)]);
  return { ...Object.fromEntries(entries), joint_names: chunk.joint_names };
}

function mix(a, b, share) {
  return Array.isArray(a) ? a.map((each, index) => mix(each, b[index], share)) : a + (b - a) * share;
}
