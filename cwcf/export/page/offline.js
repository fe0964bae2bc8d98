// The exported page's start: each step is worked out here, from the model that the file holds.

const exported = JSON.parse(byId("model").textContent);
const exportedRules = new Rules(exported);
const exportedPolicy = new Policy(exported, exportedRules);

// The value as the model reads it, or null for a code that means missing.
function encode([name, value]) {
  return [name, exported.missing_codes.includes(value) ? null : encodeValue(exportedRules.features.get(name), value)];
}

function warningsAbout(now) {
  const { told } = now;
  const features = now.rules.inOrder(now.state.given.keys()).map((name) => now.rules.features.get(name));
  const farOut = features.flatMap((feature) => {
    const value = now.state.given.get(feature.name);
    if (!feature.plausible || (feature.plausible[0] <= value && value <= feature.plausible[1])) return [];
    const found = `'${labelOf(feature)}' is ${told.get(feature.name)}`;
    return [`${found}, far outside its training range of ${showRange(feature)}. Check the value and its unit.`];
  });
  const unsettled = features.flatMap((feature) => {
    const possible = censored(feature, told.get(feature.name));
    if (!possible || now.isSettledBy(feature.name, possible)) return [];
    const found = `${labelOf(feature)} is ${told.get(feature.name)}, which does not settle this step: values in that range lead different ways.`;
    return [`${found} It is taken as just past its limit. Give the exact value if you can.`];
  });
  return [...farOut, ...unsettled];
}

// As the library does. `values` are the case's, with null for those that cannot be had.
function checkStake(values) {
  const name = exported.terms.stake?.feature;
  const value = values.get(name);
  if (value !== null && !(value < 0)) return;
  const label = labelOf(exportedRules.features.get(name));
  throw new Error(`The case: '${label}' is ${value === null ? "blank" : "negative"}, and it sets what a mistake costs. Give 0 or more.`);
}

// Takes and gives what POST /api/next does.
function nextStep({ known = {}, bought = {}, unavailable = [], pending = [], rounds = null }) {
  const [rules, policy] = [exportedRules, exportedPolicy];
  const free = new Map(Object.entries(known).map(encode).filter(([, value]) => value !== null));
  const results = new Map([...Object.entries(bought).map(encode), ...unavailable.map((name) => [name, null])]);
  checkStake(new Map([...free, ...results]));
  const standing = rules.resume(policy, free, results, pending, rounds);
  const now = new Situation(rules, policy, standing, new Map([...Object.entries(known), ...Object.entries(bought)]));
  const { state, asked, waited } = standing;
  const { answer, proba } = policy.classify(state);
  return {
    next: asked.filter((name) => !pending.includes(name)),
    pending: rules.inOrder(pending),
    price: rules.bill(rules.paid(state), asked) - rules.bill(rules.paid(state), pending),
    label: asked.length ? null : answer,
    proba: Object.fromEntries(exported.classes.map((label, at) => [label, proba[at]])),
    spent: rules.bill(rules.paid(state)),
    ordered: rules.bill(rules.paid(state), pending) - rules.bill(rules.paid(state)),
    waits: state.waits + waited,
    rounds: standing.rounds,
    set_aside: rules.inOrder(state.given.keys()).filter((name) => !state.values.has(name)),
    reason: exported.hints ? reasonText(now) : "",
    warnings: warningsAbout(now),
  };
}

walk(exported, nextStep);
