// One case, and the steps that change it. Each step gives a new case, and leaves the old one as it was.
//   name     shown on the page, and in the name of its file
//   entries  a Map from a feature's name to {status, value}
//   rounds   the lists of features that were ordered together; null until they are inferred
//   drafts   a Map from a feature's name to what its field holds, {status, text}, until it is entered
//   aside    null, or {name, known, draft} while one value is corrected or is entered as known
//   before   the case that Back leads to; null at its start
// Saved, it is what cwcf/runtime/cases/case_file.py reads.

const WITH_VALUES = ["known", "bought"];
const NAMES_ONLY = ["unavailable", "pending"];

const without = (map, names) => new Map([...map].filter(([name]) => !names.includes(name)));
const draftOf = (entry) => ({ status: entry?.status, text: String(entry?.value ?? "") });
const isBlank = (draft) => !draft.text.trim() && !NAMES_ONLY.includes(draft.status);
const areSame = (a, b) => a.text === b.text && (a.text !== "" || a.status === b.status);

const newCase = (name) => ({ name, entries: new Map(), rounds: [], drafts: new Map(), aside: null, before: null });
const renamed = (now, name) => ({ ...now, name });
const withAside = (now, aside) => ({ ...now, aside });

function withDraft(now, name, draft) {
  const isNew = !areSame(draft, draftOf(now.entries.get(name))) && !(isBlank(draft) && !now.entries.has(name));
  if (now.aside) return withAside(now, { ...now.aside, draft: isNew ? draft : undefined });
  return { ...now, drafts: isNew ? new Map([...now.drafts, [name, draft]]) : without(now.drafts, [name]) };
}

// `entered` is a Map like `entries`.
function withEntries(now, entered) {
  const drafts = without(now.drafts, [...entered.keys()]);
  return { ...now, entries: new Map([...now.entries, ...entered]), drafts, aside: null, before: now };
}

function withoutEntry(now, name) {
  const rounds = now.rounds?.map((round) => round.filter((other) => other !== name)) ?? null;
  return { ...now, entries: without(now.entries, [name]), rounds, aside: null, before: now };
}

// The fields of the step that is taken back hold what was typed there.
const stepBack = (now) => ({ ...now.before, name: now.name, drafts: new Map([...now.before.drafts, ...now.drafts]), aside: null });

// The body of POST /api/next.
function toRequest({ name, entries, rounds }, model) {
  const having = (status) => [...entries].filter(([, entry]) => entry.status === status);
  const values = (status) => [status, Object.fromEntries(having(status).map(([own, entry]) => [own, entry.value]))];
  const names = (status) => [status, having(status).map(([own]) => own)];
  return { name, model: model.fingerprint, ...Object.fromEntries([...WITH_VALUES.map(values), ...NAMES_ONLY.map(names)]), rounds };
}

// The case in a file's content. A file of an earlier release has no name, model or rounds.
function fromFile(content, model, fallbackName) {
  const isMapping = (part) => Object.getPrototypeOf(part ?? 0) === Object.prototype;
  const notACase = new Error('It is no saved case. Choose a file that "Save this case" wrote.');
  if (!isMapping(content)) throw notACase;
  const { name, model: fingerprint, saved: _, rounds = null, ...parts } = content;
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
      if (given !== null) entries.set(feature.name, { status, value: readValue(feature, given, model.decimal) });
      else if (status !== "known") entries.set(feature.name, { status: hasValues ? "unavailable" : status });
    }
  }
  if (rounds !== null && !(Array.isArray(rounds) && rounds.every(Array.isArray))) throw notACase;
  const named = rounds?.map((round) => round.map((own) => featureOf(own).name)) ?? null;
  return { ...newCase(String(name ?? fallbackName)), entries, rounds: named };
}
