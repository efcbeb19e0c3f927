// Confirming or rejecting a pair of tracks.

import { api, request, url } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { dateAndTime, seconds, words } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { may } from "../lib/session.js";
import { action, badge } from "../lib/states.js";
import { onShortcut } from "../player/transport.js";

export const verdictBadge = ({ verdict }) => badge(verdict, words.verdicts[verdict]);

export const byWhom = (review) => `by ${review.reviewer} on ${dateAndTime(seconds(review.created_at))}`;

export const withdraw = (review) => request(url`/reviews/${review.id}`, { method: "DELETE" });

/** The pair's `review` if it has one, or else the buttons. `onChange` gets the new review, or null. */
export function verdictBar([track_id, other_track_id], review, onChange, { key, signal }) {
  const bar = h(".verdict", { "aria-live": "polite", tabindex: -1 });

  function change(latest) {
    render(latest);
    bar.focus({ preventScroll: true }); // the button that had it is gone
    return onChange(latest);
  }

  function button(verdict, label, symbol) {
    const json = { track_id, other_track_id, verdict };
    const onclick = action(async () => change(await api("/reviews", { method: "POST", json })));
    const letter = label[0].toLowerCase();
    return h(
      `button.${verdict}`,
      { onclick, "aria-keyshortcuts": letter },
      icon(symbol),
      label,
      h("kbd", letter),
    );
  }

  function render(shown) {
    if (shown) {
      const undo = action(() => withdraw(shown).then(() => change(null)));
      const text = h("p", verdictBadge(shown), " ", byWhom(shown));
      fill(bar, text, may(key, "review") && h("button", { onclick: undo }, "Withdraw"));
    } else if (may(key, "review")) {
      const buttons = [button("confirm", "Confirm", "check"), button("reject", "Reject", "cross")];
      fill(bar, h("p", "Are these the same person?"), buttons);
    } else {
      fill(bar, h("p.muted", "Not reviewed. A verdict needs a key with the scope review."));
    }
  }

  onShortcut(({ key: letter, repeat }) => {
    const target = [...bar.children].find((child) => child.ariaKeyShortcuts === letter);
    if (!repeat) target?.click();
    return Boolean(target);
  }, signal);
  render(review);
  return bar;
}
