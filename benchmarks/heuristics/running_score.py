"""The heuristics of the running score."""

from benchmarks.heuristics import Heuristic, by_test, tables

CASES = [
    *tables("attrition chess contraceptive hmda hpc phoneme questionnaire ring texture wdbc", 300),
    *tables("chess hpc penbased phoneme questionnaire ring telco", 2000),
]
ON_TABLES = {
    "points and limits alternate": {"running_score.search.TURNS": 1},
    "rows that go on count a little": {"running_score.tuning.PASSING": 1e-6},
    "totals are stretched while tuning": {"running_score.tuning.STRETCH": (1, 1)},
    "bands are joined": {"running_score.rounding.BAND_CHARGE": 0},
}

HEURISTICS = [
    *(Heuristic(f"score: {name}", "running_score", CASES, off) for name, off in ON_TABLES.items()),
    by_test(
        "score: tests are also ranked by gain alone",
        {"running_score.search.PADDINGS": (0.1,)},
        "methods/test_running_score",
        "a_budget_is_not_wasted_on_bargains",
    ),
    by_test(
        "score: tests are moved and dropped",
        {"running_score.search.TRIALS": 0},
        "methods/test_running_score",
        "one_dear_and_sure_test_makes_cheap_ones_needless",
    ),
]
