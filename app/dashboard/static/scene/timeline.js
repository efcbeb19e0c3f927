// Each camera's footage and people on one axis of scene time.

import { fill, h, whenChanged } from "../lib/dom.js";
import { clamp, timeOfDay } from "../lib/format.js";
import { colourOf, nameOf } from "../lib/people.js";
import { PAGE_S } from "./feed.js";

const TICK_STEPS_S = [1, 2, 5, 10, 15];
const MOST_TICKS = 6;
const LEAST_ROWS = 4;

const percent = (time, { start, end }) => clamp((100 * (time - start)) / (end - start || 1), 0, 100);
const within = (span) => (item) => item.end > span.start && item.start < span.end;

function bar(kind, item, span, { style, title } = {}) {
  const [left, right] = [item.start, item.end].map((time) => percent(time, span));
  return h(`span.${kind}`, { title, style: { left: `${left}%`, width: `${right - left}%`, ...style } });
}

/** Each track on the first row that is free by then. */
function trackBars(tracks, span) {
  const ends = [];
  const placed = tracks
    .toSorted(
      (a, b) =>
        Math.max(a.start, span.start) - Math.max(b.start, span.start) || a.person_number - b.person_number,
    )
    .map((track) => {
      const free = ends.findIndex((end) => end < track.start);
      const row = free < 0 ? ends.length : free;
      ends[row] = track.end;
      return { track, row };
    });
  const pitch = 100 / (Math.max(ends.length, LEAST_ROWS) + 1);
  return placed.map(({ track, row }) => {
    const style = {
      top: `${pitch * (row + 0.65)}%`,
      height: `${0.7 * pitch}%`,
      background: colourOf(track.person_number),
    };
    return bar("track", track, span, { style, title: nameOf(track.person_number) });
  });
}

function ticks(span) {
  const stepS = TICK_STEPS_S.find((step) => (span.end - span.start) / step <= MOST_TICKS);
  const marks = [];
  for (let time = stepS * Math.ceil(span.start / stepS); time < span.end; time += stepS) {
    if (percent(time, span) < 88)
      marks.push(h("span", { style: { left: `${percent(time, span)}%` } }, timeOfDay(time)));
  }
  return h(".ticks", marks);
}

/** It only repeats what the slider and the list of people offer, so it is hidden from screen readers. */
export function timeline(clock, feed) {
  const element = h(".timeline", { "aria-hidden": "true" });
  let playheads = [];

  function lane(label, span, kind, ...bars) {
    const playhead = h("span.playhead");
    playheads.push({ playhead, span });
    // The element as a whole captures the pointer, because a drag may replace its lanes.
    function onpointerdown(event) {
      const { left, width } = event.currentTarget.getBoundingClientRect();
      const seek = ({ clientX }) =>
        clock.seek(span.start + clamp((clientX - left) / width, 0, 0.999) * (span.end - span.start));
      element.setPointerCapture(event.pointerId);
      element.onpointermove = seek;
      element.onlostpointercapture = () => (element.onpointermove = null);
      seek(event);
    }
    return [h("span.label", { title: label }, label), h(`.lane.${kind}`, { onpointerdown }, bars, playhead)];
  }

  const render = whenChanged((page, whole, footage, clips, tracks) => {
    playheads = [];
    const lanes = footage.map(([name]) => {
      const shown = (items) => items.filter((item) => item.camera === name).filter(within(page));
      return lane(
        name,
        page,
        "near",
        shown(clips).map((clip) => bar("footage", clip, page)),
        trackBars(shown(tracks), page),
      );
    });
    const stretches = footage.flatMap(([, each]) => each).map((each) => bar("footage", each, whole));
    const overview = whole.end - whole.start > PAGE_S && lane("Whole scene", whole, "whole", stretches);
    fill(element, h("span"), ticks(page), lanes, overview);
  });
  const update = () =>
    render(feed.page, { start: clock.start, end: clock.end }, [...feed.footage], feed.clips, feed.tracks);
  feed.addEventListener("change", update);
  update();
  clock.watch((time) =>
    playheads.forEach(({ playhead, span }) => (playhead.style.left = `${percent(time, span)}%`)),
  );
  return element;
}
