"""The heuristics of the mixture, and of the model of the rows that fills holes."""

from benchmarks.heuristics import Heuristic, by_test, tables

CASES = [
    *tables("attrition contraceptive hmda hypercube phoneme questionnaire ring texture wdbc", 300),
    *tables("clusters penbased phoneme questionnaire ring", 2000),
]
ON_TABLES = {
    "overlaps are sharpened": {"mixture.information.SHARPNESS": 1},
    "an unreliable density's decisive tests are discounted": {"mixture.policy.TRUSTING_RATE": 1e-9},
    "a new shape must be clearly better": {"mixture.shapes.GAIN": 0},
}

HEURISTICS = [
    *(Heuristic(f"mixture: {name}", "mixture", CASES, off) for name, off in ON_TABLES.items()),
    by_test(
        "mixture: separating components counts",
        {"mixture.information.IMPURITY": 0},
        "methods/test_mixture",
        "it_finds_an_xor_of_clusters",
    ),
    by_test(
        "mixture: the first test is tuned",
        {"mixture.planner.OPENING_ROWS": 10**9},
        "methods/test_mixture",
        "it_does_not_open_with_a_rough_test_that_an_exact_pair_makes_needless",
    ),
    by_test(
        "mixture: a decisive test may come first",
        {"mixture.policy.DECISIVE": 1e9},
        "api/test_stakes",
        "it_comes_within_5_percent_of_the_optimum_and_is_saved[mixture]",
    ),
    by_test(
        "holes: chance effects are removed",
        {"missing.row_model._without_chance_effects": lambda density, _: density},
        "records/test_filling",
        "a_chance_difference_among_few_values_is_not_repeated",
    ),
    by_test(
        "holes: few values bear few components",
        {"missing.row_model.ROWS_A_FEATURE": 1e-9},
        "records/test_filling",
        "a_small_class_gets_no_more_components_than_its_values_can_bear",
    ),
    by_test(
        "holes: numbers become normal scores",
        {"missing.filling._normal_scores": lambda z, _: z},
        "records/test_filling",
        "long_tails_do_not_hide_how_two_features_go_together",
    ),
]
