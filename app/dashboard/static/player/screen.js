// A part of a clip's picture, with people drawn over it.

import { blankContext, fill, h, whenChanged } from "../lib/dom.js";
import { clamp } from "../lib/format.js";
import { colourOf } from "../lib/people.js";
import { Playback } from "./playback.js";
import { drawBox, drawSkeleton } from "./skeleton.js";

const LEAST_TARGET_PX = 24; // a distant person must still be easy to tap

export class Screen {
  #canvas = h("canvas");
  #notice = h(".notice");
  #playback;
  #drawn = [];

  constructor(clock) {
    this.#playback = new Playback(clock);
    this.element = h(".screen", this.#playback.video, this.#canvas, this.#notice);
    clock.repaintOnResize(this.element);
  }

  #say = whenChanged((text, waiting) =>
    fill(this.#notice, waiting && h("span.spinner"), text && h("p", text)),
  );

  /** Show a sentence in place of a picture. */
  blank(text) {
    this.#playback.follow(null);
    this.#drawn = [];
    blankContext(this.#canvas);
    this.#say(text, false);
  }

  /** Move to a time of a clip. Gives the time that is really on show, to draw by, or null while none is. */
  follow(clip, timeS) {
    this.#playback.follow(clip.id, timeS);
    const { shownS, error } = this.#playback;
    this.#say(error ?? (shownS === null && "Preparing the video…"), shownS === null && !error);
    return shownS;
  }

  /**
   * Fit `region` of the clip's frame to the screen, and draw `figures`: {track, moment, label, emphasised}.
   * Regions and boxes are [left, top, width, height].
   */
  draw(clip, figures, { region = [0, 0, clip.width, clip.height], skeletons = true }) {
    const { clientWidth, clientHeight } = this.#canvas;
    const scale = Math.min(clientWidth / region[2], clientHeight / region[3]);
    const [left, top] = [clientWidth, clientHeight].map((side, axis) => {
      const spare = side - scale * [clip.width, clip.height][axis];
      const centred = side / 2 - scale * (region[axis] + region[axis + 2] / 2);
      return spare > 0 ? spare / 2 : clamp(centred, spare, 0);
    });
    Object.assign(this.#playback.video.style, {
      width: `${clip.width}px`,
      height: `${clip.height}px`,
      transform: `translate(${left}px, ${top}px) scale(${scale})`,
    });

    const place = ([x, y]) => [left + scale * x, top + scale * y];
    const context = blankContext(this.#canvas);
    this.#drawn = figures.map(({ track, moment, label, emphasised }) => {
      const box = [...place(moment.boxes), scale * moment.boxes[2], scale * moment.boxes[3]];
      const colour = colourOf(track.person_number);
      if (skeletons)
        drawSkeleton(context, moment.keypoints.map(place), moment, colour, clamp(box[3] / 80, 1.2, 3));
      drawBox(context, box, colour, label, emphasised);
      return { track, box };
    });
  }

  /** The track under a pointer: of several, the one whose centre is nearest. */
  trackAt({ offsetX, offsetY }) {
    const fromCentre = (at, start, length) =>
      Math.abs(at - start - length / 2) / Math.max(length, LEAST_TARGET_PX);
    const hits = this.#drawn
      .map(({ track, box: [left, top, width, height] }) => ({
        track,
        away: Math.max(fromCentre(offsetX, left, width), fromCentre(offsetY, top, height)),
      }))
      .filter(({ away }) => away <= 0.5);
    return hits.sort((a, b) => a.away - b.away)[0]?.track ?? null;
  }
}
