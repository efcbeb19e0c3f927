// One identification: the ranked candidates, and the chosen one beside the probe.

import { api, finished, url } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { chance, count, dateAndTime, seconds, span, words } from "../lib/format.js";
import { heading } from "../lib/layout.js";
import { nameOf, numberOf, swatch } from "../lib/people.js";
import { go, href, remember } from "../lib/route.js";
import { badge, empty, show } from "../lib/states.js";
import { bestProbe, gaps, nothingFound, reviewsOf } from "./answer.js";
import { choices } from "./choices.js";
import { comparison, loadTrack, tracksGone } from "./comparison.js";
import { cueShares, headline } from "./evidence.js";
import { sharing } from "./sharing.js";
import { verdictBadge, verdictBar } from "./verdict.js";

export async function identificationView(context) {
  const { route, signal } = context;
  const address = url`/identifications/${route.identification}`;
  const asked = await api(address, { signal });
  context.locate(asked.scene, "identifications");
  const element = h(".page");
  async function build() {
    return answerView(asked.status === "ready" ? asked : await finished(address, { signal }), context);
  }
  show(element, build, signal, asked.track_id ? "Comparing…" : "Analysing the probe, then comparing…");
  return element;
}

async function answerView(answer, context) {
  const probe = answer.probes.find((each) => each.track_id === context.route.probe) ?? bestProbe(answer);
  const asked = `Asked ${dateAndTime(seconds(answer.created_at))}`;
  const top = heading(
    answer.camera === null ? "Who is in the probe video?" : `Who is this in camera ${answer.camera}?`,
    [asked, words.alignments[answer.align], answer.purpose].filter(Boolean).join(" · "),
    sharing(answer),
  );
  const warnings = gaps(answer).map((gap) => h("p.remark", gap));
  const side = [answer.probes.length > 1 && probeChooser(answer, probe)];
  if (!probe?.matches.length) {
    const back = h("a.button", { href: href({ scene: answer.scene }) }, "Back to the scene");
    const nothing = h("section.card", empty("Nobody to compare", nothingFound(answer, probe), back));
    return [top, warnings, h(".columns", nothing, h("aside", side, coverage(answer)))];
  }
  const { list, panel } = await candidates(answer, probe, context);
  if (probe.reason) warnings.push(h("p.remark", `${words.decisions[probe.outcome]}. ${probe.reason}`));
  if (probe.outcome === "no_match") {
    warnings.push(h("p.remark", "No match was found. These are only the nearest candidates."));
  }
  side.push(h("section.card", h("h2", "Candidates, nearest first"), list), coverage(answer));
  return [top, warnings, h(".columns", panel, h("aside", side))];
}

async function candidates(answer, probe, { key, route, signal }) {
  const personIds = [...new Set(probe.matches.map((match) => match.person_id))];
  const [reviews, ...numbers] = await Promise.all([
    reviewsOf(answer, probe, { signal }),
    ...personIds.map((id) => numberOf(id, signal)),
  ]);

  function label(match) {
    const number = numbers[personIds.indexOf(match.person_id)];
    const review = reviews.get(match.track_id);
    const mark = review ? verdictBadge(review) : match.decision !== "no_match" && decisionBadge(match);
    return [
      swatch(number),
      h(
        "span.what",
        h("span.actions", h("strong", nameOf(number)), mark),
        h("small", `Camera ${match.camera}, ${span(match)}`),
      ),
      h("span.figure", chance(match.probability)),
    ];
  }

  async function build(match, shown) {
    remember({ match: match === probe.matches[0] ? null : match.track_id });
    const trackIds = [probe.track_id, match.track_id];
    const pair = await Promise.all(trackIds.map((id) => loadTrack(id, shown)));
    function onVerdict(review) {
      reviews.set(match.track_id, review);
      fill(chooser.buttons[probe.matches.indexOf(match)], label(match));
    }
    const together = match.overlap_s
      ? `Both in view for ${match.overlap_s.toFixed(1)} s`
      : "Compared by looks alone";
    const present = pair.every(Boolean);
    return [
      headline(match.probability, together, decisionBadge(match)),
      present ? comparison(pair, match.shift_s, ["Probe", "Candidate"], shown) : tracksGone(),
      cueShares(match),
      present && verdictBar(trackIds, reviews.get(match.track_id), onVerdict, { key, signal: shown }),
    ];
  }

  const chooser = choices(probe.matches, label, build, signal);
  const linked = probe.matches.findIndex((match) => match.track_id === route.match);
  chooser.choose(Math.max(linked, 0));
  return chooser;
}

const decisionBadge = ({ decision }) => badge(decision, words.decisions[decision]);

function probeChooser(answer, chosen) {
  const options = answer.probes.map((probe, index) =>
    h(
      "option",
      { value: probe.track_id, selected: probe === chosen },
      `${index + 1}: ${words.decisions[probe.outcome]}, ${span(probe)}`,
    ),
  );
  const onchange = ({ target }) => go({ identification: answer.id, probe: target.value });
  const title = `${count(options.length, "person", "people")} in the probe`;
  return h("section.card", h("h2", title), h("select", { onchange, "aria-label": title }, options));
}

function coverage(answer) {
  const rows = Object.entries(answer.coverage).map(([camera, state]) => [
    h("dt", `Camera ${camera}`),
    h("dd", words.coverage[state]),
  ]);
  return rows.length > 0 && h("section.card", h("h2", "Where it looked"), h("dl", rows));
}
