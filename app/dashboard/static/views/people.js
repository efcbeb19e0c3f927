import { api, isPending, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { downloadButton } from "../lib/files.js";
import { dateAndTime, seconds } from "../lib/format.js";
import { heading, table, tableRow } from "../lib/layout.js";
import { personLink } from "../lib/people.js";
import { empty } from "../lib/states.js";

const COLUMNS = ["Person", "Seen by", "Tracks", "First seen", "Last seen"];

const row = (person) =>
  tableRow(COLUMNS, [
    personLink(person.id, person.number),
    person.cameras.join(", "),
    person.track_ids.length,
    dateAndTime(seconds(person.starts_at)),
    dateAndTime(seconds(person.ends_at)),
  ]);

export async function peopleView({ route, signal }) {
  const address = url`/scenes/${route.scene}/people`;
  const page = await api(`${address}?limit=50`, { signal });
  const save = page.items.length > 0 && downloadButton("Download CSV", `${address}.csv`, "people.csv");
  return h(
    ".page",
    heading(
      "People",
      "Tracks that are judged to be one individual. A person has a number and no name.",
      save,
    ),
    isPending(page) && h("p.remark", "Some tracks are still being grouped, so this list will change."),
    page.error && h("p.remark", page.error),
    table(page, COLUMNS, row, empty("Nobody yet", "People appear here as clips are analysed."), signal),
  );
}
