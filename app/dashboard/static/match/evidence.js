// What speaks for a match, and what against.

import { h } from "../lib/dom.js";
import { chance, likelihood, words } from "../lib/format.js";

const FULL_SUPPORT = 3; // a log-likelihood ratio; weak cues must not look strong by filling the bar
const NEGLIGIBLE = 0.1;

export function headline(probability, detail, mark) {
  return h(
    ".headline",
    h("span.chance", { title: "The probability that these are one person" }, chance(probability)),
    h("div", h("h2", likelihood(probability), mark), h("p.muted", detail)),
  );
}

/** Each cue's share of the evidence, as a bar to the right if it speaks for the match. */
export function cueShares({ support, distances }) {
  const weights = Object.values(support).map(Math.abs);
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const fullest = Math.max(FULL_SUPPORT, ...weights);
  const rows = Object.entries(words.cues).map(([cue, name]) => {
    const value = support[cue] ?? 0;
    const side = value < 0 ? "against" : "for";
    let text = `Speaks ${side} it · ${Math.round((100 * Math.abs(value)) / total)}% of the evidence`;
    if (Math.abs(value) < NEGLIGIBLE) text = "Says little";
    if (distances[cue] == null) text = "Not measured";
    const bar = h(`span.${side}`, { style: { width: `${(50 * Math.abs(value)) / fullest}%` } });
    return h("li", h("span", name), h(".balance", bar), h("span.muted", text));
  });
  return h("ul.cues", { "aria-label": "Each cue's share" }, rows);
}
