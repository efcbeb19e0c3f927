// The page's state lives in the address's fragment, which a browser sends to no server.

export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function href(route) {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value != null))}`;
}

/** Open a view, afresh even if it is the one that is open. */
export function go(route) {
  if ((location.hash || "#") === href(route)) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = href(route);
}

/** Change the address, for Back and for links, without opening the view again. */
export function remember(changes) {
  history.replaceState(null, "", href({ ...currentRoute(), ...changes }));
}
