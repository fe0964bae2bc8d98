// Values as people type and read them. A date is ISO text in a case, and days since 1970 in a model.

const DAY = 86400000;
const BEYOND = 1e-5; // how far past its limit <2.5 lies, as the library has it

const money = (amount) => String(Number(amount.toPrecision(10)));
// Never rounded to none or all, which an estimate cannot promise.
const percent = (share) => (share < 0.005 ? "under 1%" : share > 0.995 ? "over 99%" : `${Math.round(100 * share)}%`);

function toDays(text) {
  const parts = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?$/.exec(text);
  const iso = parts && `${parts[1]}T${parts[2] ?? "00:00"}${parts[3] ?? ":00"}.000Z`;
  return iso && new Date(iso).toJSON() === iso ? Date.parse(iso) / DAY : NaN;
}

function showNumber(feature, number) {
  if (feature.kind !== "date") return String(number);
  const moment = new Date(Math.round(number * 86400) * 1000).toJSON().slice(0, 19);
  return moment.replace("T", " ").replace(/:00$/, "").replace(/ 00:00$/, "");
}

const showRange = (feature) => feature.range.map((end) => showNumber(feature, end)).join(" to ");

// What was typed or saved, as a case holds it. What cannot be read throws the cause and the cure.
function readValue(feature, given) {
  const refuse = (wanted) => {
    throw new Error(`${feature.name} takes ${wanted}, not ${JSON.stringify(given)}.`);
  };
  if (feature.kind === "category") {
    return feature.categories.includes(String(given)) ? String(given) : refuse("one of its categories");
  }
  if (typeof given === "boolean" && feature.kind === "flag") return Number(given);
  const text = String(given).normalize("NFKC").replace("\u2212", "-").trim();
  if (feature.kind === "date") {
    return Number.isNaN(toDays(text)) ? refuse("a date such as 2024-03-31 or 2024-03-31 14:30") : text;
  }
  const parts = /^([<>]=?|[≤≥])?\s*([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)$/i.exec(text);
  const number = parts && Number(parts[2].replace(",", "."));
  if (!Number.isFinite(number)) refuse("a number such as 1234.5");
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(parts[2])) {
    refuse(`${parts[2].replace(",", "")} or ${parts[2].replace(",", ".")}, whichever you mean`);
  }
  if (!parts[1]) return number;
  const step = BEYOND * (Math.abs(number) || BEYOND);
  return "<≤".includes(parts[1][0]) ? number - step : number + step;
}

// A case is a Map from a feature's name to {status, value}. Saved, it is the body of /api/next.
function toRequest(entries) {
  const having = (status) => [...entries].filter(([, entry]) => entry.status === status);
  const values = (status) => Object.fromEntries(having(status).map(([name, entry]) => [name, entry.value]));
  const names = (status) => having(status).map(([name]) => name);
  return { known: values("known"), bought: values("bought"), unavailable: names("unavailable"), pending: names("pending") };
}

function fromRequest(request, features) {
  const isMapping = (part) => Object.getPrototypeOf(part ?? 0) === Object.prototype;
  const notACase = new Error('It is no saved case. Choose a file that "Save this case" wrote.');
  if (!isMapping(request)) throw notACase;
  const entries = new Map();
  for (const [status, part] of Object.entries(request)) {
    const hasValues = ["known", "bought"].includes(status) && isMapping(part);
    if (!hasValues && !(["unavailable", "pending"].includes(status) && Array.isArray(part))) throw notACase;
    for (const [name, given] of hasValues ? Object.entries(part) : part.map((name) => [name, null])) {
      if (!features.has(name)) throw new Error(`This model has no feature ${name}. Open the case on the page that saved it.`);
      if (entries.has(name)) throw new Error(`It gives ${name} twice. Remove one of them.`);
      if (given !== null) entries.set(name, { status, value: readValue(features.get(name), given) });
      else if (status !== "known") entries.set(name, { status: hasValues ? "unavailable" : status });
    }
  }
  return entries;
}
