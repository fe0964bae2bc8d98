"""The rule for verdicts, on differences that are known beforehand."""

import numpy as np
import pytest

from cwcf.research.report import judging
from cwcf.research.report.claims import CLAIMS
from cwcf.research.report.judging import CONTRADICTED, HOLDS, NOT_RUN, TOO_SMALL, UNCLEAR
from cwcf.research.report.results import Results
from cwcf.research.report.verdicts import verdict

NOISE = np.array([0.3, -0.2, 0.1, -0.4, 0.2])
SPLIT_LUCK = np.array([0, 10, -10, 20, -20])  # shared by the methods, so pairing removes it
THESIS = {"hidden": [400, 300], "rate": 5e-3, "final_rate": 5e-7, "episodes": 30_000}
BY_NAME = {claim.name: claim for claim in CLAIMS}
CLAIM_3A = BY_NAME["3a"]  # the DQN is ahead of RFE on Beans, and ties on Wine


def results_from(runs):
    datasets = {
        run["dataset"]: {"title": run["dataset"].title(), "user_supplied": False} for run in runs
    }
    return Results({"runs": runs, "datasets": datasets})


def runs_of(dataset, lead, noise=NOISE, seeds=5, improving=0, rows=100, **changes):
    """The DQN leads RFE by `lead`. `improving` of the seeds are still improving at their end."""
    return [
        {"study": "costly", "dataset": dataset, "method": method, "seed": seed}
        | {"cut_short": False, "still_improving": seed < improving, "settings": THESIS}
        | {"data": {"rows": rows, "sizes": [60, 20, 20]}}
        | {"test": [{"metric": "return", "value": 72 + values[seed]}]}
        | changes
        for method, values in [("dqn", SPLIT_LUCK + lead + noise), ("rfe_mlp", SPLIT_LUCK)]
        for seed in range(seeds)
    ]


def cell_of(runs, claim=CLAIM_3A):
    cell = judging.judge(results_from(runs), claim)[runs[0]["dataset"]]
    return judging.together([each.verdict for each in cell])


@pytest.mark.parametrize(("lead", "word"), [(2, HOLDS), (-2, CONTRADICTED), (0.1, UNCLEAR)])
def test_a_claimed_lead(lead, word):
    assert cell_of(runs_of("beans", lead)) == word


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
        {"improving": 3},
        {"settings": THESIS | {"episodes": 29_999}},
    ],
)
def test_a_run_that_stopped_early_gets_no_verdict(lead, fault):
    assert cell_of(runs_of("beans", lead, **fault)) == TOO_SMALL


def test_two_late_bests_in_five_are_taken_for_chance():
    assert cell_of(runs_of("beans", 2, improving=2)) == HOLDS


@pytest.mark.parametrize("departure", [{"settings": THESIS | {"hidden": [64]}}, {"rows": 200}])
@pytest.mark.parametrize(("lead", "text"), [(2, "holds†"), (-2, "too small −")])
def test_a_run_unlike_the_papers_may_support_a_claim_but_not_refute_it(departure, lead, text):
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
    runs = runs_of("beans", -9) + runs_of("pendigits", 2) + runs_of("wine", 0, seeds=3)
    found = verdict(results_from(runs), CLAIM_3A)
    assert found.summary == "holds on 1 of 2; contradicted on 1; 1 too small to judge; 3 not run"
    rows = {row[0].anchor: row for row in found.evidence.rows}
    beans = rows[found.cells["beans"].link]
    assert (beans[0].text, beans[1], beans[3].text) == ("Beans", "dqn - rfe_mlp", "-9.00")
    assert "rfe_mlp returns 72.0 against 64.6: a stronger baseline" in beans[-1].text
    assert "dqn returns 63.0 against 71.1: weaker" in beans[-1].text
    assert (found.cells["miniboone"].text, found.cells["miniboone"].link) == (NOT_RUN, "absent")


def test_holm_can_take_a_verdict_away():
    alone = runs_of("beans", 0.38)
    assert [cell_of(alone), cell_of(alone + runs_of("pendigits", 0))] == [HOLDS, UNCLEAR]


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
    about |= {"settings": {"batch": 50_000, "fresh": 1}}
    about["data"] = {"rows": 100, "sizes": [60, 20, 20], "majority": 0.5}
    runs = [
        run | {"method": agent if run["method"] == "dqn" else "budget_prune"}
        for run in runs_of("yeast", 0, **about)
    ]
    [row] = verdict(results_from(runs), BY_NAME["Pb"]).evidence.rows
    assert "departs from the authors' program in transitions played" in row[-1].text
    assert ("stands in for retrace_pretrained_hpc" in row[-1].text) == stands_in
