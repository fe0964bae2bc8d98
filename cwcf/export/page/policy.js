// An exported protocol or panel, as in cwcf/learners/.

const TIE = 1e-9;

class Policy {
  constructor(model, rules) {
    Object.assign(this, { model, rules });
  }

  // The node where the case stands, and what it has yet to get there.
  walk(state, ordering) {
    let node = this.model.nodes[0];
    while ("feature" in node) {
      const wanted = (ordering ? node.order : [node.feature]).filter((name) => this.rules.isForSale(state, name));
      if (wanted.length) return { node, wanted };
      const value = state.values.get(node.feature);
      const isLow = node.among ? node.among.includes(value) : value <= (node.at_most ?? Infinity);
      node = this.model.nodes[value === undefined ? node.unavailable : isLow ? node.low : node.high];
    }
    return { node, wanted: [] };
  }

  choose(state) {
    if (!this.model.panel) return this.rules.affordable(state, this.walk(state, true).wanted);
    const wanted = this.rules.affordable(state, this.model.panel);
    const immediate = wanted.filter((name) => !this.rules.isDelayed(name));
    return immediate.length ? immediate : wanted;
  }

  // {answer, proba}
  classify(state) {
    if (this.model.nodes) return this.walk(state, false).node;
    const { items, prior, scale, costs } = this.model.scorecard;
    const points = items.filter((item) => state.values.has(item.feature)).map((item) => {
      const value = state.values.get(item.feature);
      return item.points[item.cuts ? item.cuts.filter((cut) => cut < value).length : item.categories.indexOf(value)];
    });
    const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
    const logits = prior.map((share, at) => Math.log(share) + sum(points.map((own) => own[at])) / scale);
    const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
    const proba = odds.map((weight) => weight / sum(odds));
    const expected = costs.map((row) => sum(row.map((cost, at) => cost * proba[at])));
    const least = Math.min(...expected);
    return { answer: this.model.answers[expected.findIndex((cost) => cost <= least + TIE * Math.abs(least))], proba };
  }

  asksFor = (name) => (this.model.panel ?? this.model.nodes.flatMap((node) => node.order ?? [])).includes(name);

  // The thresholds on a number.
  cutPoints(name) {
    const parts = (this.model.nodes ?? this.model.scorecard.items).filter((part) => part.feature === name);
    return parts.flatMap((part) => part.cuts ?? part.at_most ?? []);
  }
}
