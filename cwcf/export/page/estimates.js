// Estimates and their intervals, as in cwcf/core/squared_error.py and cwcf/plans/estimates.py.
// `score` is that part of the model's description.

const [TOTAL, DOUBT] = [1, 2]; // among the three totals of a plan that estimates a number

// Returns the estimate and its interval at an end of the plan, as {value, low, high}.
function estimateAt({ estimate, slope, variance }, totals, score) {
  const value = estimate + slope * totals[TOTAL];
  const spread = Math.sqrt(variance + slope ** 2 * totals[DOUBT]);
  const [low, high] = score.reach[score.edges.filter((edge) => edge < spread).length].map((reach) => value + reach * spread);
  return { value, low: value < score.low ? low : Math.max(low, score.low), high: value > score.high ? high : Math.min(high, score.high) };
}

function showScore(number, score) {
  const power = 10 ** (3 - Math.floor(Math.log10(score.high - score.low) + 1e-9));
  return String(Number((Math.floor(number * power + 0.5) / power).toPrecision(15)));
}

const intervalInWords = ({ low, high }, score) => `${money(100 * score.coverage)}% interval ${showScore(low, score)} to ${showScore(high, score)}`;

function estimateText(now) {
  const [{ estimate }, { score }] = [now.policy.classify(now.state), now.policy.model];
  return [
    `The estimate ${now.asked.length ? "now would be" : "is"} ${showScore(estimate.value, score)} (${intervalInWords(estimate, score)}).`,
    ...(now.asked.length ? [] : whatLedHere(now)),
  ].join("\n");
}
