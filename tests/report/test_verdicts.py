"""The rule for verdicts, on differences that are known beforehand."""

from collections import Counter

import numpy as np
import pytest

from cwcf.research.report import (
    against_published,
    chapter_3,
    fidelity,
    judging,
    not_run,
    opening,
    parts,
)
from cwcf.research.report.cells import ours
from cwcf.research.report.claims import CLAIMS
from cwcf.research.report.judging import CONTRADICTED, HOLDS, NOT_RUN, SAME, TOO_SMALL, UNCLEAR
from cwcf.research.report.results import Results
from cwcf.research.report.verdicts import verdict
from cwcf.research.stats import bca

pytestmark = pytest.mark.slow

NOISE = np.array([0.3, -0.2, 0.1, -0.4, 0.2])
SPLIT_LUCK = np.array([0, 10, -10, 20, -20])  # shared by the methods, so pairing removes it
THESIS = {"hidden": [400, 300], "rate": 5e-3, "final_rate": 5e-7, "episodes": 30_000}
BY_NAME = {claim.name: claim for claim in CLAIMS}
CLAIM_3A = BY_NAME["3a"]  # the DQN is ahead of RFE on Beans, and ties on Wine


def results_from(runs):
    datasets = {
        run["dataset"]: {"title": run["dataset"].title(), "user_supplied": False}
        | {"absent": None, "studies": [run["study"]]}
        for run in runs
    }
    return Results({"runs": runs, "datasets": datasets, "not_run": [], "preset": "standard"})


def runs_of(
    dataset, lead, noise=NOISE, seeds=5, rival="rfe_mlp_unit", rows=100, luck=SPLIT_LUCK, **changes
):
    """The DQN leads RFE by `lead`."""
    return [
        {"study": "costly", "dataset": dataset, "method": method, "seed": seed}
        | {"cut_short": False, "stale": False, "settings": THESIS}
        | {"data": {"rows": rows, "sizes": [60, 20, 20]}}
        | {"test": [{"metric": "return", "value": 72 + values[seed % 5]}]}
        | changes
        for method, values in [("dqn", luck + lead + noise), (rival, luck)]
        for seed in range(seeds)
    ]


def cell_of(runs, claim=CLAIM_3A):
    cell = judging.judge(results_from(runs), claim)[runs[0]["dataset"]]
    return judging.together([each.verdict for each in cell])


@pytest.mark.parametrize(
    ("lead", "noise", "word"),
    [
        (2, NOISE, HOLDS),
        (1, NOISE, HOLDS),  # small, but clear
        (-2, NOISE, CONTRADICTED),
        (0.1, NOISE, SAME),
        (0.1, 10 * NOISE, UNCLEAR),
    ],
)
def test_a_claimed_lead(lead, noise, word):
    assert cell_of(runs_of("beans", lead, noise)) == word


def test_five_seeds_go_by_students_interval_with_bca_beside_it_and_ten_by_bca():
    # NOISE has a standard error of 0.1304, and t at 4 degrees of freedom is 2.776.
    [row] = verdict(results_from(runs_of("beans", 0.3)), CLAIM_3A).evidence.rows
    assert (str(row[3]), row[6]) == ("+0.30 [-0.06, +0.66]", SAME)
    assert row[4].note.startswith("[+0.")  # BCa alone would have found a difference
    [row] = verdict(results_from(runs_of("beans", 0.3, seeds=10)), CLAIM_3A).evidence.rows
    assert (row[3].note, row[4]) == (ours(bca(0.3 + np.tile(NOISE, 2)), "return", True).note, "")


def test_an_unclear_cell_says_how_many_seeds_would_settle_it():
    # An effect of one standard deviation needs 10 pairs for a power of 0.8, by the usual tables.
    noise = 10 * NOISE / NOISE.std(ddof=1)
    [row] = verdict(results_from(runs_of("beans", 10, noise)), CLAIM_3A).evidence.rows
    assert (row[6], row[-1].text) == (UNCLEAR, "About 10 seeds would be likely to settle it.")


@pytest.mark.parametrize(
    ("lead", "noise", "word"),
    [
        (0.1, NOISE, HOLDS),
        (1.5, NOISE, HOLDS),  # clearly above 0, but inside the margin
        (2, NOISE, UNCLEAR),  # across the margin's edge
        (5.67, 25 * NOISE, UNCLEAR),  # an interval that holds 0 is not thereby a tie
        (3, NOISE, CONTRADICTED),
        (-3, NOISE, CONTRADICTED),
    ],
)
def test_a_tie_needs_an_interval_within_two_points(lead, noise, word):
    assert cell_of(runs_of("wine", lead, noise)) == word


@pytest.mark.parametrize("lead", [2, -2])
@pytest.mark.parametrize(
    "fault",
    [
        {"seeds": 4},
        {"cut_short": True},
    ],
)
def test_too_small_a_run_gets_no_verdict(lead, fault):
    assert cell_of(runs_of("beans", lead, **fault)) == TOO_SMALL


@pytest.mark.parametrize(("gain", "word"), [(1.9, HOLDS), (2.1, TOO_SMALL), (-2.1, TOO_SMALL)])
def test_a_difference_that_twice_the_training_moves_by_the_margin_gets_no_verdict(gain, word):
    runs = runs_of("beans", 3)
    checks = [
        runs[0]
        | {"seed": 100, "side_run": name, "validation": [{"metric": "total_cost", "value": cost}]}
        for name, cost in [("usual_length", 30), ("twice_the_length", 30 - gain)]
    ]
    [row] = verdict(results_from(runs + checks), CLAIM_3A).evidence.rows
    assert (row[2], row[6]) == ("5", word) and f"moves it by {abs(gain):.2f}" in row[-1].text


def test_seeds_newer_than_the_rule_get_a_verdict_of_their_own():
    seen, new = runs_of("beans", 9), runs_of("beans", 0, seeds=10)
    [row] = verdict(results_from(seen), CLAIM_3A).evidence.rows
    assert "new seeds" not in row[-1].text
    runs = seen + [run for run in new if run["seed"] >= 5]
    [row] = verdict(results_from(runs), CLAIM_3A).evidence.rows
    assert (row[6], row[-1].text) == (HOLDS, "The new seeds alone say: the same.")


def test_our_variant_stands_in_only_until_the_thesiss_own_has_five_seeds():
    ours_only = runs_of("beans", -3, rival="rfe_mlp")
    thesis = [run for run in runs_of("beans", 0) if run["method"] != "dqn"]
    thesis = [
        run | {"test": [{"metric": "return", "value": run["test"][0]["value"] - 8}]}
        for run in thesis
    ]
    assert (
        verdict(results_from(ours_only + thesis[:4]), CLAIM_3A).cells["beans"].text
        == "contradicted†"
    )
    found = verdict(results_from(ours_only + thesis), CLAIM_3A)
    assert found.cells["beans"].text == "holds"
    assert found.evidence.rows[0][-1].text == "Our variant, dqn - rfe_mlp, gives -3.00."


def test_the_ablations_are_judged_by_the_mean_over_the_thesiss_datasets():
    leads = {"wine": -2, "beans": 10, "yeast": -50}
    runs = [run for name, lead in leads.items() for run in runs_of(name, lead, rival="dqn_aa")]
    [row] = verdict(results_from(runs), BY_NAME["3d"]).evidence.rows
    assert (row[3].text, row[6]) == ("+4.00", HOLDS) and "over Wine, Beans," in row[-1].text


def test_the_posters_methods_are_compared_by_its_objective():
    points = {"plain_dqn": [(4, 0.9), (1, 0.8)], "linear_q": [(9, 0.95), (2, 0.8)]}
    runs = [
        {"study": "tradeoff", "dataset": "wine", "method": method, "seed": 0, "lambdas": [lambda_]}
        | {
            "test": [
                {"lambda": lambda_, "metric": "spent", "value": spent},
                {"lambda": lambda_, "metric": "accuracy", "value": accuracy},
            ]
        }
        for method, curve in points.items()
        for lambda_, (spent, accuracy) in zip([0.01, 0.1], curve, strict=True)
    ]
    leads = results_from(runs).leads("tradeoff", "wine", tuple(points), "objective")
    assert leads == {0: pytest.approx((0.86 + 0.7) / 2 - (0.86 + 0.6) / 2)}


@pytest.mark.parametrize(
    "departure",
    [
        {"settings": THESIS | {"hidden": [64]}},
        {"settings": THESIS | {"episodes": 9}},
        {"rows": 200},
    ],
)
@pytest.mark.parametrize(("lead", "text"), [(2, "holds†"), (-2, "contradicted†")])
def test_a_run_unlike_the_papers_gets_its_verdict_with_a_mark(departure, lead, text):
    found = verdict(results_from(runs_of("beans", lead, **departure)), CLAIM_3A)
    assert found.cells["beans"].text == text
    assert "dqn departs from the paper in" in found.evidence.rows[0][-1].text


def test_chapter_4_is_judged_on_the_mean_over_every_count_of_holes():
    def accuracies(method, seed):
        """Static trails with random holes and with none, but leads by 0.1 in the mean."""
        is_static = method.endswith("static")
        values = [0.5, 0.8, 0.8 + NOISE[seed] / 20] if is_static else [0.9, 0.9, 0.5]
        return [
            {"metric": "accuracy", "missing": holes, "value": value}
            for holes, value in zip(["random", "0", "1"], values, strict=True)
        ]

    runs = [
        run | {"study": "missing", "method": method, "test": accuracies(method, run["seed"])}
        for run in runs_of("wine", 0)[:5]
        for method in ("xgboost_static", "xgboost_full")
    ]
    found = judging.judge(results_from(runs), BY_NAME["4c"])["wine"][-1]
    assert (found.verdict, found.finding.difference.mean) == (HOLDS, pytest.approx(0.1))


@pytest.mark.parametrize(
    ("parts", "word"),
    [
        ([HOLDS, HOLDS], HOLDS),
        ([HOLDS, UNCLEAR], UNCLEAR),
        ([HOLDS, SAME], "mixed"),
        ([HOLDS, NOT_RUN], NOT_RUN),
        ([HOLDS, TOO_SMALL], TOO_SMALL),
        (["behind", UNCLEAR], "behind"),
        (["behind", TOO_SMALL], TOO_SMALL),
        ([CONTRADICTED, TOO_SMALL, NOT_RUN], CONTRADICTED),
        (["ahead", "behind", TOO_SMALL], "mixed"),
    ],
)
def test_a_cell_holds_only_if_all_its_comparisons_do(parts, word):
    assert judging.together(parts) == word


def test_a_claim_is_summed_up_by_its_cells_which_link_to_their_evidence():
    beans = runs_of("beans", -9, luck=SPLIT_LUCK / 10)
    runs = beans + runs_of("pendigits", 2) + runs_of("wine", 0, seeds=3)
    found = verdict(results_from(runs), CLAIM_3A)
    assert found.summary == "holds on 1 of 2; contradicted on 1; 1 too small to judge; 3 not run"
    rows = {row[0].anchor: row for row in found.evidence.rows}
    beans = rows[found.cells["beans"].link]
    assert (beans[0].text, beans[1].text, beans[3].text) == ("Beans", "dqn - rfe_mlp_unit", "-9.00")
    assert "rfe_mlp_unit returns 72.0 against 64.6: a stronger baseline" in beans[-1].text
    assert "dqn returns 63.0 against 71.1: weaker" in beans[-1].text
    assert (found.cells["miniboone"].text, found.cells["miniboone"].link) == (NOT_RUN, "absent")


@pytest.mark.parametrize(("seeds", "drawn"), [(5, "rfe_mlp_unit"), (4, "rfe_mlp")])
def test_the_method_drawn_beside_a_published_figure_is_the_one_that_is_judged(seeds, drawn):
    runs = runs_of("beans", 1, rival="rfe_mlp") + runs_of("beans", 1, seeds=seeds)[seeds:]
    [panel] = against_published.figure(results_from(runs)).canvas.axes
    assert [label.get_text() for label in panel.get_yticklabels()] == [drawn, "dqn"]


@pytest.mark.parametrize(
    ("method", "dataset", "settings", "is_shorter"),
    [
        ("transformer_dqn_undiscounted", "beans", {"steps": 50_000}, False),
        ("transformer_dqn_undiscounted", "wine", {"steps": 2000}, True),
        ("transformer_dqn_undiscounted", "miniboone", {"steps": 50_000}, True),
        ("dqn_ra", "beans", {"episodes": 30_000}, False),
        ("dqn_ra", "miniboone", {"episodes": 30_000}, True),
        ("transformer_batch", "beans", {"steps": 1}, False),  # chapter 4 states no length
    ],
)
def test_a_training_shorter_than_the_thesis_says_is_known(method, dataset, settings, is_shorter):
    run = {"method": method, "dataset": dataset, "settings": settings}
    assert fidelity.is_shorter([run]) == is_shorter


def test_holm_runs_within_a_cell_and_not_across_datasets():
    alone = runs_of("beans", 0.38)
    assert cell_of(alone + runs_of("pendigits", 0)) == HOLDS

    def first_of_3b(runs):
        return judging.judge(results_from(runs), BY_NAME["3b"])["beans"][0].verdict

    pair = runs_of("beans", 0.38, rival="all_features")
    level = [run | {"method": "rfe_mlp_unit"} for run in runs_of("beans", 0)[:5]]
    assert [first_of_3b(pair), first_of_3b(pair + level)] == [HOLDS, SAME]


@pytest.mark.parametrize(
    ("leads", "seeds", "answer"),
    [
        ([-1], 5, "was reproduced as far as it was run. We can compare 1 of its 18 figures"),
        ([3], 5, "was reproduced or exceeded"),
        ([-4], 5, "was not reproduced"),
        (
            [-4, -5],
            5,
            "was partly reproduced. We can compare 2 of its 18 figures: ours agree in 1, are higher"
            " in 0 and are lower in 1.",
        ),
        ([-1], 4, "cannot be judged"),
    ],
)
def test_a_table_is_reproduced_within_two_points_of_the_published_intervals(leads, seeds, answer):
    """The thesis's DQN has 70.75 to 71.56 on Beans, and 66.36 to 67.51 on Pen Digits."""
    runs = [
        run
        for dataset, lead in zip(["beans", "pendigits"], leads, strict=False)
        for run in runs_of(dataset, lead, noise=NOISE - SPLIT_LUCK, seeds=seeds, rival="svm")
    ]
    link, *rest = opening.table_sentence(results_from(runs), "3.1")
    assert link.link == "table_3_1" and answer in "".join(rest)
    assert opening.table_sentence(results_from(runs), "4.2")[-1] == "was not run."


def test_a_figure_agrees_if_our_own_interval_reaches_the_published_one():
    steady, noisy = (runs_of("beans", -4, noise) for noise in (NOISE - SPLIT_LUCK, NOISE))
    marks = [
        against_published.mark(results_from(runs), "costly", "beans", "dqn", "return")
        for runs in (steady, noisy)
    ]
    assert marks == ["lower", "agrees"]


def test_the_cells_that_are_counted_stand_beside_the_published_figures():
    steady = NOISE - SPLIT_LUCK
    results = results_from(runs_of("beans", 5, steady) + runs_of("beans", 0, rival="rfe_mlp")[5:])
    table = parts.thesis_table(results, "3.1", chapter_3.METHODS, "return")
    cells = dict(zip(table.header, table.rows[0], strict=True))
    assert table.header[3:5] == ["rfe_mlp_unit, ours", "rfe_mlp_unit, published"]
    assert "rfe_mlp, published" not in cells and not cells["rfe_mlp, ours"].mark
    assert cells["dqn, ours"].mark == "higher"
    assert Counter(cell.mark for cell in table.rows[0][1:] if cell.mark) == opening.marks_in(
        results, "3.1"
    )


def test_what_is_not_run_has_a_reason_and_a_command():
    results = results_from(runs_of("beans", 2))
    results.summary["not_run"] += [{"study": "costly", "dataset": "beans", "method": "dqn"}] * 2
    planned, left_out, *_, others = (
        [str(cell) for cell in row] for row in not_run.table(results).rows
    )
    command = "snakemake --cores 8 --config preset=standard studies=[costly] datasets=[beans]"
    assert planned == ["Beans", "costly: dqn (2)", "Not trained yet.", command]
    assert "all_features" in left_out[1] and left_out[3] == f"{command} methods=[NAME]"
    assert "MNIST" in others[0] and "Beans" not in others[0]


def test_the_shares_behind_claim_3c_are_given():
    shares = {"second_purchases": {"inside": 0.9, "outside": 0.2}}
    [row] = verdict(results_from(runs_of("synthetic", 0, **shares)), BY_NAME["3c"]).evidence.rows
    assert row[3].text == "+0.200"
    assert row[-1].text == "It buys for 90% of the rows inside and 20% outside."


@pytest.mark.parametrize(
    ("agent", "stands_in"), [("retrace_pretrained_hpc", False), ("retrace_pretrained", True)]
)
def test_an_agent_that_stands_in_for_the_full_one_is_named(agent, stands_in):
    point = [{"lambda": 0.1, "metric": metric, "value": 1} for metric in ("spent", "accuracy")]
    about = {"study": "tradeoff", "test": point, "validation": point, "full_price": 2}
    about |= {"lambdas": [0.1], "settings": {"batch": 50_000, "fresh": 1}}
    about["data"] = {"rows": 100, "sizes": [60, 20, 20], "majority": 0.5}
    runs = [
        run | {"method": agent if run["method"] == "dqn" else "budget_prune"}
        for run in runs_of("yeast", 0, **about)
    ]
    [row] = verdict(results_from(runs), BY_NAME["Pb"]).evidence.rows
    assert "departs from the authors' program in transitions played" in row[-1].text
    assert ("stands in for retrace_pretrained_hpc" in row[-1].text) == stands_in


def test_a_run_on_a_users_table_alone_opens_with_its_best_agent_and_counts_no_checks():
    results = results_from(runs_of("clinic", 3, data={"rows": 100, "features": 4, "classes": 2}))
    results.datasets["clinic"] |= {"user_supplied": True, "published_shape": None}
    works, best = opening.overview(results, [verdict(results, claim) for claim in CLAIMS])
    assert works[0].endswith("This run has none of their datasets.")
    assert best[0].endswith("dqn on Clinic (user-supplied) (return 75.00).")


def test_a_users_table_of_another_shape_does_not_count_as_the_papers_dataset():
    facts = {"rows": 9, "features": 4, "classes": 2, "sizes": [5, 2, 2]}
    results = results_from(runs_of("healthrisk", 3, data=facts))
    judged = [verdict(results, CLAIM_3A)]
    for shape, count in [([9, 4, 2], "1"), ([702, 15, 3], "none")]:
        results.datasets["healthrisk"] |= {"user_supplied": True, "published_shape": shape}
        assert f"This run has {count} of their" in opening.works_sentence(results, judged)[0]
