// The compact view of one identification, for another site's frame.

import { ApiError, bearer, finished, nullIfGone, request, url } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { chance, dateAndTime, likelihood, seconds, words } from "./lib/format.js";
import { currentRoute, href } from "./lib/route.js";
import { badge, show } from "./lib/states.js";
import { bestProbe, gaps, nothingFound, reviewsOf } from "./match/answer.js";
import { byWhom, verdictBadge } from "./match/verdict.js";

const { identification, key } = currentRoute();
// A browser withholds our cookie from a frame in another site, so there each request carries the key.
const options = { headers: key ? bearer(key) : {} };

function explain(error) {
  if (error.status !== 401) throw error;
  throw new ApiError(401, "Sign in to crossview in this browser, or give this frame's address a valid key.");
}

function excerpt(probe, match) {
  const element = h(".excerpt");
  const address = url`/identifications/${identification}/excerpt?track_id=${probe.track_id}&other_track_id=${match.track_id}`;
  async function build() {
    const response = await request(address, options).catch(nullIfGone);
    if (!response) return h("p.state", "These tracks have been replaced or erased since.");
    const src = URL.createObjectURL(await response.blob());
    const video = h("video", { src, loop: true, playsinline: true, controls: true });
    video.ariaLabel = "The probe on the left, the candidate on the right";
    video.muted = true;
    video.autoplay = !matchMedia("(prefers-reduced-motion)").matches;
    return video;
  }
  show(element, build, new AbortController().signal, "Cutting the excerpt…");
  return element;
}

async function build() {
  if (!identification) throw new ApiError(404, "The address names no identification.");
  const answer = await finished(url`/identifications/${identification}`, options).catch(explain);
  const probe = bestProbe(answer);
  const match = probe?.matches[0];
  const review = match && (await reviewsOf(answer, probe, options)).get(match.track_id);
  const summary = h(
    ".summary",
    h("p", probe && badge(probe.outcome, words.decisions[probe.outcome])),
    h("h1", match ? likelihood(match.probability) : nothingFound(answer, probe)),
    match && h("p", `${chance(match.probability)} · ${answer.camera ?? "Probe video"} and ${match.camera}`),
    review && h("p", verdictBadge(review), " ", byWhom(review)),
    gaps(answer).map((gap) => h("p.muted", gap)),
    h("p.muted", `${answer.scene} · ${dateAndTime(seconds(answer.created_at))}`),
    h("a", { href: `/${href({ identification })}`, target: "_blank" }, "Open in crossview"),
  );
  return [match && excerpt(probe, match), summary];
}

const main = h("main");
fill(document.body, main);
addEventListener("hashchange", () => location.reload());
show(main, build, new AbortController().signal);
