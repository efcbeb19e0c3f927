// Who is in view at the playhead: the way to choose a person without a pointer.

import { isPending } from "../lib/api.js";
import { fill, h, whenChanged } from "../lib/dom.js";
import { nameOf, swatch } from "../lib/people.js";
import { SLACK_S } from "../player/moments.js";

export function inViewCard(hint, { clock, feed, options, onPick }) {
  const list = h("ul.rows.scrolling");
  let people = new Map(); // tracks by person; a track that has none yet stands alone

  function row([id, number, cameras]) {
    function highlight(chosen) {
      options.highlighted = chosen;
      clock.repaint();
    }
    const longest = () => people.get(id).toSorted((a, b) => b.end - b.start - (a.end - a.start))[0];
    const listeners = {
      onclick: () => onPick(longest()),
      onpointerenter: () => highlight(id),
      onfocus: () => highlight(id),
      onpointerleave: () => highlight(null),
      onblur: () => highlight(null),
    };
    const content = [swatch(number), h("strong.what", nameOf(number)), h("small", cameras.join(", "))];
    return h("li", h("button.row", { "data-id": id, ...listeners }, content));
  }

  const render = whenChanged((rows, waiting) => {
    const focused = list.querySelector(":focus")?.dataset.id;
    fill(
      list,
      rows.length
        ? rows.map(row)
        : h("li.muted", waiting ? "People appear as clips are analysed." : "Nobody at this moment."),
    );
    [...list.querySelectorAll("button")].find((button) => button.dataset.id === focused)?.focus();
  });

  clock.watch((time) => {
    const here = feed.tracks.filter((track) => track.start - SLACK_S <= time && time <= track.end + SLACK_S);
    people = Map.groupBy(here, (track) => track.person_id ?? track.id);
    const rows = [...people].map(([id, tracks]) => [
      id,
      tracks[0].person_number,
      [...new Set(tracks.map((track) => track.camera))].sort(),
    ]);
    render(
      rows.sort((a, b) => (a[1] ?? Infinity) - (b[1] ?? Infinity)),
      isPending(feed.scene),
    );
  });
  return h("section.card.in-view", h("h2", "In view now"), h("p.muted", hint), list);
}
