// Handing an identification to someone else.

import { url } from "../lib/api.js";
import { openDialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { downloadButton } from "../lib/files.js";
import { icon } from "../lib/icons.js";
import { href } from "../lib/route.js";

// Browsers offer no clipboard over plain HTTP, so the text is selected for the user to copy.
function copyable(label, value, hint) {
  const field = h("input", { readonly: true, value, onfocus: () => field.select() });
  return h("label.field", label, field, h("small", hint));
}

export function sharing({ id }) {
  function share() {
    const embed = `${location.origin}/embed${href({ identification: id })}`;
    openDialog("Share this identification", [
      copyable("Link", location.href, "Whoever opens it needs a key that may read this scene."),
      copyable(
        "Compact view",
        `<iframe src="${embed}" width="560" height="240"></iframe>`,
        "For pages whose origin the operator lists in CROSSVIEW_EMBED_ORIGINS.",
      ),
    ]);
  }
  return [
    h("button", { onclick: share }, icon("link"), "Share"),
    downloadButton("Download report", url`/identifications/${id}/report`, `identification-${id}.html`),
  ];
}
