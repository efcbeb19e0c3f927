import { api, isPending, nullIfGone, request, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, dateAndTime, elapsed, seconds, size, words } from "../lib/format.js";
import { heading, table, tableRow } from "../lib/layout.js";
import { href } from "../lib/route.js";
import { may } from "../lib/session.js";
import { action, badge, empty, keepFresh } from "../lib/states.js";
import { uploadButton, withUploadDrops } from "./upload.js";

const COLUMNS = ["File", "Camera", "Starts", "Length", "State", "Actions"];
const MOST_FOLLOWED = 4; // the oldest unfinished clips, which are the ones that workers have

function state({ status, progress, error, tracks }) {
  if (status === "ready") return [badge(status, "Ready"), h("small", count(tracks.length, "track"))];
  if (status === "failed") return [badge(status, "Failed"), h("small", error)];
  return badge(status, status === "queued" ? "Waiting" : `Analysing, ${Math.round(100 * progress)}%`);
}

export async function clipsView(context) {
  const { route, key, signal } = context;
  const shown = new Map(); // {clip, element} by id

  function replace(id, clip) {
    const { element } = shown.get(id);
    if (clip) return element.replaceWith(row(clip));
    element.remove();
    shown.delete(id);
  }

  function row(clip) {
    const address = url`/clips/${clip.id}`;
    const retry = async () => replace(clip.id, await api(`${address}/retry`, { method: "POST" }));
    async function erase() {
      if (!confirm(`Erase ${clip.filename}, with its tracks and the verdicts on them?`)) return;
      await request(address, { method: "DELETE" });
      replace(clip.id, null);
    }
    const start = seconds(clip.starts_at);
    const element = tableRow(COLUMNS, [
      [
        h("a", { href: href({ scene: clip.scene, t: start }) }, clip.filename || "Unnamed"),
        h("small", `${clip.width} × ${clip.height}, ${size(clip.size_bytes)}`),
      ],
      clip.camera,
      [dateAndTime(start), h("small", words.start_sources[clip.start_source])],
      elapsed(clip.duration_s),
      state(clip),
      [
        clip.status === "failed" &&
          may(key, "upload") &&
          h("button.quiet", { onclick: action(retry) }, "Retry"),
        !clip.hold && may(key, "admin") && h("button.quiet", { onclick: action(erase) }, "Erase"),
      ],
    ]);
    shown.set(clip.id, { clip, element });
    return element;
  }

  async function refresh() {
    const unfinished = [...shown.values()].map(({ clip }) => clip).filter(isPending);
    for (const { id } of unfinished.slice(-MOST_FOLLOWED)) {
      const clip = await api(url`/clips/${id}`, { signal }).catch(nullIfGone);
      if (shown.has(id)) replace(id, clip);
    }
  }

  const page = await api(url`/clips?scene=${route.scene}&order=newest&limit=50`, { signal });
  keepFresh(refresh, () => 2, signal);
  const view = h(
    ".page",
    heading("Clips", "The videos of this scene, newest first.", uploadButton(context)),
    table(page, COLUMNS, row, empty("No clips yet", "Drop videos here to add them."), signal),
  );
  return withUploadDrops(view, context);
}
