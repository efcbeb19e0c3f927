// Reading an identification, for the page and for the compact view.

import { api, url } from "../lib/api.js";
import { words } from "../lib/format.js";

const strength = (probe) => probe.matches[0]?.probability ?? -1;

/** Of the people in the probe, the one who was found with most certainty. */
export const bestProbe = (answer) => answer.probes.toSorted((a, b) => strength(b) - strength(a))[0];

/** Why there is no candidate. */
export const nothingFound = (answer, probe) =>
  probe?.reason ?? (answer.notes.join(" ") || "There is no candidate to show.");

/** A sentence for each camera that was not searched in full. */
export const gaps = (answer) =>
  Object.entries(answer.coverage)
    .filter(([, state]) => state !== "searched")
    .map(([camera, state]) => `Camera ${camera}: ${words.coverage[state].toLowerCase()}.`);

/** The verdicts on a probe, by the other track's id. */
export async function reviewsOf({ scene }, { track_id }, options) {
  const { items } = await api(url`/scenes/${scene}/reviews?track_id=${track_id}&limit=1000`, options);
  return new Map(
    items.map((each) => [each.track_id === track_id ? each.other_track_id : each.track_id, each]),
  );
}
