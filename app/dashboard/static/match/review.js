// The review queue: uncertain matches to settle, and the verdicts so far.

import { api, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { chance, seconds, timeOfDay } from "../lib/format.js";
import { heading } from "../lib/layout.js";
import { go } from "../lib/route.js";
import { may } from "../lib/session.js";
import { action, empty, paged } from "../lib/states.js";
import { choices } from "./choices.js";
import { comparison, loadTrack, tracksGone } from "./comparison.js";
import { headline } from "./evidence.js";
import { byWhom, verdictBadge, verdictBar, withdraw } from "./verdict.js";

export async function reviewView({ route, key, signal }) {
  const [queue, verdicts] = await Promise.all([
    api(url`/scenes/${route.scene}/review-queue?limit=50`, { signal }),
    api(url`/scenes/${route.scene}/reviews?order=newest&limit=10`, { signal }),
  ]);

  function label({ probability, tracks: [one, other] }) {
    const first = one.camera === null ? "A probe and camera" : `Cameras ${one.camera} and`;
    const cameras = h("strong", `${first} ${other.camera}`);
    return [
      h("span.what", cameras, h("small", timeOfDay(seconds(one.starts_at)))),
      h("span.figure", chance(probability)),
    ];
  }

  async function build({ probability, tracks }, shown) {
    const trackIds = tracks.map((track) => track.track_id);
    const pair = await Promise.all(trackIds.map((id) => loadTrack(id, shown)));
    if (!pair.every(Boolean)) return tracksGone();
    const [first, second] = tracks.map((track) => seconds(track.starts_at) - track.start_s);
    const joined = tracks[0].person_id && tracks[0].person_id === tracks[1].person_id;
    const meanwhile =
      tracks[0].camera === null
        ? "The first is from a probe video, so your verdict changes none of the scene's people."
        : `Until you say, they count as ${joined ? "one person" : "two people"}.`;
    return [
      headline(probability, meanwhile),
      comparison(pair, first - second, ["First", "Second"], shown),
      // A verdict may settle other doubts or raise new ones, so the queue is read again.
      verdictBar(trackIds, null, () => go(route), { key, signal: shown }),
    ];
  }

  function verdictRow(review) {
    const undo = action(() => withdraw(review).then(() => go(route)));
    return h(
      "li.row",
      h("span.what", h("span", verdictBadge(review)), h("small", byWhom(review))),
      may(key, "review") && h("button.quiet", { onclick: undo }, "Withdraw"),
    );
  }

  const { list, panel, choose } = choices(queue.items, label, build, signal);
  const waiting = queue.items.length;
  if (waiting) choose(0);
  else
    panel.append(empty("Nothing to review", "Matches that crossview is unsure of will wait here for you."));
  const history = h("ul.rows");
  const more = paged(verdicts, history, verdictRow, signal);
  return h(
    ".page",
    heading("Review", "Your verdicts decide who is who in this scene."),
    h(
      ".columns",
      panel,
      h(
        "aside",
        waiting > 0 && h("section.card", h("h2", `${waiting}${queue.next ? "+" : ""} to review`), list),
        h(
          "section.card",
          h("h2", "Latest verdicts"),
          verdicts.items.length ? [history, more] : h("p.muted", "None yet."),
        ),
      ),
    ),
  );
}
