// Features, values and answers as people read them, as in cwcf/plans/wording.py.
// A bound is a place on the number line: just `after` its `value`, or else just before it.

const NO_LOW = { value: -Infinity, after: true };
const NO_HIGH = { value: Infinity, after: true };
const CONFUSING = /[,;:]|\bor\b|^(anything|in hand|unavailable|cannot be had)/;

const compareBounds = (a, b) => (a.value === b.value ? a.after - b.after : a.value - b.value);
const isBelow = (value, bound) => compareBounds({ value, after: false }, bound) < 0;
const holds = ({ low, high }, value) => !isBelow(value, low) && isBelow(value, high);

const money = (amount) => String(Number(amount.toPrecision(10)));
const labelOf = (feature) => feature.label ?? feature.name;
const showAnswer = (label) => (typeof label === "boolean" ? (label ? "True" : "False") : String(label));
const listed = (texts, conjunction) => [texts.slice(0, -1).join(", "), texts.at(-1)].filter(Boolean).join(` ${conjunction} `);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
// The values of a category or a flag; none for any other feature.
const choicesOf = (feature) => feature.categories ?? (feature.kind === "flag" ? [0, 1] : []);
// The user's words for values: [value, words] pairs.
const levelsOf = (feature) => Object.entries(feature.levels ?? {}).map(([key, words]) => [feature.categories ? key : Number(key), words]);

// Formats a share as a percentage, but never as 0% or 100%, which no estimate can promise.
function percent(share) {
  const whole = Math.floor(100 * share + 0.5 + 1e-9);
  return whole < 1 ? "under 1%" : whole > 99 ? "over 99%" : `${whole}%`;
}

// A number or a threshold with its unit. A date has its time of day, if its column has any.
function showAmount(feature, number) {
  if (!CLOCKS[feature.kind]) return [String(number), feature.unit].filter(Boolean).join(" ");
  const nearest = Math.round(number * DAY);
  // Round down, so that the same values lie below it.
  const whole = nearest - (nearest / DAY > number);
  if (feature.kind === "date") {
    const moment = new Date(whole).toJSON().replace("T", " ").replace(/(:00)?\.000Z$|Z$/, "");
    return feature.whole_days ? moment.replace(/ 00:00$/, "") : moment;
  }
  const hours = String(Math.floor(Math.abs(whole) / 3600000)).padStart(2, "0");
  const rest = new Date(Math.abs(whole)).toJSON().slice(13, 23).replace(/(:00)?\.000$/, "").replace(/(\.\d+?)0+$/, "$1");
  return `${whole < 0 ? "-" : ""}${hours}${rest}`;
}

// One value, as a case holds it or as the model reads it.
function showValue(feature, value) {
  const words = levelsOf(feature).find(([own]) => own === value)?.[1];
  if (words || typeof value === "number") return words ?? showAmount(feature, value);
  return censored(feature, value) && feature.unit ? `${value} ${feature.unit}` : value;
}

const showRange = (feature) => feature.range.map((end) => showAmount({ kind: feature.kind }, end).replace(/ 00:00$/, "")).join(" to ");

// The numbers of a stretch, with the user's words for the codes among them.
function between(feature, { low, high }) {
  if (low.value === high.value) return showValue(feature, low.value);
  const atADay = (end) => (feature.whole_days && end.value % 1 ? { value: Math.floor(end.value), after: true } : end);
  const forDates = feature.whole_days ? [["on or after", "after"], ["before", "on or before"]] : [["from", "after"], ["before", "up to"]];
  const [lower, upper] = feature.kind === "date" ? forDates : [["at least", "above"], ["below", "at most"]];
  const ends = [[lower, atADay(low)], [upper, atADay(high)]].filter(([, end]) => Number.isFinite(end.value));
  if (!ends.length) return "anything";
  const named = levelsOf(feature).filter(([code]) => holds({ low, high }, code)).sort((a, b) => a[0] - b[0]);
  const range = ends.map(([words, end]) => `${words[Number(end.after)]} ${showAmount(feature, end.value)}`).join(" and ");
  return named.length ? `${range} (${named.map(([, words]) => words).join(", ")})` : range;
}

// Lists some values of a category or a flag. If they include the catch-all level, it says "anything
// but" the others.
function among(feature, values) {
  const needsQuotes = choicesOf(feature).some((value) => CONFUSING.test(showValue(feature, value)));
  const list = (some) => listed(some.map((value) => (needsQuotes ? `“${showValue(feature, value)}”` : showValue(feature, value))), "or");
  if (feature.categories?.at(-1) !== OTHER || !values.includes(OTHER)) return list(values);
  const taken = new Set(values);
  const rest = feature.categories.filter((value) => !taken.has(value));
  return rest.length ? `anything but ${list(rest)}` : "anything";
}
