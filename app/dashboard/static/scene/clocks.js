// Finding the cameras' clock offsets, and nudging them by hand.

import { api, finished, url } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { action, complain } from "../lib/states.js";

const NUDGE_S = 0.05;
const RANGES = { 10: "Within 10 s", 60: "Within 1 min", 600: "Within 10 min", 3700: "Within 1 hour" };

function clockRow(name, feed, editable) {
  const input = h("input", {
    type: "number",
    step: "any",
    disabled: !editable,
    "aria-label": `Offset of ${name} in seconds`,
  });
  const state = h("small");
  let saving = Promise.resolve();
  let unsaved = 0;

  // One after another, so that the last of several quick nudges is the one that stays.
  function save(offsetS) {
    if (!Number.isFinite(offsetS)) return;
    const json = { offset_s: Number(offsetS.toFixed(3)) };
    input.value = json.offset_s;
    unsaved++;
    saving = saving
      .then(() => api(url`/scenes/${feed.name}/cameras/${name}`, { method: "PUT", json }))
      .then(feed.refresh)
      .catch(complain)
      .finally(() => unsaved--);
  }
  input.addEventListener("change", () => save(input.valueAsNumber));
  const nudge = (symbol, word, stepS) =>
    h(
      "button.quiet",
      { "aria-label": `Move ${name} ${word}`, onclick: () => save(input.valueAsNumber + stepS) },
      icon(symbol),
    );

  const controls = [
    editable && nudge("minus", "earlier", -NUDGE_S),
    input,
    editable && nudge("plus", "later", NUDGE_S),
  ];
  return {
    element: h("li.clock", h("span.what", h("strong", { title: name }, name), state), controls),
    update({ offset_s, synced }) {
      if (!unsaved && document.activeElement !== input) input.value = Number(offset_s.toFixed(3));
      state.textContent = synced ? "In step" : "Not synced";
    },
  };
}

function outcome({ cameras }) {
  const unplaced = cameras.filter((camera) => !camera.synced).map((camera) => camera.name);
  if (!unplaced.length) return "Every camera is in step.";
  return `No sure offset for ${unplaced.join(", ")}. Try a wider range, or nudge by eye.`;
}

export function clocksCard(feed, editable, signal) {
  const list = h("ul.rows");
  const rows = new Map();
  function update() {
    for (const camera of feed.scene.cameras) {
      if (!rows.has(camera.name)) {
        rows.set(camera.name, clockRow(camera.name, feed, editable));
        list.append(rows.get(camera.name).element);
      }
      rows.get(camera.name).update(camera);
    }
  }
  feed.addEventListener("change", update);
  update();

  const result = h("p.muted", { role: "status" });
  const ranges = Object.entries(RANGES).map(([value, label]) => h("option", { value }, label));
  const range = h("select", { "aria-label": "How far apart the clocks may be" }, ranges);
  async function sync() {
    const address = url`/scenes/${feed.name}/sync`;
    fill(result);
    await api(address, { method: "POST", json: { range_s: Number(range.value) }, signal });
    const found = await finished(address, { signal });
    await feed.refresh();
    fill(result, outcome(found));
  }
  const finder = editable && h(".actions", h("button", { onclick: action(sync) }, "Find offsets"), range);
  return h("section.card", h("h2", "Clock offsets", h("small", "seconds")), list, finder, result);
}
