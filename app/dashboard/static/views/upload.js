// Adding footage: choosing files, naming their cameras, and sending them.

import { ApiError } from "../lib/api.js";
import { openDialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { dropZone, takeDrops } from "../lib/files.js";
import { size } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { go } from "../lib/route.js";
import { may } from "../lib/session.js";
import { action, badge } from "../lib/states.js";
import { upload } from "../lib/tus.js";

const NAME = { required: true, maxlength: 100, autocomplete: "off" };

export const uploadButton = ({ route, key }) =>
  may(key, "upload") &&
  h("button.primary", { onclick: () => openUpload(route.scene, []) }, icon("plus"), "Add footage");

/** Make files that are dropped anywhere on an element open the dialog. */
export const withUploadDrops = (element, { route, key }) =>
  may(key, "upload") ? takeDrops(element, (files) => openUpload(route.scene, files)) : element;

class FileRow {
  sent = false;

  constructor(file, onRemove) {
    this.file = file;
    const stem = file.name.replace(/\.[^.]*$/, "").slice(0, NAME.maxlength);
    this.camera = h("input", { ...NAME, value: stem, "aria-label": `Camera of ${file.name}` });
    this.state = h(".progress", { "aria-live": "polite" });
    this.element = h(
      "li.file",
      h("span.what", h("strong", { title: file.name }, file.name), h("small", size(file.size))),
      h("label.field", "Camera", this.camera),
      h(
        "button.quiet",
        { type: "button", "aria-label": `Remove ${file.name}`, onclick: onRemove },
        icon("cross"),
      ),
      this.state,
    );
  }

  async send(fields, signal) {
    const bar = h("progress", { value: 0, "aria-label": `Sending ${this.file.name}` });
    fill(this.state, bar);
    try {
      if (!this.file.size) throw new ApiError(422, "The file is empty.");
      await upload(
        this.file,
        { ...fields, camera: this.camera.value },
        (share) => (bar.value = share),
        signal,
      );
      this.sent = this.camera.disabled = true;
      fill(this.state, badge("ready", "Uploaded"));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      fill(this.state, h("p.error", error.message));
    }
  }
}

function openUpload(sceneName, files) {
  const open = new AbortController();
  const rows = new Set();
  const list = h("ul.rows");
  const scene = h("input", { ...NAME, value: sceneName, autofocus: !sceneName });
  const cropped = h("input", { type: "checkbox" });
  const submit = h("button.primary", "Upload");

  function add(chosen) {
    // A camera's files with no start in their tags are laid end to end in the order sent.
    for (const file of chosen.toSorted((a, b) =>
      a.name.localeCompare(b.name, undefined, { numeric: true }),
    )) {
      const row = new FileRow(file, () => {
        rows.delete(row);
        row.element.remove();
        add([]);
      });
      rows.add(row);
      list.append(row.element);
    }
    submit.disabled = !rows.size;
  }

  async function send() {
    const fields = { scene: scene.value, framing: cropped.checked ? "person" : "wide" };
    const sending = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: sending.signal });
    fieldset.disabled = true;
    try {
      for (const row of rows) if (!row.sent) await row.send(fields, open.signal);
    } finally {
      sending.abort();
      fieldset.disabled = false;
    }
    if ([...rows].every((row) => row.sent)) dialog.close();
    else submit.textContent = "Try again";
  }

  const fieldset = h(
    "fieldset.stack",
    h(
      "label.field",
      "Scene",
      scene,
      h("small", "One event, filmed by several cameras. A new name makes a new scene."),
    ),
    dropZone({ title: "Drop videos here", hint: "or choose files", multiple: true }, add),
    list,
    h("label.check", cropped, "Each video is cropped to one person"),
    submit,
  );
  const dialog = openDialog("Add footage", h("form", { onsubmit: action(send) }, fieldset));
  dialog.addEventListener("cancel", (event) => fieldset.disabled && event.preventDefault()); // a stray Escape
  dialog.addEventListener("close", () => {
    open.abort();
    if ([...rows].some((row) => row.sent)) go({ scene: scene.value });
  });
  add(files);
}
