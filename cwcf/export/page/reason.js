// Why a case goes on or stops, as in cwcf/model/reasons.py.

const MOST_FEATURES = 3;
const MOST_LINES = 6;

// A value from every stretch of the feature's range, and the words for a run of such stretches.
function stretches(feature, policy) {
  if (feature.categories) {
    const among = (places) => places.map((at) => feature.categories[at]);
    const words = (places) => [among(places.slice(0, -1)).join(", "), ...among(places.slice(-1))].filter(Boolean).join(" or ");
    return { probes: feature.categories, words };
  }
  const cuts = policy.cutPoints(feature.name);
  const isFlag = feature.kind === "flag" && cuts.length === 1;
  const words = (places) => {
    if (isFlag && places.length === 1) return String(places[0]);
    const ends = [["above", cuts[places[0] - 1]], ["at most", cuts[places.at(-1)]]].filter(([, end]) => end !== undefined);
    return ends.map(([word, end]) => `${word} ${showNumber(feature, end)}`).join(" and ") || "anything";
  };
  const inside = cuts.map((cut, at) => (at ? (cuts[at - 1] + cut) / 2 : cut - 0.5));
  return { probes: isFlag ? [0, 1] : [...inside, Number.MAX_VALUE], words };
}

// Where each result of the feature would lead: [{result, answer, next}].
function consequences(rules, policy, state, name, asked) {
  const feature = rules.features.get(name);
  const { probes, words } = stretches(feature, policy);
  const others = asked.filter((each) => each !== name);
  const runs = [];
  probes.forEach((probe, at) => {
    const after = rules.record(state, [name], new Map([[name, probe]]));
    const outcome = { answer: policy.classify(after).answer, next: others.length ? others : rules.nextRound(after, policy) };
    const key = JSON.stringify(outcome);
    const run = (feature.categories ? runs : runs.slice(-1)).find((each) => each.key === key);
    if (run) run.places.push(at);
    else runs.push({ ...outcome, key, places: [at] });
  });
  // Categories have no order of their own, so they go by their answer and then by what is next.
  const rank = ({ answer, next }) =>
    [policy.model.answers.indexOf(answer), ...next.map((each) => rules.names.indexOf(each))].map((at) => String(at).padStart(6)).join("");
  if (feature.categories) runs.sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
  return runs.map((run) => ({ ...run, result: words(run.places) }));
}

function reasonText(rules, policy, state, asked) {
  const { answer, proba } = policy.classify(state);
  const likeliest = policy.model.classes.map((label, at) => [label, proba[at]]).sort((a, b) => b[1] - a[1]).slice(0, 3);
  const chances = likeliest.map(([label, chance]) => `${label} ${Math.round(100 * chance)}%`).join(", ");
  const lines = [`The answer now would be ${answer}. Likeliest: ${chances}`];
  for (const name of asked.slice(0, MOST_FEATURES)) {
    const own = consequences(rules, policy, state, name, asked);
    if (own.length === 1 && own[0].answer === answer) {
      lines.push(`No result of ${name} changes that alone; it counts with later ones.`);
      continue;
    }
    for (const each of own.slice(0, MOST_LINES)) {
      const after = each.next.length ? `, and next is ${each.next.join(", ")}` : "";
      lines.push(`If ${name} is ${each.result}, it ${each.answer === answer ? "stays" : "becomes"} ${each.answer}${after}.`);
    }
    if (own.length > MOST_LINES) lines.push(`... and ${own.length - MOST_LINES} more results of ${name}.`);
  }
  return lines.join("\n");
}
