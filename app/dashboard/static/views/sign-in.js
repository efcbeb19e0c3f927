import { h } from "../lib/dom.js";
import { currentRoute, go } from "../lib/route.js";
import { signIn } from "../lib/session.js";
import { action } from "../lib/states.js";

/** `refusal` is why the key in a link was not taken, if it was not. */
export function signInView(refusal) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const message = h("p.error", { role: "alert" }, refusal?.message);
  const submit = () =>
    signIn(input.value).then(
      () => go(currentRoute()),
      (error) => (message.textContent = error.message),
    );
  return h(
    "form.card.sign-in",
    { onsubmit: action(submit) },
    h("h1", "Sign in"),
    h("p.muted", "See who in the other cameras is the same person."),
    h("label.field", "API key", input),
    message,
    h("button.primary", "Sign in"),
    h("small", "No key yet? On the server, run ", h("code", "crossview keys create NAME --scope admin")),
  );
}
