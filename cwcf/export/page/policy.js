// Follows an exported plan, as cwcf/plans/plan.py does. export/schema.json describes its steps.

const TIE = 1e-9;
const sumOf = (numbers) => numbers.reduce((total, number) => total + number, 0);

// The place of the least cost. Of those that tie, the first.
function cheapest(costs) {
  const least = Math.min(...costs);
  return costs.findIndex((cost) => cost <= least + TIE * Math.abs(least));
}

class Policy {
  constructor(model, rules) {
    Object.assign(this, { model, rules });
  }

  // The tests of an order that the case has yet to get.
  wanted(state, { order }) {
    return order.filter((name) => this.rules.isForSale(state, name));
  }

  // The step where the case stands, and its points there. If `ordering`, it stops at the first order
  // that has a test for it, and otherwise only where the plan has an answer for the meantime.
  walk(state, ordering) {
    let [step, totals] = [this.model.plan[0], this.model.score ? [0, 0, 0] : this.model.classes.map(() => 0)];
    while (!("answer" in step || "estimate" in step)) {
      let then = step.then;
      if (step.order) {
        if ((ordering || step.so_far) && this.wanted(state, step).length) break;
      } else if (step.cases) {
        if (!ordering && step.so_far && this.rules.isForSale(state, step.branch)) break;
        then = step.cases.find((own) => isAmong(own, state.values.get(step.branch)))?.then ?? step.unavailable;
      } else if (step.bands) {
        const points = step.bands.find((own) => isAmong(own, state.values.get(step.add)))?.points ?? step.otherwise;
        totals = totals.map((total, at) => total + (points?.[at] ?? 0));
        if (step.slope) totals[TOTAL] += step.slope * (state.values.get(step.add) ?? 0);
      } else {
        const holds = ({ of, over, at_least }) => totals[of] - totals[over] >= at_least;
        then = step.check.find((own) => own.leads.every(holds))?.then ?? step.otherwise;
      }
      step = this.model.plan[then];
    }
    return { step, totals };
  }

  choose(state) {
    const { step } = this.walk(state, true);
    const wanted = step.order ? this.rules.affordable(state, this.wanted(state, step)) : [];
    const immediate = wanted.filter((name) => !this.rules.isDelayed(name));
    return step.delayed_last && immediate.length ? immediate : wanted;
  }

  // Returns the answer so far as {answer, proba}, and for a score also its `estimate`.
  classify(state) {
    const { step, totals } = this.walk(state, false);
    const end = step.so_far ?? step;
    if (this.model.score) {
      const estimate = estimateAt(end, totals, this.model.score);
      return { answer: estimate.value, proba: [], estimate };
    }
    if (!end.score) return end;
    const { prior, scale, costs } = end.score;
    const logits = prior.map((share, at) => Math.log(share) + totals[at] / scale);
    const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
    const proba = odds.map((weight) => weight / sumOf(odds));
    const expected = costs.map((row) => sumOf(row.map((cost, at) => cost * proba[at])));
    return { answer: end.answer ?? this.model.answers[cheapest(expected)], proba };
  }

  asksFor = (name) => this.model.plan.some((step) => step.order?.includes(name));

  // Returns a number's thresholds, unsorted. The plan treats all values between two of them alike.
  bounds(name) {
    const steps = this.model.plan.filter((step) => (step.branch ?? step.add) === name);
    return steps.flatMap((step) => step.cases ?? step.bands).flatMap(boundsOf);
  }
}
