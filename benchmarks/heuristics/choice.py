"""The heuristics by which `auto` chooses among its candidates."""

from benchmarks.heuristics import Heuristic, by_test, tables

CASES = [
    *tables("questionnaire ring wdbc vowel texture penbased twonorm hypercube", 300, [101]),
    *tables("clusters phoneme chess contraceptive attrition hpc telco hmda magic", 300, [101]),
    *tables("credit cells flchain churn spambase satimage sonar", 300, [101]),
    *tables("phoneme attrition hmda questionnaire ring vowel satimage magic", 1000, [102]),
    *tables("cells twonorm", 1000, [102]),
    *tables("vowel wdbc ring satimage magic phoneme twonorm cells hmda attrition", 150, [103]),
]

HEURISTICS = [
    Heuristic("choice: synthetic rows count", "auto", CASES, {"auto.choice.SYNTHETIC_ERROR": 1e3}),
    Heuristic("choice: the simpler within noise", "auto", CASES, {"auto.search.NOISE": 0}),
    Heuristic("choice: only small is simpler", "auto", CASES, {"auto.choice.SMALL": 10**9}),
    by_test(
        "choice: real rows may refute synthetic ones",
        {"auto.choice.REFUTED": 1e3},
        "methods/test_choice",
        "a_few_real_rows_overrule_a_teacher_that_is_far_off",
    ),
]
