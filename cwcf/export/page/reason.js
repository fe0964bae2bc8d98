// Why a case goes on or stops, as in cwcf/runtime/cases/reasons.py. `now` is a Situation.

const TOP = 3;

function reasonText(now) {
  const { answer, proba } = now.policy.classify(now.state);
  const { classes } = now.policy.model;
  const ranked = [...classes.keys()].sort((a, b) => proba[b].toFixed(12) - proba[a].toFixed(12));
  const chances = ranked.slice(0, TOP).map((at) => `${showAnswer(classes[at])} ${percent(proba[at])}`).join(", ");
  return [
    `The answer ${now.asked.length ? "now would be" : "is"} ${showAnswer(answer)}. Likeliest: ${chances}`,
    ...whyNotTheLikeliest(now.policy.model, answer, proba, ranked[0]),
    ...now.asked.slice(0, TOP).flatMap((name) => whatWouldFollow(now, name, answer)),
    ...(now.asked.length ? [] : whatLedHere(now)),
  ].join("\n");
}

function whyNotTheLikeliest({ classes, answers, terms, written }, answer, proba, likeliest) {
  const [own, costs] = [classes.indexOf(answer), terms.acting_costs];
  const [given, other] = [answer, classes[likeliest]].map(showAnswer);
  if (own >= 0 && proba[own] + TIE >= proba[likeliest]) return [];
  const expected = answers.map((_, column) => sumOf(costs.map((row, at) => row[column] * proba[at])));
  // With stakes, a fitted policy answers by the costs of the case's own band of stakes.
  // A loss that is not a table of error costs has one amount, and its answers are in the plan.
  const isTable = costs.length > 1;
  const isByCost = terms.stake || !isTable ? !written : answers[cheapest(expected)] === answer;
  if (!isByCost) return [`${other} is the likeliest, but the model's rules give ${given}.`];
  if (own >= 0 && isTable && costs[own][likeliest] > costs[likeliest][own]) return [`${other} is likelier, but to miss ${given} costs more than a false alarm.`];
  return [`${other} is the likeliest, but ${given} is the answer of least expected cost.`];
}

function whatWouldFollow(now, name, current) {
  const label = (own) => labelOf(now.rules.features.get(own));
  const runs = now.runs(name);
  if (runs.length === 1 && runs[0].answer === current) return [`No result of ${label(name)} alone changes the answer.`];
  return runs.map(({ words, answer, next }) => {
    const after = next.length ? `, and next is ${next.map(label).join(", ")}` : "";
    return `If ${label(name)} is ${words}, it ${answer === current ? "stays" : "becomes"} ${showAnswer(answer)}${after}.`;
  });
}

function whatLedHere(now) {
  const label = (own) => labelOf(now.rules.features.get(own));
  const grounds = now.rules.inOrder(now.state.values.keys()).map((name) => ({ name, ...(now.policy.model.score ? now.groundOfEstimate(name) : now.ground(name)) }))
    .filter(({ name, decides }) => decides || now.policy.asksFor(name));
  // A value such as <0.5 is shown as it was given, since nothing more is known of it.
  const result = (name, words) => {
    const [feature, told] = [now.rules.features.get(name), now.told.get(name)];
    return `${label(name)} is ${censored(feature, told) ? showValue(feature, told) : words}`;
  };
  const said = (deciding) =>
    grounds.filter(({ words, decides }) => words !== "anything" && decides === deciding).map(({ name, words }) => result(name, words));
  const parts = [
    ["The results that led here", said(true)],
    ["Results of which none alone would change it", said(false)],
    ["Could not be had", now.rules.inOrder(now.state.unavailable).map(label)],
  ];
  return parts.filter(([, results]) => results.length).map(([opening, results]) => `${opening}: ${results.join("; ")}.`);
}
