// The exported page's entry point. Each step is worked out here, from the model that the file
// holds.

const exported = JSON.parse(byId("model").textContent);
const exportedRules = new Rules(exported);
const exportedPolicy = new Policy(exported, exportedRules);
const exportedLimits = new Limits(exported);

// The value as the model reads it, or null for a code that means missing.
function encode([name, value]) {
  return [name, meansMissing(exported, value) ? null : encodeValue(exportedRules.features.get(name), value)];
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

// Works out the next step. Its argument and its result are those of POST /api/next.
function nextStep({ known = {}, bought = {}, unavailable = [], pending = [], rounds = null, waited = [] }) {
  const [rules, policy, limits] = [exportedRules, exportedPolicy, exportedLimits];
  const free = new Map(Object.entries(known).map(encode).filter(([, value]) => value !== null));
  const results = new Map([...Object.entries(bought).map(encode), ...unavailable.map((name) => [name, null])]);
  const stated = new CaseHistory(rules, { known: free, results, pending, rounds: rounds ?? [], waited });
  const history = (rounds ? stated : stated.withInferredRounds(policy)).replanned();
  const [asked, { awaited }] = [history.asked(policy), history];
  const now = new Situation(history, policy, asked, new Map([...Object.entries(known), ...Object.entries(bought)]));
  const { answer, proba, estimate } = policy.classify(history.state);
  const [stoppedBy, whyItStops] = asked.length ? [[], null] : limits.whyItStops(history);
  return {
    next: asked.filter((name) => !awaited.includes(name)),
    pending: awaited,
    price: history.billWith(asked) - history.billWith(awaited),
    label: asked.length ? null : answer,
    proba: Object.fromEntries(exported.classes.map((label, at) => [label, proba[at]])),
    ...(exported.score && { estimate }),
    spent: history.billWith([]),
    ordered: history.billWith(awaited) - history.billWith([]),
    waits: history.booked.waits,
    rounds: asked.length && !history.open.length ? [...history.rounds, asked] : history.rounds,
    waited: [...history.waited],
    set_aside: history.setAside(),
    cannot_order: limits.cannotOrder(history),
    why_it_stops: whyItStops,
    stopped_by: stoppedBy,
    reason: exported.hints ? (exported.score ? estimateText : reasonText)(now) : "",
    warnings: [...limits.aboutPassed(history), ...warningsAbout(now)],
  };
}

walk(exported, nextStep);
