// One person: each appearance beside the others of that time, with the pose fused from them all.

import { api, finished, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { downloadButton } from "../lib/files.js";
import { chance, count, seconds, timeOfDay } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { heading } from "../lib/layout.js";
import { colourOf, nameOf, swatch } from "../lib/people.js";
import { href } from "../lib/route.js";
import { may } from "../lib/session.js";
import { action, complain } from "../lib/states.js";
import { identify } from "../match/ask.js";
import { choices } from "../match/choices.js";
import { loadTrack, tracksGone } from "../match/comparison.js";
import { Clock } from "../player/clock.js";
import { closeUp, stage } from "../player/closeup.js";
import { fusedMoments, trackMoments } from "../player/moments.js";
import { poseViewer } from "../player/pose.js";

const MOST_VIEWS = 3;
const SIDES = { front: "from the front", side: "from the side", back: "from behind" };

const times = (appearance) => [appearance.starts_at, appearance.ends_at].map(seconds);

export async function personView({ route, key, signal, locate }) {
  const person = await api(url`/people/${route.person}`, { signal });
  const address = url`/people/${person.id}`;
  const appearances = await api(`${address}/appearances?limit=1000`, { signal });
  locate(person.scene, "people");

  function label(appearance) {
    const detail = `${times(appearance).map(timeOfDay).join(" to ")}, ${SIDES[appearance.side]}`;
    const link = appearance.probability !== null && chance(appearance.probability);
    return [
      h("span.what", h("strong", `Camera ${appearance.camera}`), h("small", detail)),
      h("span.figure", { title: "The probability of its link to this person" }, link),
    ];
  }

  async function build(chosen, shown) {
    const [start, end] = times(chosen);
    const overlapS = (other) => Math.min(end, times(other)[1]) - Math.max(start, times(other)[0]);
    const others = appearances.items.filter((each) => each.camera !== chosen.camera && overlapS(each) > 0);
    const views = [chosen, ...others.sort((a, b) => overlapS(b) - overlapS(a))].slice(0, MOST_VIEWS);
    const tracks = await Promise.all(views.map((view) => loadTrack(view.track_id, shown)));
    if (!tracks.every(Boolean)) return tracksGone();

    const clock = new Clock(shown, { loop: true });
    clock.setRange(start, end);
    const moments = trackMoments(clock);
    const options = { skeletons: true, wholeFrame: false };
    const closeUps = views.map((view, index) => {
      const timeOf = (time) => time - seconds(view.starts_at) + view.start_s;
      return closeUp(clock, moments, tracks[index], timeOf, options, h("strong", `Camera ${view.camera}`));
    });
    const watch = h("a.button", { href: href({ scene: person.scene, t: start }) }, "Show in the scene");
    const onclick = action(() => identify({ track_id: chosen.track_id }, shown));
    const find =
      may(key, "identify") && h("button.primary", { onclick }, icon("search"), "Rank the candidates");
    return [stage(clock, options, closeUps, ...fusedPose(person, clock)), h(".actions", find, watch)];
  }

  const { list, panel, choose } = choices(appearances.items, label, build, signal);
  choose(0);
  const seen = `${count(person.track_ids.length, "track")} in ${count(person.cameras.length, "camera")}`;
  return h(
    ".page",
    heading(
      [swatch(person.number), nameOf(person.number)],
      seen,
      ["trc", "bvh"].map((kind) =>
        downloadButton(
          `Pose as ${kind.toUpperCase()}`,
          `${address}/pose?format=${kind}&wait_s=300`,
          `person-${person.number}.${kind}`,
        ),
      ),
    ),
    h(".columns", panel, h("aside", h("section.card", h("h2", "Appearances"), list))),
  );
}

/** The viewer and its caption. The videos play while a worker fuses the pose. */
function fusedPose({ id, number }, clock) {
  const moments = fusedMoments(clock);
  const source = h("span", "Fusing…");
  let origin = null;
  finished(url`/people/${id}/pose?to_s=0&wait_s=0`, { signal: clock.signal })
    .then(({ starts_at }) => (origin = seconds(starts_at)))
    .then(clock.repaint)
    .catch((error) => {
      source.textContent = "Not available";
      complain(error);
    });
  const viewer = poseViewer(clock, (time) => {
    const moment =
      origin === null ? null : moments.at({ id, start_s: -Infinity, end_s: Infinity }, time - origin);
    if (origin !== null)
      source.textContent = moment ? `From ${count(Math.round(moment.views), "camera")}` : "No view";
    return [{ moment, colour: colourOf(number) }];
  });
  return [viewer, [h("strong", "Fused 3D pose"), source]];
}
