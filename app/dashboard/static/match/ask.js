// Asking who someone is.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dropZone } from "../lib/files.js";
import { go } from "../lib/route.js";
import { complain } from "../lib/states.js";

/** Store a query with the fields of `POST /identify`, and open it. */
export async function identify(fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, wait_s: 0 })) body.append(name, value);
  const { id } = await api("/identify", { method: "POST", body, signal });
  go({ identification: id });
}

export function probeCard(scene, signal) {
  const cropped = h("input", { type: "checkbox" });
  const zone = dropZone({ title: "Drop a probe video", hint: "or choose a file" }, async ([file]) => {
    if (zone.ariaBusy) return;
    zone.ariaBusy = "true";
    await identify({ scene, framing: cropped.checked ? "person" : "wide", file }, signal).catch(complain);
    zone.ariaBusy = null;
  });
  return h(
    "section.card",
    h("h2", "Find someone from a video"),
    zone,
    h("label.check", cropped, "It is cropped to one person"),
  );
}
