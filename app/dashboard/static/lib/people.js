// How a person is shown: by the same number and colour in every view.

import { api, nullIfGone, url } from "./api.js";
import { h } from "./dom.js";
import { href } from "./route.js";

const GOLDEN_ANGLE = 137.508; // keeps the hues of any run of numbers far apart
const LIGHTNESSES = [0.7, 0.82, 0.75]; // part those whose hues are nearest: 5, 8 and 13 apart

/** A track that belongs to no person yet has a null number. */
export function colourOf(number) {
  if (number == null) return "oklch(0.82 0 0)";
  return `oklch(${LIGHTNESSES[number % LIGHTNESSES.length]} 0.16 ${(GOLDEN_ANGLE * number + 280) % 360})`;
}

export const nameOf = (number) => (number == null ? "Someone" : `Person ${number}`);

export const swatch = (number) => h("span.swatch", { style: { background: colourOf(number) } });

export const personLink = (id, number) =>
  h("a.person", { href: href({ person: id }) }, swatch(number), nameOf(number));

export async function numberOf(personId, signal) {
  const person = personId && (await api(url`/people/${personId}`, { signal }).catch(nullIfGone));
  return person?.number ?? null;
}
