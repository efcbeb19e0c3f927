// Loading, empty and failed states, and how an action tells what became of it.

import { ApiError, api, sleep } from "./api.js";
import { fill, h } from "./dom.js";

const TOAST_S = 7;

export const loading = (text = "Loading…") =>
  h(".state", { role: "status" }, h("span.spinner"), h("p", text));

export const empty = (title, text, ...actions) => h(".state", h("h2", title), h("p", text), actions);

export function failure(error, ...actions) {
  if (!(error instanceof ApiError)) reportError(error);
  const title = { 403: "This key may not see that", 404: "Not found" }[error.status] ?? "That did not work";
  return h(".state.failed", { role: "alert" }, h("h2", title), h("p", error.message), actions);
}

/** A short label whose colour follows `kind`: a status, a decision or a verdict. */
export const badge = (kind, text) => h("span.badge", { "data-kind": kind }, text);

export function toast(text) {
  const element = h(".toast", { role: "alert" }, text);
  document.querySelector(".toast")?.remove();
  document.body.append(element);
  sleep(TOAST_S).then(() => element.remove());
}

export function complain(error) {
  if (error instanceof ApiError) toast(error.message);
  else if (error.name !== "AbortError") reportError(error);
}

/** A listener that runs `work` once at a time, marks its element busy meanwhile, and reports a failure. */
export function action(work) {
  return async (event) => {
    const element = event.currentTarget;
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await work(event).catch(complain);
    element.ariaBusy = null;
  };
}

/** Fill an element with what `build` resolves to, showing the wait and offering another try. */
export async function show(element, build, signal, waitingText) {
  fill(element, loading(waitingText));
  try {
    const content = await build();
    if (!signal.aborted) fill(element, content);
  } catch (error) {
    const again = h("button", { onclick: () => show(element, build, signal, waitingText) }, "Try again");
    if (!signal.aborted) fill(element, failure(error, error.passing && again));
  }
}

/** Keep calling `refresh` while the tab is visible. An outage is reported once, and outlasted. */
export async function keepFresh(refresh, pauseS, signal) {
  let failing = false;
  while (!signal.aborted) {
    await sleep(pauseS());
    if (document.hidden || signal.aborted) continue;
    try {
      await refresh();
      failing = false;
    } catch (error) {
      if (!failing) complain(error);
      failing = true;
    }
  }
}

/** Add a page's items to `list`. Gives a button that adds the next page, hidden when there is none. */
export function paged(page, list, render, signal) {
  const more = h("button.more", { onclick: action(async () => add(await api(page.next, { signal }))) });
  more.append("Show more");
  function add(latest) {
    page = latest;
    list.append(...page.items.map(render));
    more.hidden = !page.next;
  }
  add(page);
  return more;
}
