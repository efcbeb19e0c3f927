// Two tracks playing side by side, with their 3D poses.

import { api, nullIfGone, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { colourOf, numberOf, personLink } from "../lib/people.js";
import { empty } from "../lib/states.js";
import { Clock } from "../player/clock.js";
import { closeUp, stage } from "../player/closeup.js";
import { trackMoments } from "../player/moments.js";
import { poseViewer } from "../player/pose.js";

const LEAST_OVERLAP_S = 0.3;

/** A track with its clip and its person's number, or null if a new analysis or an erasure took it. */
export async function loadTrack(trackId, signal) {
  const track = await api(url`/tracks/${trackId}?to_s=-1`, { signal }).catch(nullIfGone);
  if (!track) return null;
  const [clip, number] = await Promise.all([
    api(url`/clips/${track.clip_id}`, { signal }),
    numberOf(track.person_id, signal),
  ]);
  return { ...track, clip, person_number: number };
}

export const tracksGone = () =>
  empty("These tracks are gone", "A clip has been analysed again or erased since. Ask again to see them.");

/** `shiftS` is what to add to a time in the first track's clip for the same instant in the second's. */
export function comparison(pair, shiftS, roles, signal) {
  const [one, other] = pair;
  const shared = [Math.max(one.start_s, other.start_s - shiftS), Math.min(one.end_s, other.end_s - shiftS)];
  const together = shared[1] - shared[0] >= LEAST_OVERLAP_S;
  const starts = together ? [shared[0], shared[0] + shiftS] : pair.map((track) => track.start_s);
  const lengthS = together
    ? shared[1] - shared[0]
    : Math.max(...pair.map((each) => each.end_s - each.start_s));
  const timeOf = (side) => (time) => Math.min(starts[side] + time, pair[side].end_s);

  const clock = new Clock(signal, { loop: true });
  clock.setRange(0, lengthS);
  const moments = trackMoments(clock);
  const options = { skeletons: true, wholeFrame: false };
  const views = pair.map((track, side) =>
    closeUp(clock, moments, track, timeOf(side), options, [
      h("strong", roles[side]),
      h("span", track.camera === null ? track.clip.filename : `Camera ${track.camera}`),
      track.person_id && personLink(track.person_id, track.person_number),
    ]),
  );
  const poses = poseViewer(clock, (time) =>
    pair.map((track, side) => ({
      moment: moments.at(track, timeOf(side)(time)),
      colour: colourOf(track.person_number),
    })),
  );
  return [
    stage(clock, options, views, poses, [h("strong", "3D poses"), h("span", "Drag to turn")]),
    !together && h("p.remark", "These two were filmed at different times, so they do not move in step."),
  ];
}
