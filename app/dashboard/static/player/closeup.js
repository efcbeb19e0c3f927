// Videos whose picture follows one person, and the stage on which they play beside a 3D pose.

import { h } from "../lib/dom.js";
import { Screen } from "./screen.js";
import { option, transport } from "./transport.js";

const ROOM = 1.3; // picture over box
const STEADYING_S = [-0.3, -0.15, 0, 0.15, 0.3]; // the framing is the mean over these times

/**
 * `track` needs its `clip` and `person_number`. `timeOf` gives its clip's time for the clock's, and
 * `options` ({skeletons, wholeFrame}) is read at each paint.
 */
export function closeUp(clock, moments, track, timeOf, options, caption) {
  const screen = new Screen(clock);
  let region;
  clock.watch((time) => {
    const shownS = screen.follow(track.clip, timeOf(time));
    const timeS = shownS ?? timeOf(time);
    const boxes = STEADYING_S.map((offsetS) => moments.at(track, timeS + offsetS)?.boxes).filter(Boolean);
    if (boxes.length) {
      const mean = (index) => boxes.reduce((sum, box) => sum + box[index], 0) / boxes.length;
      const [left, top, width, height] = [0, 1, 2, 3].map(mean);
      region = [
        left - ((ROOM - 1) * width) / 2,
        top - ((ROOM - 1) * height) / 2,
        ROOM * width,
        ROOM * height,
      ];
    }
    const moment = shownS !== null && moments.at(track, shownS);
    screen.draw(track.clip, moment ? [{ track, moment }] : [], {
      region: options.wholeFrame ? undefined : region,
      skeletons: options.skeletons,
    });
  });
  return h("figure", screen.element, h("figcaption", caption));
}

/** Close-ups and a pose viewer in a row, with their controls. They start to play. */
export function stage(clock, options, closeUps, poses, posesCaption) {
  clock.setPlaying(!matchMedia("(prefers-reduced-motion)").matches);
  return [
    h(".stage", closeUps, h("figure", poses, h("figcaption", posesCaption))),
    transport(clock, [
      option(clock, options, "skeletons", "Skeletons"),
      option(clock, options, "wholeFrame", "Whole frame"),
    ]),
  ];
}
