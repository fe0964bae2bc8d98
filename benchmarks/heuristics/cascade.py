"""The heuristics of the cascade."""

from benchmarks.heuristics import Heuristic, by_test, tables

CASES = [
    *tables("phoneme magic churn hmda credit flchain telco", 2500, (101, 102)),
    *tables("twonorm ring hpc products", 2500, [101]),
    "magic/10000/101",
]

HEURISTICS = [
    Heuristic("cascade: smoothed labels", "cascade", CASES, {"cascade.ladder.SOFTNESS": 0}),
    Heuristic("cascade: a charge a step", "cascade", CASES, {"cascade.stopping.STEP_CHARGE": 0}),
    by_test(
        "cascade: a rare class's limits trust the model",
        {"cascade.ladder.TRUSTED_ROWS": 1e-9},
        "methods/test_cascade_evidence",
        "a_rare_and_dear_class_costs_little_more_than_the_best_rule_on_everything",
    ),
    by_test(
        "cascade: cheap rungs in between",
        {"cascade.builder.stand_ins": lambda lower, *_: lower & False},
        "methods/test_cascade",
        "a_cheap_screen_is_kept_though_a_dear_test_makes_it_needless",
    ),
    by_test(
        "cascade: fallbacks",
        {"cascade.builder.MOST_FALLBACKS": 0},
        "methods/test_cascade_fallbacks",
        "it_goes_on_with_the_next_best_test",
    ),
    by_test(
        "cascade: recalibration without a value",
        {"cascade.policy.CORRECTED_FROM": 1, "cascade.policy.CORRECTED_IN_FALLBACK_FROM": 1},
        "methods/test_cascade_fallbacks",
        "probabilities_are_true_without_a_test",
    ),
    by_test(
        "cascade: a side ladder below a final model",
        {"cascade.assembly.FOR_NEW_PRICES": 0},
        "sweep/test_what_the_sweep_found",
        "the_steps_before_a_final_model_follow_new_prices",
    ),
]
