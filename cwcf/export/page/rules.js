// What may be bought and what must be, as in cwcf/problem/. Features go by name, in the model's order.
// A state is {values: Map, bought: Set, unavailable: Set, waits}.

const BUDGET_SLACK = 1 + 1e-9;
const union = (...sets) => new Set(sets.flatMap((each) => [...each]));

class Rules {
  constructor({ features, terms }) {
    this.features = new Map(features.map((each) => [each.name, each]));
    this.names = [...this.features.keys()];
    this.mandatory = this.names.filter((name) => this.features.get(name).mandatory);
    this.budget = (terms.budget ?? Infinity) * BUDGET_SLACK;
    this.maxWaits = terms.max_waits ?? Infinity;
    this.groups = terms.groups.map(({ name, fee }) => ({
      fee,
      members: this.names.filter((each) => this.features.get(each).group === name),
    }));
    // A group whose features all have price 0: one purchase shows them all.
    this.bundles = this.groups.filter(({ members }) => members.every((each) => !this.features.get(each).price));
  }

  isDelayed = (name) => this.features.get(name).delayed;
  needs = (name) => this.features.get(name).requires.map((each) => each.feature);
  inOrder = (...sets) => ((all) => this.names.filter((name) => all.has(name)))(union(...sets));

  bill(...sets) {
    const all = union(...sets);
    const fees = this.groups.filter(({ members }) => members.some((each) => all.has(each))).map((each) => each.fee);
    return [...[...all].map((name) => this.features.get(name).price), ...fees].reduce((sum, each) => sum + each, 0);
  }

  withBundles(names) {
    const all = new Set(names);
    const touched = this.bundles.filter(({ members }) => members.some((each) => all.has(each)));
    return this.inOrder(all, ...touched.map((each) => each.members));
  }

  isRuledOut({ values }, name) {
    const differs = ({ feature, value }) => value !== null && values.has(feature) && values.get(feature) !== value;
    return this.features.get(name).requires.some(differs);
  }

  // Mandatory features that may yet apply, and those that tell whether they do.
  owed(state) {
    const isLost = (name) =>
      state.unavailable.has(name) ||
      this.isRuledOut(state, name) ||
      this.needs(name).some((each) => !state.values.has(each) && isLost(each));
    const isOpen = (name) => !state.values.has(name) && !isLost(name);
    const owed = new Set(this.mandatory.filter(isOpen));
    for (const name of owed) for (const each of this.needs(name)) owed.add(each);
    return [...owed].filter(isOpen);
  }

  // Whether it can be asked for on top of `basket`. Money for the mandatory tests is held back.
  isForSale(state, name, basket = []) {
    return (
      !state.values.has(name) &&
      !state.unavailable.has(name) &&
      !this.isRuledOut(state, name) &&
      this.needs(name).every((each) => state.values.has(each)) &&
      !(this.isDelayed(name) && state.waits >= this.maxWaits) &&
      (this.budget === Infinity || this.bill(state.bought, this.owed(state), basket, [name]) <= this.budget)
    );
  }

  affordable(state, wanted) {
    const basket = [];
    for (const name of wanted) if (this.isForSale(state, name, basket)) basket.push(name);
    return basket;
  }

  // What to ask for now. What is mandatory or paid for already comes first; delayed mandatory
  // tests go out with the policy's first delayed ones.
  nextRound(state, policy) {
    const owed = this.owed(state).filter((name) => this.isForSale(state, name));
    const paidFor = this.withBundles(state.bought).filter((name) => this.isForSale(state, name));
    let choice = [...owed, ...paidFor].filter((name) => !this.isDelayed(name));
    if (!choice.length) {
      const own = policy.choose(state);
      choice = !own.length || own.some(this.isDelayed) ? [...own, ...owed] : own;
    }
    const waiting = choice.some(this.isDelayed);
    const comesAlong = (name) => this.isForSale(state, name, choice) && (waiting || !this.isDelayed(name));
    return this.inOrder(choice, this.withBundles(choice).filter(comesAlong));
  }

  // Books the features `asked`, whose `results` are null where they were unavailable.
  record(state, asked, results) {
    const arrived = asked.filter((name) => results.get(name) !== null);
    return {
      values: new Map([...state.values, ...arrived.map((name) => [name, results.get(name)])]),
      bought: union(state.bought, arrived),
      unavailable: union(state.unavailable, asked.filter((name) => results.get(name) === null)),
      waits: state.waits + arrived.some(this.isDelayed),
    };
  }

  // Takes up a case. Results do not say how often it waited, so the policy's rounds are played again
  // as far as they were followed. Gives the state, what is open, and whether its wait is booked.
  resume(policy, known, results, pending) {
    let state = { values: known, bought: new Set(), unavailable: new Set(), waits: 0 };
    let left = [...results.keys()];
    let round = [];
    // A round of these is finished once begun.
    const together = union(this.names.filter(this.isDelayed), ...this.bundles.map((each) => each.members));
    while (together.size) {
      round = this.nextRound(state, policy);
      if (!round.length || !round.every((name) => left.includes(name))) break;
      state = this.record(state, round, results);
      left = left.filter((name) => !round.includes(name));
    }
    const begun = round.some((name) => together.has(name) && [...left, ...pending].includes(name));
    const before = state.waits;
    state = this.record(state, left, results);
    const rest = begun ? round.filter((name) => !results.has(name)) : [];
    const open = this.inOrder(this.bill(state.bought, rest, pending) <= this.budget ? rest : [], pending);
    const asked = open.length ? open : this.nextRound(state, policy);
    return { state, asked, waited: open.length > 0 && state.waits > before };
  }
}
