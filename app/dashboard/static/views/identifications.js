import { api, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { chance, dateAndTime, seconds, span, words } from "../lib/format.js";
import { heading, table, tableRow } from "../lib/layout.js";
import { href } from "../lib/route.js";
import { badge, empty } from "../lib/states.js";
import { bestProbe } from "../match/answer.js";

const COLUMNS = ["Asked", "Probe", "Outcome", "Nearest candidate"];

function outcome({ status, error }, probe) {
  if (status === "failed") return [badge(status, "Failed"), h("small", error)];
  if (status !== "ready") return badge(status, "Working");
  return probe ? badge(probe.outcome, words.decisions[probe.outcome]) : badge("no_match", "Nobody in view");
}

function row(answer) {
  const probe = bestProbe(answer);
  const match = probe?.matches[0];
  return tableRow(COLUMNS, [
    [
      h("a", { href: href({ identification: answer.id }) }, dateAndTime(seconds(answer.created_at))),
      h("small", answer.purpose),
    ],
    [answer.camera === null ? "Probe video" : `Camera ${answer.camera}`, probe && h("small", span(probe))],
    outcome(answer, probe),
    match ? [`Camera ${match.camera}, ${chance(match.probability)}`, h("small", span(match))] : "None",
  ]);
}

export async function identificationsView({ route, signal }) {
  const page = await api(url`/identifications?scene=${route.scene}&order=newest&limit=25`, { signal });
  const watch = h("a.button", { href: href({ scene: route.scene }) }, "Watch the scene");
  const none = empty(
    "Nobody has been looked for yet",
    "Click a person in the scene, or drop in a probe video.",
    watch,
  );
  return h(
    ".page",
    heading("Identifications", "Every search of this scene, newest first."),
    table(page, COLUMNS, row, none, signal),
  );
}
