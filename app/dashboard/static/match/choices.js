// A list of which one item at a time is shown in a panel.

import { h } from "../lib/dom.js";
import { show } from "../lib/states.js";

/**
 * `label(item, index)` is a row's content. `build(item, signal)` resolves to the panel's, and its
 * signal aborts when another item is chosen.
 */
export function choices(items, label, build, parentSignal) {
  const panel = h("section.card.panel");
  let showing = new AbortController();
  const buttons = items.map((item, index) =>
    h("button.row", { onclick: () => choose(index, true) }, label(item, index)),
  );

  function choose(index, reveal) {
    showing.abort();
    showing = new AbortController();
    const signal = AbortSignal.any([parentSignal, showing.signal]);
    buttons.forEach((button, at) => (button.ariaCurrent = String(at === index)));
    show(panel, () => build(items[index], signal), signal);
    if (reveal) panel.scrollIntoView({ block: "nearest" }); // on a phone, the list is below it
  }

  return {
    list: h(
      "ol.rows",
      buttons.map((button) => h("li", button)),
    ),
    panel,
    buttons,
    choose,
  };
}
