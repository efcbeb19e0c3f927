// Taking files from the user, and handing files back.

import { request } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { action } from "./states.js";

/** Make an element take dropped files. Where two are nested, the inner one takes them. */
export function takeDrops(element, onFiles) {
  element.addEventListener("dragover", (event) => {
    if (event.defaultPrevented || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element.classList.add("dropping");
  });
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("dropping");
    if (event.defaultPrevented || !event.dataTransfer.files.length) return;
    event.preventDefault();
    onFiles([...event.dataTransfer.files]);
  });
  return element;
}

/** An area that takes files by drop, click or keyboard. */
export function dropZone({ title, hint, multiple = false }, onFiles) {
  const input = h("input.unseen", { type: "file", multiple });
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    if (files.length) onFiles(files);
  });
  return takeDrops(
    h("label.drop-zone", input, icon("upload"), h("strong", title), h("small", hint)),
    onFiles,
  );
}

/** Unlike a link, this shows the wait while the file is made, and the reason if it cannot be. */
export function downloadButton(label, address, filename) {
  async function save() {
    const link = URL.createObjectURL(await (await request(address)).blob());
    h("a", { href: link, download: filename }).click();
    URL.revokeObjectURL(link);
  }
  return h("button", { onclick: action(save) }, icon("download"), label);
}
