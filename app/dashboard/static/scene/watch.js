// The scene view: every camera playing in step on one timeline.

import { fill, h, whenChanged } from "../lib/dom.js";
import { count, date, timeOfDay } from "../lib/format.js";
import { heading } from "../lib/layout.js";
import { go, href, remember } from "../lib/route.js";
import { may } from "../lib/session.js";
import { complain, empty } from "../lib/states.js";
import { identify, probeCard } from "../match/ask.js";
import { Clock } from "../player/clock.js";
import { trackMoments } from "../player/moments.js";
import { option, transport } from "../player/transport.js";
import { uploadButton, withUploadDrops } from "../views/upload.js";
import { cameraTile } from "./camera.js";
import { clocksCard } from "./clocks.js";
import { Feed } from "./feed.js";
import { inViewCard } from "./in-view.js";
import { timeline } from "./timeline.js";

export async function watchView(context) {
  const { route, key, signal } = context;
  const clock = new Clock(signal);
  const feed = new Feed(route.scene, clock);
  await feed.open(Number(route.t));
  if (!feed.footage.size) {
    feed.addEventListener("change", () => feed.footage.size && go(route));
    const hint = "Add videos of one event from two or more cameras.";
    return withUploadDrops(empty("This scene has no footage", hint, uploadButton(context)), context);
  }

  let asking = false;
  async function onPick(track) {
    if (asking) return;
    asking = true;
    remember({ t: clock.time.toFixed(2) }); // Back returns to this moment
    if (may(key, "identify")) await identify({ track_id: track.id }, signal).catch(complain);
    else if (track.person_id) go({ person: track.person_id });
    asking = false;
  }
  const options = { skeletons: true, highlighted: null };
  const parts = { clock, feed, options, onPick, moments: trackMoments(clock) };

  const readout = ({ time }) => timeOfDay(time) + (time % 1).toFixed(3).slice(1, 3);
  const controls = transport(clock, option(clock, options, "skeletons", "Skeletons"), readout);
  const hint = `Click a person to ${may(key, "identify") ? "find them in other cameras" : "see where they appear"}.`;
  const page = h(
    ".page",
    heading(route.scene, summary(clock, feed), uploadButton(context)),
    h(
      ".columns",
      h("section.card.panel", cameraGrid(parts), controls, timeline(clock, feed)),
      h(
        "aside",
        inViewCard(hint, parts),
        clocksCard(feed, may(key, "upload"), signal),
        may(key, "identify") && probeCard(route.scene, signal),
      ),
    ),
  );
  return withUploadDrops(page, context);
}

function cameraGrid(parts) {
  const grid = h(".cameras");
  const tiles = new Map();
  function update() {
    const { footage } = parts.feed;
    for (const name of [...footage.keys()].filter((each) => !tiles.has(each))) {
      tiles.set(name, grid.appendChild(cameraTile(name, parts)));
    }
    tiles.forEach((tile, name) => (tile.hidden = !footage.has(name)));
    grid.style.setProperty("--across", Math.ceil(Math.sqrt(footage.size)));
  }
  parts.feed.addEventListener("change", update);
  update();
  return grid;
}

function summary(clock, feed) {
  const element = h("span");
  const render = whenChanged((day, { name, cameras, clips, eta_s }) => {
    const waiting = clips.queued + clips.processing;
    const facts = [day, count(cameras.length, "camera"), count(waiting + clips.ready + clips.failed, "clip")];
    const left = eta_s
      ? `, about ${eta_s < 90 ? `${Math.ceil(eta_s)} s` : `${Math.round(eta_s / 60)} min`} left`
      : "";
    if (waiting) facts.push(`analysing ${waiting}${left}`);
    const failed = h("a", { href: href({ scene: name, view: "clips" }) }, `${clips.failed} failed`);
    fill(element, facts.join(" · "), clips.failed > 0 && [" · ", failed]);
  });
  clock.watch((time) => render(date(time), feed.scene));
  return element;
}
