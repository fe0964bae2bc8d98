// One case on the page, and the steps that change it. Each step gives a new case, and leaves the old one as it was.
//   name     shown on the page, and in the name of its file
//   entries  a Map from a feature's name to {status, value}
//   rounds   the lists of features that were ordered together; null until they are inferred
//   waited   the delayed features whose results have come at any time
//   drafts   a Map from a feature's name to what was typed for it and is not entered: {text, ticked, known}
//   aside    null, or {name, known} while one value is corrected or is entered as known
//   before   the case that Back leads to; null at its start
// What follows from these is in cwcf/runtime/cases/history.py. Saved, it is what case_file.py there reads.

const WITH_VALUES = ["known", "bought"];
const NAMES_ONLY = ["unavailable", "pending"];

const without = (map, names) => new Map([...map].filter(([name]) => !names.includes(name)));
// What a field holds before anything is typed in it.
const draftOf = (entry) => ({ text: String(entry?.value ?? ""), ticked: NAMES_ONLY.includes(entry?.status) ? entry.status : null });

const newCase = (name) => ({ name, entries: new Map(), rounds: [], waited: [], drafts: new Map(), aside: null, before: null });
const renamed = (now, name) => ({ ...now, name });
const withAside = (now, aside) => ({ ...now, aside });
const withoutDraft = (now, name) => ({ ...now, drafts: without(now.drafts, [name]) });

function withDraft(now, name, { text, ticked }) {
  const entered = draftOf(now.entries.get(name));
  if (text.trim() === entered.text && ticked === entered.ticked) return withoutDraft(now, name);
  return { ...now, drafts: new Map([...now.drafts, [name, { text, ticked, known: Boolean(now.aside?.known) }]]) };
}

// Returns the case after one step, in which `entered` (a Map like `entries`) was given.
function withEntries(now, entered) {
  const drafts = without(now.drafts, [...entered.keys()]);
  return { ...now, entries: new Map([...now.entries, ...entered]), drafts, aside: null, before: now };
}

// Removes an entry. A bought value becomes pending in its own round, so to enter it again takes no
// new order and no new wait.
function withoutEntry(now, name) {
  const wasBought = now.entries.get(name).status === "bought";
  const entries = wasBought ? new Map([...now.entries, [name, { status: "pending" }]]) : without(now.entries, [name]);
  return { ...now, entries, aside: null, before: now };
}

// Undoes one step. What was typed for that step, and since, is kept as drafts.
const stepBack = (now) => ({ ...now.before, name: now.name, drafts: new Map([...now.before.drafts, ...now.drafts]), aside: null });

// The body of POST /api/next.
function toRequest({ name, entries, rounds, waited }, model) {
  const having = (status) => [...entries].filter(([, entry]) => entry.status === status);
  const values = (status) => [status, Object.fromEntries(having(status).map(([own, entry]) => [own, entry.value]))];
  const names = (status) => [status, having(status).map(([own]) => own)];
  return { name, model: model.fingerprint, ...Object.fromEntries([...WITH_VALUES.map(values), ...NAMES_ONLY.map(names)]), rounds, waited };
}

function toFile(now, model) {
  const drafts = now.drafts.size ? { drafts: Object.fromEntries(now.drafts) } : {};
  return { ...toRequest(now, model), ...drafts, saved: new Date().toJSON() };
}

// Reads a case from a saved file's content. A file of an earlier release may have no name, model,
// rounds or waited.
function fromFile(content, model, fallbackName) {
  const isMapping = (part) => Object.getPrototypeOf(part ?? 0) === Object.prototype;
  const notACase = new Error('It is no saved case. Choose a file that "Save this case" wrote.');
  if (!isMapping(content)) throw notACase;
  const { name, model: fingerprint, saved: _, rounds = null, waited = [], drafts = {}, ...parts } = content;
  if (fingerprint && fingerprint !== model.fingerprint) {
    throw new Error(`It belongs to model ${fingerprint}, and this is model ${model.fingerprint}. Open it on the page that saved it.`);
  }
  const featureOf = (own) => {
    const feature = model.features.find((candidate) => candidate.name === String(own));
    if (!feature) throw new Error(`This model has no feature ${own}. Open the case on the page that saved it.`);
    return feature;
  };
  const entries = new Map();
  for (const [status, part] of Object.entries(parts)) {
    const hasValues = WITH_VALUES.includes(status) && isMapping(part);
    if (!hasValues && !(NAMES_ONLY.includes(status) && Array.isArray(part))) throw notACase;
    for (const [own, given] of hasValues ? Object.entries(part) : part.map((own) => [own, null])) {
      const feature = featureOf(own);
      if (entries.has(feature.name)) throw new Error(`It gives ${own} twice. Remove one of them.`);
      const value = given === null ? null : readValue(feature, given, model.decimal);
      if (!meansMissing(model, value)) entries.set(feature.name, { status, value });
      else if (status !== "known") entries.set(feature.name, { status: hasValues ? "unavailable" : status });
    }
  }
  for (const [own, entry] of entries) checkStake(model, featureOf(own), entry);
  const areRounds = rounds === null || (Array.isArray(rounds) && rounds.every(Array.isArray));
  if (!areRounds || !Array.isArray(waited) || !isMapping(drafts) || !Object.values(drafts).every(isMapping)) throw notACase;
  const named = (names) => names.map((own) => featureOf(own).name);
  const typed = Object.entries(drafts).map(([own, { text, ticked, known }]) => [
    featureOf(own).name,
    { text: String(text ?? ""), ticked: NAMES_ONLY.includes(ticked) ? ticked : null, known: Boolean(known) },
  ]);
  return { ...newCase(String(name ?? fallbackName)), entries, rounds: rounds?.map(named) ?? null, waited: named(waited), drafts: new Map(typed) };
}

// The training table may have had codes for a missing value, such as -999.
const meansMissing = (model, value) => value === null || model.missing_codes.includes(value);
const isStake = (model, feature) => model.terms.stake?.feature === feature.name;

// A stake must be a number of 0 or more, as in the library.
function checkStake(model, feature, { status, value }) {
  if (!isStake(model, feature) || status === "pending") return;
  const number = status === "unavailable" ? NaN : encodeValue(feature, value);
  if (!(number >= 0)) throw new Error(`${labelOf(feature)} sets what a mistake costs, so it takes a number of 0 or more.`);
}
