// One camera's picture at the playhead, in which a person can be clicked.

import { fill, h, whenChanged } from "../lib/dom.js";
import { badge } from "../lib/states.js";
import { Screen } from "../player/screen.js";
import { clipTime } from "./feed.js";

const NEAR_S = 5; // a track this near the playhead is fetched, in time to be drawn

/** `options` is {skeletons, highlighted}, where the second is a person's id or a lone track's. */
export function cameraTile(name, { clock, feed, moments, options, onPick }) {
  const screen = new Screen(clock);
  const state = h("span.actions");
  const tile = h("figure.camera", screen.element, h("figcaption", h("strong", name), state));

  function highlight(track) {
    options.highlighted = track && (track.person_id ?? track.id);
    screen.element.classList.toggle("pointing", Boolean(track));
    clock.repaint();
  }
  screen.element.addEventListener("pointermove", (event) => highlight(screen.trackAt(event)));
  screen.element.addEventListener("pointerleave", () => highlight(null));
  screen.element.addEventListener("click", (event) => {
    const track = screen.trackAt(event);
    if (track) onPick(track);
  });

  function goToFootage() {
    const away = ({ start }) => Math.abs(start - clock.time);
    clock.seek(feed.footage.get(name).toSorted((a, b) => away(a) - away(b))[0].start);
  }

  const showState = whenChanged((status, percent, error) => {
    const states = {
      queued: () => badge(status, "Waiting to be analysed"),
      processing: () => badge(status, `Analysing, ${percent}%`),
      failed: () => badge(status, `Analysis failed: ${error}`),
      absent: () => h("button.quiet", { onclick: goToFootage }, "Go to its footage"),
    };
    fill(state, states[status]?.());
  });

  clock.watch((time) => {
    const clip = feed.clipAt(name, time);
    if (!clip) {
      showState(feed.covers(time) && "absent");
      return screen.blank(feed.covers(time) ? "No footage at this time" : "Loading…");
    }
    showState(clip.status, Math.round(100 * clip.progress), clip.error);
    const shownS = screen.follow(clip, clipTime(clip, time));
    const figures = feed.tracks
      .filter((track) => shownS !== null && track.clip_id === clip.id && track.start < time + NEAR_S)
      .map((track) => ({
        track,
        moment: moments.at(track, shownS),
        label: track.person_number?.toString(),
        emphasised: options.highlighted === (track.person_id ?? track.id),
      }))
      .filter(({ moment }) => moment);
    screen.draw(clip, figures, options);
  });
  return tile;
}
