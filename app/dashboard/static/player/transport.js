// Play, pause, seek and speed, by pointer and by keyboard.

import { fill, h, whenChanged } from "../lib/dom.js";
import { elapsed } from "../lib/format.js";
import { icon } from "../lib/icons.js";

const RATES = [0.25, 0.5, 1, 2, 4];
const STEPS_S = { ArrowLeft: -1, ArrowRight: 1, ",": -0.1, ".": 0.1 };

const sinceStart = (clock) => `${elapsed(clock.time - clock.start)} / ${elapsed(clock.end - clock.start)}`;

/** Call `handle` for keys that are pressed anywhere but in a field or a dialog. It returns true if it acted. */
export function onShortcut(handle, signal) {
  function listener(event) {
    const typing = event.target.closest("dialog, select, input:not([type=range], [type=checkbox])");
    if (typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (handle(event)) event.preventDefault();
  }
  document.addEventListener("keydown", listener, { signal });
}

export function transport(clock, extras, describe = sinceStart) {
  const toggle = () => clock.setPlaying(!clock.playing);
  const button = h("button.play", { onclick: toggle });
  const slider = h("input", { type: "range", step: "any", "aria-label": "Time" });
  const readout = h("span.readout");
  const speed = h(
    "select",
    { "aria-label": "Speed", onchange: () => (clock.rate = Number(speed.value)) },
    RATES.map((rate) => h("option", { value: rate, selected: rate === clock.rate }, `${rate}×`)),
  );
  slider.addEventListener("input", () => clock.seek(clock.start + slider.valueAsNumber));

  onShortcut(({ key, target }) => {
    if (key in STEPS_S) clock.seek(clock.time + STEPS_S[key]);
    else if (key === " " && !target.closest("button, summary, [type=checkbox], [type=file]")) toggle();
    else return false;
    return true;
  }, clock.signal);

  const showPlaying = whenChanged((playing) => {
    button.ariaLabel = playing ? "Pause" : "Play";
    button.title = `${button.ariaLabel} (Space)`;
    fill(button, icon(playing ? "pause" : "play"));
  });
  clock.watch((time) => {
    showPlaying(clock.playing);
    slider.max = clock.end - clock.start;
    slider.value = time - clock.start;
    slider.ariaValueText = readout.textContent = describe(clock);
  });
  return h(".transport", button, readout, slider, speed, extras);
}

/** A checkbox for one of the `options` that a view's painters read. */
export function option(clock, options, name, label) {
  function onchange({ target }) {
    options[name] = target.checked;
    clock.repaint();
  }
  return h("label.check", h("input", { type: "checkbox", checked: options[name], onchange }), label);
}
