import { api, isPending } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { date, seconds } from "../lib/format.js";
import { heading, table, tableRow } from "../lib/layout.js";
import { href } from "../lib/route.js";
import { badge, empty } from "../lib/states.js";
import { uploadButton, withUploadDrops } from "./upload.js";

const COLUMNS = ["Scene", "Cameras", "Clips", "Created", "State"];

function row(scene) {
  const { failed } = scene.clips;
  return tableRow(COLUMNS, [
    h("a", { href: href({ scene: scene.name }) }, scene.name),
    scene.cameras.map((camera) => camera.name).join(", "),
    Object.values(scene.clips).reduce((sum, number) => sum + number),
    date(seconds(scene.created_at)),
    [
      isPending(scene) ? badge("processing", "Analysing") : badge("ready", "Ready"),
      failed > 0 && badge("failed", `${failed} failed`),
    ],
  ]);
}

export async function scenesView(context) {
  const page = await api("/scenes?order=newest&limit=50", { signal: context.signal });
  const none = empty(
    "No scenes yet",
    "Drop in videos of one event from two or more cameras, and see who is who across them.",
  );
  const view = h(
    ".page",
    heading("Scenes", "A scene is one event, filmed by several cameras.", uploadButton(context)),
    table(page, COLUMNS, row, none, context.signal),
  );
  return withUploadDrops(view, context);
}
