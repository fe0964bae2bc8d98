"""The heuristics of the teacher and of its synthetic rows."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from benchmarks.heuristics import Heuristic, by_test, tables

EVERYDAY = "phoneme chess contraceptive attrition hpc telco hmda magic credit cells flchain churn"
SMOOTH = "questionnaire ring wdbc twonorm"
FOR_MEMBERS = tables(
    f"{EVERYDAY} spambase satimage splice {SMOOTH} vowel texture penbased "
    "hypercube clusters products switch",
    300,
    (100, 101),
) + tables(
    "phoneme chess attrition hmda questionnaire ring magic cells churn products switch hypercube",
    1500,
)
SMALL = tables(f"{EVERYDAY} {SMOOTH}", 300)
TINY = tables(f"phoneme magic flchain hmda cells attrition {SMOOTH}", 100, (100, 101))
CATEGORICAL = tables("attrition hmda telco credit chess hpc churn splice", 300, (100, 101))
UNEVEN = tables("attrition hmda churn hpc flchain telco credit phoneme", 300, (100, 101))
# In the order of `fit_members`.
MEMBERS = [
    "shallow trees",
    "deep trees",
    "weak ridge",
    "strong ridge",
    "wide kernel",
    "narrow kernel",
    "discriminant",
]


def members_without(place: int) -> Callable[[Any], list[Any]]:
    def fit_others(examples: Any) -> list[Any]:
        from cwcf.learners.teacher.members import fit_members

        return [own for at, own in enumerate(fit_members(examples)) if at != place]

    return fit_others


def of_the_sampler(name: str, cases: list[str], setting: str, value: Any) -> Heuristic:
    return Heuristic(f"sampler: {name}", "protocol", cases, {f"teacher.{setting}": value}, 0.3)


HEURISTICS = [
    *(
        Heuristic(
            f"teacher: {name}",
            "teacher",
            FOR_MEMBERS,
            {"teacher.stacking.fit_members": members_without(place)},
        )
        for place, name in enumerate(MEMBERS)
    ),
    Heuristic(
        "teacher: relevance", "teacher", FOR_MEMBERS, {"teacher.members.LEAST_RELEVANCE": 1e9}
    ),
    Heuristic("teacher: even weights", "teacher", FOR_MEMBERS, {"teacher.stacking.PULL": 0}),
    of_the_sampler("blur", SMALL, "sampler.FULL_BLUR_ROWS", 1e-9),
    of_the_sampler("noise in every direction", SMALL, "sampler.NOISE", 0),
    of_the_sampler("gaps between clusters", SMALL, "sampler.CLUSTER_GAP", inf),
    of_the_sampler("one Gaussian a class", TINY, "sampler.POOLED", 0),
    of_the_sampler("swapped categories", CATEGORICAL, "sampler.SWAPPED", 0),
    of_the_sampler("boosted classes", UNEVEN, "source.class_boost", lambda own, *_: 1 + 0 * own),
    by_test(
        "teacher: a plain tree may teach",
        {"teacher.teacher.CLEAR_LEAD": inf},
        "methods/test_plain_truths",
        "one_column_settles_the_class[stripes-40-3000-protocol]",
    ),
    by_test(
        "teacher: the tree's thresholds as edges",
        {"teacher.plain_tree.PlainTree.gaps": lambda *_: np.zeros((0, 2))},
        "methods/test_plain_truths",
        "one_column_settles_the_class[band-500-120000-protocol]",
    ),
    by_test(
        "teacher: an edge between clusters",
        {"teacher.binning.SHARP_GAP": inf},
        "methods/test_candidates",
        "xor_of_two_among_ten",
    ),
    by_test(
        "teacher: contexts",
        {"teacher.context.STANDARD_ERRORS": inf},
        "methods/test_cascade",
        "the_kind_is_asked_first_and_then_its_own_sensor",
    ),
    by_test(
        "teacher: unrelated classes",
        {"teacher.search_data.unrelated_classes": lambda *_: []},
        "methods/test_unrelated_classes",
        "members_score_no_higher_than_outsiders",
    ),
    by_test(
        "teacher: one for a large table's rare class",
        {"teacher.real_rows.FEW_SHARE": 0},
        "methods/test_cascade_evidence",
        "a_large_table_with_few_rows_of_a_dear_class_is_not_left_to_a_bare_tree",
    ),
    by_test(
        "sampler: shares of flags",
        {"teacher.sampler._with_shares_of": lambda real, blurred, y: blurred},
        "methods/test_synthetic_rows",
        "the_sampler_keeps_the_size_of_a_small_subgroup_that_a_flag_marks",
    ),
    by_test(
        "sampler: blending",
        {"teacher.blending.SHARES": ()},
        "methods/test_synthetic_rows",
        "a_small_tables_population_has_about_as_many_rows_near_the_border_as_new_rows_do",
    ),
    by_test(
        "sampler: more blur for a rare class",
        {"teacher.sampler.RARE_SHARE": 1e-9},
        "sweep/test_what_the_sweep_found",
        "thirty_rare_cases_among_thousands_do_not_make_a_protocol_too_sure",
    ),
]
