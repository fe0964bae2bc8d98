"""The heuristics of lookahead. Its fits are slow, so several are switched off together."""

from math import nan

from benchmarks.heuristics import Heuristic, by_test, tables

CASES = [
    *tables("products switch", 2000),
    "magic/2000/100/0.2",
    "churn/2000/100/0.2",
    "wdbc/300/100",
]
CONTROL_VARIATE = {"lookahead.targets.Targets.luck": lambda *_: 0}
OTHERS = {
    "lookahead.training.lambda_returns": lambda moves, saved, *_: saved.fill_(nan),
    "lookahead.recipe.DOUBT": 0,
    "lookahead.centring.CentredExpansion.centre_on": lambda *_: None,
    "lookahead.predictor_batches.PredictorBatches.refill": lambda *_: None,
}

HEURISTICS = [
    Heuristic("lookahead: control variate", "lookahead", CASES, CONTROL_VARIATE, 0.3),
    Heuristic("lookahead: returns, doubt, centring, fresh rows", "lookahead", CASES, OTHERS, 0.3),
    by_test(
        "lookahead: training for new prices",
        {"lookahead.repricing.retrained": lambda policy, search: policy},
        "methods/test_repricing",
        "lookahead_moves_to_the_route_that_has_become_cheap_and_back",
    ),
]
