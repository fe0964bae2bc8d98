// Where other values of one feature would take a case, as in cwcf/runtime/cases/what_if.py.

function exampleOf({ low, high }) {
  const [hasLow, hasHigh] = [low, high].map((end) => Number.isFinite(end.value));
  if (hasHigh && high.after) return high.value;
  if (hasHigh) return hasLow ? low.value / 2 + high.value / 2 : high.value - 1 - Math.abs(high.value);
  return hasLow ? low.value + 1 + Math.abs(low.value) : 0;
}

const areAlike = (outcomes) => outcomes.every(({ key }) => key === outcomes[0].key);

class Situation {
  // `told` holds the values as they were given.
  constructor(history, policy, asked, told) {
    Object.assign(this, { history, rules: history.rules, policy, state: history.state, asked, waited: history.isMidWait, told });
  }

  // The number line, cut at the policy's thresholds and around prerequisites' values.
  stretches(name) {
    const required = [...this.rules.features.values()].flatMap((feature) => feature.requires).filter((need) => need.feature === name);
    const bounds = [NO_LOW, ...this.policy.bounds(name), ...required.map(requiredBy).flatMap(boundsOf), NO_HIGH].sort(compareBounds);
    return bounds.slice(1).map((high, at) => ({ low: bounds[at], high })).filter(({ low, high }) => compareBounds(low, high) < 0);
  }

  // Returns the outcome with this value: as the feature's result if it is asked for, or else in
  // place of the one in hand.
  outcome(name, value) {
    const { rules, policy, state } = this;
    const [isAsked, others] = [this.asked.includes(name), this.asked.filter((other) => other !== name)];
    const waits = state.waits + (!others.length && (this.waited || rules.isDelayed(name)));
    const booked = isAsked ? { ...rules.record(state, [name], new Map([[name, value]])), waits } : state;
    const after = inUse(rules, booked, new Map([...state.given, [name, value]]));
    const outcome = { answer: policy.classify(after).answer, next: isAsked && others.length ? others : rules.nextRound(after, policy) };
    return { ...outcome, key: JSON.stringify(outcome) };
  }

  // That outcome, and where a new case with the value and with this case's other results would get.
  bothOutcomes(name, value) {
    const { rules, policy, history } = this;
    const changed = (values) => (values.has(name) ? new Map([...values, [name, value]]) : values);
    const results = changed(history.results);
    let state = rules.withGiven(history.atTheStart(), changed(history.known));
    let asked;
    while ((asked = rules.nextRound(state, policy)).length && asked.every((own) => results.has(own))) state = rules.record(state, asked, results);
    const lacking = asked.filter((own) => !results.has(own));
    return { key: JSON.stringify([this.outcome(name, value).key, policy.classify(state).answer, lacking]) };
  }

  // Groups the feature's values by outcome: [{words, answer, next}].
  runs(name) {
    const feature = this.rules.features.get(name);
    const choices = choicesOf(feature);
    const runs = [];
    for (const part of choices.length ? choices : this.stretches(name)) {
      const outcome = this.outcome(name, choices.length ? part : exampleOf(part));
      const run = (choices.length ? runs : runs.slice(-1)).find(({ key }) => key === outcome.key);
      if (run) run.parts.push(part);
      else runs.push({ ...outcome, parts: [part] });
    }
    const words = (parts) => (choices.length ? among(feature, parts) : between(feature, { low: parts[0].low, high: parts.at(-1).high }));
    return runs.map((run) => ({ ...run, words: words(run.parts) }));
  }

  // A result in words, and whether another value of it alone would change the outcome. If one would,
  // the words take in the values around it that would not.
  ground(name) {
    const [feature, value] = [this.rules.features.get(name), this.state.given.get(name)];
    if (choicesOf(feature).includes(value)) {
      return { words: showValue(feature, value), decides: !areAlike(choicesOf(feature).map((other) => this.bothOutcomes(name, other))) };
    }
    const stretches = this.stretches(name);
    const outcomes = stretches.map((stretch) => this.bothOutcomes(name, exampleOf(stretch)));
    const decides = !areAlike(outcomes);
    let first = stretches.findIndex((stretch) => holds(stretch, value));
    let last = first;
    while (decides && outcomes[first - 1]?.key === outcomes[first].key) first -= 1;
    while (decides && outcomes[last + 1]?.key === outcomes[last].key) last += 1;
    return { words: between(feature, { low: stretches[first].low, high: stretches[last].high }), decides };
  }

  // As `ground`, but with the value itself, since an estimate may also vary between two thresholds.
  groundOfEstimate(name) {
    const [feature, value] = [this.rules.features.get(name), this.state.given.get(name)];
    const others = choicesOf(feature).length ? choicesOf(feature) : [...this.stretches(name).map(exampleOf), value + 1 + Math.abs(value)];
    return { words: showValue(feature, value), decides: !areAlike([value, ...others].map((other) => this.bothOutcomes(name, other))) };
  }

  // Whether the case goes the same way wherever in the stretch `possible` the feature's value lies.
  isSettledBy(name, possible) {
    const parts = this.stretches(name).map(({ low, high }) => ({
      low: [low, possible.low].sort(compareBounds)[1],
      high: [high, possible.high].sort(compareBounds)[0],
    }));
    const values = parts.filter(({ low, high }) => compareBounds(low, high) < 0).map(exampleOf);
    return areAlike([this.state.given.get(name), ...values].map((value) => this.outcome(name, value)));
  }
}
