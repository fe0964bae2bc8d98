// What may be bought and what must be, as in cwcf/core/. Features go by name, in the model's order.
// A state is {given: Map, values: Map, bought: Set, unavailable: Set, waits}. `values` are those
// of the `given` that apply.

const BUDGET_SLACK = 1 + 1e-9;
const union = (...sets) => new Set(sets.flatMap((set) => [...set]));

// A set of values is {among} or has bounds such as {above, at_most}. A missing value is in no set.
const isAmong = ({ among, above = -Infinity, at_least = -Infinity, below = Infinity, at_most = Infinity }, value) =>
  value !== undefined &&
  (among ? among.includes(value) : typeof value === "string" || (value > above && value >= at_least && value < below && value <= at_most));

// Where a set of numbers begins and ends. A bound lies just `after` its `value`, or else just before it.
function boundsOf({ among = [], above, at_least, below, at_most }) {
  const placed = (values, after) => [...among, ...values].filter((value) => typeof value === "number").map((value) => ({ value, after }));
  return [...placed([at_least, below], false), ...placed([above, at_most], true)];
}

// The values that meet a prerequisite.
const requiredBy = (need) => (need.value === null ? need : { among: [need.value] });

// Those values in words, as in cwcf/plans/wording.py.
function showRequired(feature, values) {
  if (values.among?.length === 1) return showValue(feature, values.among[0]);
  const choices = choicesOf(feature).filter((value) => isAmong(values, value));
  const low = [NO_LOW, ...boundsOf({ above: values.above, at_least: values.at_least })].at(-1);
  const high = [NO_HIGH, ...boundsOf({ below: values.below, at_most: values.at_most })].at(-1);
  if (!values.among && low === NO_LOW && high === NO_HIGH) return "in hand";
  if (choices.length && choices.length === (values.among ?? choices).length) return among(feature, choices);
  return values.among ? listed(values.among.map((value) => showValue(feature, value)), "or") : between(feature, { low, high });
}

class Rules {
  constructor({ features, terms }) {
    this.features = new Map(features.map((feature) => [feature.name, feature]));
    this.names = [...this.features.keys()];
    this.mandatory = this.names.filter((name) => this.features.get(name).mandatory);
    this.budget = (terms.budget ?? Infinity) * BUDGET_SLACK;
    this.maxWaits = terms.max_waits ?? Infinity;
    this.groups = terms.groups.map(({ name, fee }) => ({
      fee,
      members: this.names.filter((own) => this.features.get(own).group === name),
    }));
    // A bundle is a group whose features all have price 0, so buying one of them gives them all.
    this.bundles = this.groups.filter(({ members }) => members.every((member) => !this.features.get(member).price));
  }

  isDelayed = (name) => this.features.get(name).delayed;
  needs = (name) => this.features.get(name).requires.map((need) => need.feature);
  inOrder = (...sets) => ((all) => this.names.filter((name) => all.has(name)))(union(...sets));

  bill(...sets) {
    const all = union(...sets);
    const fees = this.groups.filter(({ members }) => members.some((member) => all.has(member))).map(({ fee }) => fee);
    return [...[...all].map((name) => this.features.get(name).price), ...fees].reduce((sum, amount) => sum + amount, 0);
  }

  // The features on the bill, including those that are billed though they gave no result.
  paid = (state) => union(state.bought, [...state.unavailable].filter((name) => this.features.get(name).billed_if_unavailable));

  withBundles(names) {
    const all = new Set(names);
    const touched = this.bundles.filter(({ members }) => members.some((member) => all.has(member)));
    return this.inOrder(all, ...touched.map((bundle) => bundle.members));
  }

  isRuledOut({ values }, name) {
    const differs = (need) => values.has(need.feature) && !isAmong(requiredBy(need), values.get(need.feature));
    return this.features.get(name).requires.some(differs);
  }

  // The state with these values, of which those that a prerequisite's value rules out are set aside.
  withGiven(state, given) {
    const isBarred = (name) => this.isRuledOut({ values: given }, name) || this.needs(name).some(isBarred);
    return { ...state, given, values: new Map([...given].filter(([name]) => !isBarred(name))) };
  }

  // Mandatory features that may yet apply, and those that tell whether they do.
  owed(state) {
    const isLost = (name) =>
      state.unavailable.has(name) ||
      this.isRuledOut(state, name) ||
      this.needs(name).some((needed) => !state.values.has(needed) && isLost(needed));
    const isOpen = (name) => !state.values.has(name) && !isLost(name);
    const owed = new Set(this.mandatory.filter(isOpen));
    for (const name of owed) for (const needed of this.needs(name)) owed.add(needed);
    return [...owed].filter(isOpen);
  }

  // What adds nothing to the bill may be asked for even in a case that has passed its budget.
  isFree = (state, name) => this.bill(this.paid(state), [name]) === this.bill(this.paid(state));

  // Whether it can be asked for on top of `basket`. Money for the mandatory tests is held back.
  isForSale(state, name, basket = []) {
    return (
      !state.values.has(name) &&
      !state.unavailable.has(name) &&
      !this.isRuledOut(state, name) &&
      this.needs(name).every((needed) => state.values.has(needed)) &&
      !(this.isDelayed(name) && state.waits >= this.maxWaits) &&
      (this.budget === Infinity || this.bill(this.paid(state), this.owed(state), basket, [name]) <= this.budget || this.isFree(state, name))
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

  // Returns the state after booking the features `asked`, whose `results` are null where they were
  // unavailable.
  record(state, asked, results) {
    const arrived = asked.filter((name) => results.get(name) !== null);
    const booked = {
      bought: union(state.bought, arrived),
      unavailable: union(state.unavailable, asked.filter((name) => results.get(name) === null)),
      waits: state.waits + arrived.some(this.isDelayed),
    };
    return this.withGiven(booked, new Map([...state.given, ...arrived.map((name) => [name, results.get(name)])]));
  }
}
