"""A cell's verdict comes from the confirmatory run if, and only if, that run kept to its plan."""

import numpy as np
import pytest

from cwcf.learners.methods import methods
from cwcf.research.report import confirmation, open_work, opening
from cwcf.research.report.claims import CLAIMS
from cwcf.research.report.judging import CONTRADICTED, HOLDS
from cwcf.research.report.results import Results
from cwcf.research.report.verdicts import confirmed_table, verdict

PLAN = {
    "seeds": [*range(500, 510)],
    "datasets": {"beans": "its key"},
    "comparisons": [["3a", "beans", "dqn", "rfe_mlp_unit", "more"]],
    "methods": {
        name: {"revision": 2, "settings": methods()[name].defaults}
        for name in ("dqn", "rfe_mlp_unit")
    },
}
CLAIM_3A = next(claim for claim in CLAIMS if claim.name == "3a")
NOISE = np.tile([0.3, -0.2, 0.1, -0.4, 0.2], 2)


@pytest.fixture(autouse=True)
def made_up_plan(monkeypatch):
    monkeypatch.setattr(confirmation, "plan", lambda: PLAN)


def runs_of(method, seeds, returns, **changes):
    return [
        {"study": "costly", "dataset": "beans", "method": method, "seed": seed, "cut_short": False}
        | {"data": {"rows": 100, "sizes": [60, 20, 20]}, "data_hash": PLAN["datasets"]["beans"]}
        | PLAN["methods"].get(method, {})
        | {"test": [{"metric": "return", "value": value}]}
        | changes
        for seed, value in zip(seeds, returns, strict=False)
    ]


def results_from(runs):
    datasets = {"beans": {"title": "Beans", "user_supplied": False}}
    return Results({"runs": runs, "datasets": datasets, "not_run": [], "preset": "standard"})


def ahead_then_behind(seeds=PLAN["seeds"], **changes):
    """The DQN leads RFE by 2 on the reporting seeds, and trails it by 3 on the planned ones."""
    explored = runs_of("dqn", range(10), 72 + NOISE) + runs_of("rfe_mlp_unit", range(10), [70] * 10)
    planned = runs_of("dqn", seeds, 67 + NOISE, side_run="confirm", **changes)
    return results_from(
        explored + planned + runs_of("rfe_mlp_unit", seeds, [70] * 10, side_run="confirm")
    )


def test_the_planned_run_decides_its_cell_and_the_earlier_verdict_is_shown_beside_it():
    results = ahead_then_behind()
    judged = verdict(results, CLAIM_3A)
    assert (judged.words["beans"], judged.cells["beans"].mark) == (CONTRADICTED, "confirmed")
    assert judged.cells["pendigits"].mark == ""
    [row] = confirmed_table(results, [judged]).rows
    assert (row[2].text[:5], row[3].text, row[4].text[:5], row[5].text) == (
        "+2.00",
        HOLDS,
        "-3.00",
        CONTRADICTED,
    )
    assert "holds in 0 and is contradicted in 1" in "".join(
        map(str, opening.confirmation_sentence([judged]))
    )


@pytest.mark.parametrize(
    "departure",
    [
        {"seeds": PLAN["seeds"][:9]},
        {"seeds": range(20, 30)},
        {"revision": 99},
        {"data_hash": "another"},
        {"settings": PLAN["methods"]["dqn"]["settings"] | {"discount": 0.5}},
    ],
)
def test_a_run_that_departs_from_the_plan_confirms_nothing(departure):
    judged = verdict(ahead_then_behind(**departure), CLAIM_3A)
    [row] = judged.evidence.rows
    assert (row[6], row[7], judged.cells["beans"].mark) == (HOLDS, "exploratory", "")


def test_an_open_question_pairs_each_trial_with_the_control_at_its_own_discount():
    def arm(method, side_run, returns):
        return runs_of(method, range(5), returns, side_run=side_run)

    luck = np.array([0, 10, -10, 20, -20])
    runs = arm("transformer_dqn", None, luck) + arm("transformer_dqn", "losses_100", luck - 30)
    runs += arm("transformer_dqn_normalised", "losses_100", luck - 25 + NOISE[:5])
    runs += arm("transformer_dqn", "losses_100_weighted", luck - 34 + NOISE[:5])
    results = results_from([{key: run[key] for key in run if run[key] is not None} for run in runs])
    _, losses, decoder = open_work.QUESTIONS
    assert [(row[4].text, row[5]) for row in losses.table(results).rows] == [
        ("+5.00", "ahead"),
        ("-4.00", "behind"),
    ]
    assert "Normalised, with no discount: it helps on Beans." in losses.answer(results)
    assert decoder.answer(results).endswith("This was not run.")
