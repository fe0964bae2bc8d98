// The exported page's start: each step is worked out here, from the model that the file holds.

const exported = JSON.parse(byId("model").textContent);
const exportedRules = new Rules(exported);
const exportedPolicy = new Policy(exported, exportedRules);

// The value as the model reads it: a category, a number, or null for a code that means missing.
function encode([name, value]) {
  const { kind } = exportedRules.features.get(name);
  if (kind === "date") return [name, toDays(value)];
  return [name, exported.missing_codes.includes(value) ? null : value];
}

function rangeWarnings(values) {
  return [...values].flatMap(([name, value]) => {
    const feature = exportedRules.features.get(name);
    if (!feature.plausible || (feature.plausible[0] <= value && value <= feature.plausible[1])) return [];
    const found = `'${name}' is ${showNumber(feature, value)}`;
    return [`${found}, far outside its training range of ${showRange(feature)}. Check the value and its unit.`];
  });
}

// Takes and gives what POST /api/next does.
function nextStep({ known = {}, bought = {}, unavailable = [], pending = [] }) {
  const [rules, policy] = [exportedRules, exportedPolicy];
  const free = new Map(Object.entries(known).map(encode).filter(([, value]) => value !== null));
  const results = new Map([...Object.entries(bought).map(encode), ...unavailable.map((name) => [name, null])]);
  const { state, asked, waited } = rules.resume(policy, free, results, pending);
  const { answer, proba } = policy.classify(state);
  return {
    next: asked.filter((name) => !pending.includes(name)),
    pending: rules.inOrder(pending),
    price: rules.bill(state.bought, asked) - rules.bill(state.bought, pending),
    label: asked.length ? null : answer,
    proba: Object.fromEntries(exported.classes.map((label, at) => [label, proba[at]])),
    spent: rules.bill(state.bought),
    waits: state.waits,
    reason: reasonText(rules, policy, { ...state, waits: state.waits - waited }, asked),
    warnings: rangeWarnings(state.values),
  };
}

walk(exported, nextStep);
