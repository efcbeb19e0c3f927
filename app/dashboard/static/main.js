// Signs in, and opens the view that the address names.

import { fill, h } from "./lib/dom.js";
import { currentRoute, href, remember } from "./lib/route.js";
import { currentKey, may, signIn, signOut } from "./lib/session.js";
import { action, complain, empty, show } from "./lib/states.js";
import { identificationView } from "./match/identification.js";
import { reviewView } from "./match/review.js";
import { watchView } from "./scene/watch.js";
import { clipsView } from "./views/clips.js";
import { identificationsView } from "./views/identifications.js";
import { peopleView } from "./views/people.js";
import { personView } from "./views/person.js";
import { scenesView } from "./views/scenes.js";
import { signInView } from "./views/sign-in.js";

// A view takes {route, key, signal, locate} and resolves to its content. `signal` aborts when it is left.
const TABS = new Map([
  ["watch", { label: "Watch", view: watchView }],
  ["people", { label: "People", view: peopleView }],
  ["identifications", { label: "Identifications", view: identificationsView }],
  ["review", { label: "Review", view: reviewView }],
  ["clips", { label: "Clips", view: clipsView }],
]);

const place = h(".place");
const account = h(".account");
const main = h("main", { tabindex: -1 });
const brand = h(
  "a.brand",
  { href: "#" },
  h("img", { src: "/static/icon.svg", alt: "" }),
  h("span", "crossview"),
);
let visit = new AbortController();
let key = null;

/** Show which scene and tab the view belongs to, if any. */
function locate(scene, current) {
  document.title = scene ? `${TABS.get(current).label} · ${scene} · crossview` : "crossview";
  const tabs = [...TABS].map(([view, { label }]) =>
    h("a", { href: href({ scene, view }), "aria-current": view === current && "page" }, label),
  );
  fill(
    place,
    scene && [h("span.scene-name", { title: scene }, scene), h("nav", { "aria-label": "Scene" }, tabs)],
  );
  place.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

async function leave() {
  await signOut();
  forgetKey();
}

function forgetKey() {
  if (!key) return;
  key = null;
  open();
}

async function build(route, signal) {
  let refusal = null;
  try {
    if (route.key) key = await signIn(route.key);
  } catch (error) {
    refusal = error;
  }
  key ??= await currentKey();
  signal.throwIfAborted();
  if (key && refusal) complain(refusal);
  fill(account, key && [h("span", key.name), h("button.quiet", { onclick: action(leave) }, "Sign out")]);
  if (!key || !may(key, "read")) {
    locate();
    return key
      ? empty("This key cannot read", "The page needs a key with the scope read.")
      : signInView(refusal);
  }
  const context = { route, key, signal, locate };
  if (route.identification) return identificationView(context);
  if (route.person) return personView(context);
  const tab = TABS.has(route.view) ? route.view : "watch";
  locate(route.scene, tab);
  return route.scene ? TABS.get(tab).view(context) : scenesView(context);
}

async function open() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const route = currentRoute();
  if (route.key) remember({ key: null });
  document.querySelector("dialog")?.close();
  await show(main, () => build(route, signal), signal);
  if (!signal.aborted) (main.querySelector(".sign-in input") ?? main).focus({ preventScroll: true });
}

document.body.append(h("header.top", brand, place, account), main);
addEventListener("hashchange", open);
addEventListener("unauthorised", forgetKey);
// A file that misses its drop zone would replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
open();
