import { h } from "./dom.js";
import { icon } from "./icons.js";

/** Show a modal dialog, which leaves the document when it closes. */
export function openDialog(title, content) {
  const close = h("button.quiet", { "aria-label": "Close", onclick: () => dialog.close() }, icon("cross"));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  dialog.append(h("header", h("h2", title), close), h(".stack", content));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
