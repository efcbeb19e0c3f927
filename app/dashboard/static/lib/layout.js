// The heading that every view has, and the table that the lists share.

import { h } from "./dom.js";
import { paged } from "./states.js";

/** `cells(item)` gives a row's contents, one for each of `columns`. */
export const tableRow = (columns, cells) =>
  h(
    "tr",
    cells.map((cell, index) => h("td", { "data-label": columns[index] }, h("div", cell))),
  );

/** A page of the API as a table, or `whenEmpty` if it has no items. `row(item)` gives a `tableRow`. */
export function table(page, columns, row, whenEmpty, signal) {
  if (!page.items.length) return h("section.card", whenEmpty);
  const body = h("tbody");
  const more = paged(page, body, row, signal);
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((column) => h("th", column)),
    ),
  );
  return h("section.card.listing", h("table", head, body), more);
}

export const heading = (title, subtitle, ...actions) =>
  h("header.heading", h("div", h("h1", title), h("p.muted", subtitle)), h(".actions", actions));
