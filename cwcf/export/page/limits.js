// What the budget and the cap on waits do to a case, in words, as in cwcf/runtime/cases/limits.py.

class Limits {
  constructor(model) {
    [this.terms, this.isWritten] = [model.terms, model.written];
    this.features = new Map(model.features.map((feature) => [feature.name, feature]));
    const unlimited = { ...model, terms: { ...model.terms, budget: null, max_waits: null } };
    this.freeRules = new Rules(unlimited);
    this.freePolicy = new Policy(unlimited, this.freeRules);
  }

  label = (name) => labelOf(this.features.get(name));
  named = (limit) => (limit === "budget" ? `the budget of ${money(this.terms.budget)}` : `the cap of ${counted(this.terms.max_waits, "wait")}`);

  // Says why a case that asks for nothing more has stopped, as [the limits that stop it, a
  // sentence].
  whyItStops(history) {
    const unlimited = history.changed({}, this.freeRules);
    const left = this.freeRules.names.filter((name) => this.freeRules.isForSale(unlimited.state, name));
    if (!left.length) return [[], "No test is left to get."];
    const barred = left.filter((name) => history.obstacle(name, []));
    const wanted = barred.length ? unlimited.asked(this.freePolicy).filter((name) => barred.includes(name)) : [];
    if (!wanted.length && this.isWritten) return [[], "The protocol calls for no further test."];
    if (!wanted.length && barred.length < left.length) return [[], `No further test${barred.length ? " within the limits" : ""} pays for itself.`];
    const found = (wanted.length ? wanted : left).map((name) => history.obstacle(name, []));
    const limits = ["budget", "waits"].filter((limit) => found.includes(limit));
    const sentence = `T${listed(limits.map(this.named), "and").slice(1)} ${limits.length === 1 ? "allows" : "allow"} no further test.`;
    return [limits, wanted.length ? `${sentence} Otherwise ${wanted.map(this.label).join(", ")} would be next.` : sentence];
  }

  aboutPassed(history) {
    const { awaited } = history;
    const totals = { budget: `Its bill comes to ${money(history.billWith(awaited))}`, waits: `Its waits come to ${history.waitsWith(awaited)}` };
    const stillOut = awaited.length ? ", with what is still out" : "";
    return history.passed().map((limit) => `This case has passed ${this.named(limit)}. ${totals[limit]}${stillOut}.`);
  }

  // For each test that cannot be had and may not be ordered after all, the reason.
  cannotOrder(history) {
    const found = history.rules.inOrder(history.booked.unavailable).map((name) => [name, history.obstacleToRetrying(name)]);
    return Object.fromEntries(found.filter(([, obstacle]) => obstacle).map(([name, obstacle]) => [name, this.aboutObstacle(name, obstacle)]));
  }

  aboutObstacle(name, obstacle) {
    if (obstacle !== "prerequisite") return `To order ${this.label(name)} now would pass ${this.named(obstacle)}.`;
    const condition = (need) => `${this.label(need.feature)} is ${showRequired(this.features.get(need.feature), requiredBy(need))}`;
    return `${this.label(name)} can be ordered only if ${listed(this.features.get(name).requires.map(condition), "and")}.`;
  }
}
