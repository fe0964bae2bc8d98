// What follows from the record of a case. cwcf/runtime/cases/history.py states the rules.
//   known    a Map of the values that were free
//   results  a Map of the values that were bought, with null for those that cannot be had
//   pending, waited  lists of names
//   rounds   lists of the names that were ordered together

const intersects = (names, others) => [...names].some((name) => others.has(name));

// The state without the values that are set aside: those that a prerequisite's value rules out,
// and those that were bought and now lack a prerequisite.
function inUse(rules, state, given = state.given) {
  const applicable = rules.withGiven(state, given);
  const isUsed = (name) => applicable.values.has(name) && (!state.bought.has(name) || rules.needs(name).every(isUsed));
  return { ...applicable, values: new Map([...applicable.values].filter(([name]) => isUsed(name))) };
}

class CaseHistory {
  constructor(rules, record) {
    Object.assign(this, record, { rules, record });
    const booked = rules.record(this.atTheStart(), [...this.results.keys()], this.results);
    this.waited = new Set(rules.inOrder(record.waited, booked.bought).filter(rules.isDelayed));
    this.booked = { ...inUse(rules, booked), waits: this.waitsWith([]) };
    // The pending tests that are not set aside.
    this.awaited = rules.inOrder(this.pending).filter((name) => this.hasPrerequisites(name));
    // The tests still due in the rounds: the awaited ones, and planned ones within the limits.
    const taken = [...this.awaited];
    for (const name of this.rounds.flat()) if (!this.hasEntry(name) && !this.obstacle(name, taken)) taken.push(name);
    this.open = rules.inOrder(taken);
    // A wait does not count against the cap until its round is over.
    this.isMidWait = this.rounds.some((round) => intersects(round, new Set(taken)) && intersects(round, this.waited));
    this.state = { ...this.booked, waits: this.booked.waits - this.isMidWait };
  }

  changed(parts, rules = this.rules) {
    return new CaseHistory(rules, { ...this.record, ...parts });
  }

  atTheStart() {
    return this.rules.withGiven({ bought: new Set(), unavailable: new Set(), waits: 0 }, this.known);
  }

  hasEntry(name) {
    return this.known.has(name) || this.results.has(name) || this.pending.includes(name);
  }

  hasPrerequisites(name) {
    return this.rules.needs(name).every((needed) => this.booked.values.has(needed)) && !this.rules.isRuledOut(this.booked, name);
  }

  // The number of waits once the results of `ordered` have come too.
  waitsWith(ordered) {
    const [delayed, placed] = [union(this.waited, ordered.filter(this.rules.isDelayed)), union(...this.rounds)];
    return this.rounds.filter((round) => intersects(round, delayed)).length + [...delayed].some((name) => !placed.has(name));
  }

  billWith(ordered) {
    return this.rules.bill(this.rules.paid(this.booked), ordered);
  }

  setAside() {
    const unused = [...this.booked.given.keys()].filter((name) => !this.booked.values.has(name));
    return this.rules.inOrder(unused, this.pending.filter((name) => !this.awaited.includes(name)));
  }

  asked(policy) {
    return this.open.length ? this.open : this.rules.nextRound(this.state, policy);
  }

  // What forbids ordering a feature on top of `ordered`, or null.
  obstacle(name, ordered) {
    const { rules } = this;
    if (!this.hasPrerequisites(name)) return "prerequisite";
    if (this.waitsWith([...ordered, name]) > Math.max(rules.maxWaits, this.waitsWith(ordered))) return "waits";
    if (rules.budget === Infinity || rules.isFree(this.booked, name)) return null;
    return this.billWith([...ordered, ...rules.owed(this.booked), name]) > rules.budget ? "budget" : null;
  }

  // What forbids ordering, after all, a test that is marked "cannot be had".
  obstacleToRetrying(name) {
    return this.changed({ results: without(this.results, [name]) }).obstacle(name, this.awaited);
  }

  // The limits that the case has gone past, counting the results that are still out.
  passed() {
    const over = { budget: this.billWith(this.awaited) > this.rules.budget, waits: this.waitsWith(this.awaited) > this.rules.maxWaits };
    return Object.keys(over).filter((limit) => over[limit]);
  }

  // Puts every order in exactly one round, and drops planned tests that no longer hold.
  replanned() {
    const begun = union(this.results.keys(), this.pending, this.waited);
    const [rounds, placed] = [[], new Set([...this.known.keys()].filter((name) => !begun.has(name)))];
    for (const names of [...this.rounds, begun]) {
      const round = this.rules.inOrder(names).filter((name) => !placed.has(name));
      if (!intersects(round, begun)) continue;
      rounds.push(round);
      for (const name of round) placed.add(name);
    }
    const whole = this.changed({ rounds });
    const kept = union(begun, whole.open);
    if (rounds.flat().every((name) => kept.has(name))) return whole;
    return this.changed({ rounds: rounds.map((round) => round.filter((name) => kept.has(name))) });
  }

  // Infers the rounds of a case that gives none, by replaying the policy, as in
  // cwcf/core/resuming.py.
  withInferredRounds(policy) {
    const { rules, results, pending } = this;
    const rounds = [];
    let [state, left, round] = [this.atTheStart(), [...results.keys()], []];
    // Once a round with delayed or bundled tests has begun, the rest of it is still due.
    const together = union(rules.names.filter(rules.isDelayed), ...rules.bundles.map((bundle) => bundle.members));
    while (together.size) {
      round = rules.nextRound(state, policy);
      if (!round.length || !round.every((name) => left.includes(name))) break;
      state = rules.record(state, round, results);
      left = left.filter((name) => !round.includes(name));
      rounds.push(round);
    }
    const begun = round.some((name) => together.has(name) && [...left, ...pending].includes(name));
    const over = rules.record(state, left, results).waits > state.waits && left.some((name) => !round.includes(name));
    const rest = begun && !over ? round.filter((name) => !results.has(name)) : [];
    const isAffordable = this.billWith([...rest, ...pending]) <= rules.budget;
    return this.changed({ rounds: [...rounds, [...left, ...pending, ...(isAffordable ? rest : [])]] });
  }
}
