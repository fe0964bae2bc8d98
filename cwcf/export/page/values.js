// Values as people type them and as a model reads them. tests/fixtures/agreed.json holds the cases
// on which this and Python must agree. A case holds a date, a time and a value such as <0.5 as text.

const DAY = 86400000;
const BEYOND = 1e-5; // <2.5 is read as lying this share past its limit, as in the library
const OTHER = "(any other)"; // as a last category, it stands for every one that is not listed
const NUMBER = /^([<>]=?|[≤≥])?\s*([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)$/i;
const THOUSAND = /^[+-]?[1-9]\d{0,2}([.,])\d{3}$/; // ambiguous: 1,234 may also have three decimals

function dateToDays(text) {
  const parts = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(?:(:\d\d)(\.\d{3})?)?)?$/.exec(text);
  const iso = parts && `${parts[1]}T${parts[2] ?? "00:00"}${parts[3] ?? ":00"}${parts[4] ?? ".000"}Z`;
  return iso && new Date(iso).toJSON() === iso ? Date.parse(iso) / DAY : NaN;
}

function timeToDays(text) {
  const parts = /^(-?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/.exec(text);
  return parts ? ((parts[1] ? -1 : 1) * (3600 * parts[2] + 60 * parts[3] + Number(parts[4] ?? 0))) / 86400 : NaN;
}

const CLOCKS = {
  date: { toDays: dateToDays, example: "a date such as 2024-03-31 or 2024-03-31 14:30", placeholder: "YYYY-MM-DD" },
  time: { toDays: timeToDays, example: "a time such as 14:30", placeholder: "HH:MM" },
};

// Parses what was typed or saved into the form that a case holds. An error gives the cause and the
// cure.
// `decimal` is the mark of the model's training table.
function readValue(feature, given, decimal) {
  const refuse = (wanted) => {
    throw new Error(`${labelOf(feature)} takes ${wanted}, not ${JSON.stringify(given)}.`);
  };
  if (typeof given === "object") refuse("one value");
  if (feature.kind === "category") {
    const isTaken = feature.categories.includes(String(given)) || feature.categories.at(-1) === OTHER;
    return isTaken ? String(given) : refuse("one of its categories");
  }
  if (typeof given === "boolean" && feature.kind === "flag") return Number(given);
  const text = String(given).normalize("NFKC").replace("\u2212", "-").trim();
  const clock = CLOCKS[feature.kind];
  if (clock) return Number.isNaN(clock.toDays(text)) ? refuse(clock.example) : text;
  if (typeof given === "number") return given;
  const [, sign, digits] = NUMBER.exec(text) ?? [];
  const number = Number(digits?.replace(",", "."));
  if (!Number.isFinite(number)) refuse("a number such as 1234.5");
  const mark = THOUSAND.exec(digits)?.[1];
  if (mark && mark !== (decimal ?? ".")) {
    refuse(`${digits.replace(mark, "")} or ${digits.replace(mark, decimal ?? ".")}, whichever you mean`);
  }
  // Add a digit, so that 1.234 is not read as a thousand where the decimal mark is a comma.
  return sign ? `${sign}${number}${THOUSAND.test(number) ? "0" : ""}` : number;
}

// For a value such as <0.5, returns the range of numbers that it may be. For any other, null.
function censored(feature, value) {
  if (typeof value !== "string" || feature.categories || CLOCKS[feature.kind]) return null;
  const [, sign, digits] = NUMBER.exec(value);
  const isUpper = "<≤".includes(sign[0]);
  const end = { value: Number(digits), after: isUpper !== ["<", ">"].includes(sign) };
  return isUpper ? { low: NO_LOW, high: end } : { low: end, high: NO_HIGH };
}

// A case's value as the model reads it: a category or a number.
function encodeValue(feature, value) {
  if (feature.categories) return feature.categories.includes(value) ? value : OTHER;
  if (feature.whole_days) return Math.floor(dateToDays(value)); // so that "on or before" takes in all of a day
  if (CLOCKS[feature.kind]) return CLOCKS[feature.kind].toDays(value);
  const range = censored(feature, value);
  if (!range) return value;
  const [limit, direction] = range.low === NO_LOW ? [range.high.value, -1] : [range.low.value, 1];
  return limit + direction * BEYOND * (Math.abs(limit) || BEYOND);
}
