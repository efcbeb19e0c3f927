// Times, amounts and probabilities as people read them. Times are Unix seconds; the API's are RFC 3339.

/** The wording that the page shares with the report. */
export const words = await (await fetch("/static/words.json")).json();

export const seconds = (stamp) => Date.parse(stamp) / 1000;
export const stamp = (time) => new Date(1000 * time).toISOString();

const timeOfDayFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const timeOfDay = (time) => timeOfDayFormat.format(1000 * time);
export const date = (time) => dateFormat.format(1000 * time);
export const dateAndTime = (time) => `${date(time)}, ${timeOfDay(time)}`;

/** Seconds as 0:07.5 or 2:01:07.5. */
export function elapsed(lengthS) {
  const tenths = Math.round(10 * Math.max(lengthS, 0));
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const span = ({ start_s, end_s }) => `${elapsed(start_s)} to ${elapsed(end_s)}`;

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export function size(bytes) {
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/** Never 0% or 100%: the matcher cannot be that sure. */
export function chance(probability) {
  if (probability > 0.99) return ">99%";
  return probability < 0.01 ? "<1%" : `${Math.round(100 * probability)}%`;
}

export const likelihood = (probability) => words.likelihoods.find(([least]) => probability >= least)[1];

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
