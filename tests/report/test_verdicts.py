import numpy as np
import pandas as pd
import pytest

from cwcf import stats
from cwcf.report import claims
from cwcf.report.chapter_4 import batch_against_epoch_table
from cwcf.report.own import ablations_table, leads_table, own_table, times_table
from cwcf.report.poster import mean_tradeoff
from cwcf.report.results import Results
from cwcf.report.tables import Cell, Table, ours
from cwcf.report.verdicts import leaders, verdict

NOISE = np.array([0.3, -0.2, 0.1, -0.4, 0.2])
SPLIT_LUCK = np.array([0, 10, -10, 20, -20])  # shared by the methods, so pairing removes it


def results_of(dataset, lead, seeds=5, cut_short=False):
    runs = [
        {
            "study": "costly",
            "dataset": dataset,
            "method": method,
            "seed": seed,
            "cut_short": cut_short,
            "data": {},
        }
        | {"test": [{"metric": "return", "value": values[seed]}]}
        for method, values in [("dqn", SPLIT_LUCK + lead + NOISE), ("rfe_mlp", SPLIT_LUCK)]
        for seed in range(seeds)
    ]
    return Results({"runs": runs, "datasets": {dataset: {"user_supplied": False}}})


@pytest.mark.parametrize(
    ("results", "word"),
    [
        (results_of("beans", 2), "reproduced"),
        (results_of("beans", -2), "contradicted"),
        (results_of("beans", 0.1), "no clear difference"),
        (results_of("wine", 0.1), "reproduced"),
        (results_of("wine", 2), "contradicted"),
        (results_of("beans", 2, seeds=4), "too small a run to judge"),
        (results_of("beans", 2, cut_short=True), "too small a run to judge"),
        (results_of("heart", 2), "not run"),
    ],
)
def test_claim_3a(results, word):
    claim = claims.CLAIMS[0]
    assert claims.overall(claim, claims.judge(results, claim)) == word


@pytest.mark.parametrize(
    ("parts", "word"),
    [
        (["reproduced", claims.NOT_RUN], "reproduced"),
        (["reproduced", claims.TOO_SMALL], claims.TOO_SMALL),
        (["behind", claims.UNCLEAR], "behind"),
        (["behind", claims.TOO_SMALL], claims.TOO_SMALL),
        (["contradicted", claims.TOO_SMALL], "contradicted"),
        (["ahead", "behind", claims.TOO_SMALL], "mixed"),
    ],
)
def test_a_part_too_small_to_judge_withholds_a_verdict_that_it_could_overturn(parts, word):
    claim = claims.CLAIMS[0]
    findings = [claims.Finding(claim.comparisons[0], verdict=part) for part in parts]
    assert claims.overall(claim, findings) == word


def test_the_evidence_names_what_was_measured_and_where():
    results = results_of("beans", 2)
    results.datasets["beans"]["title"] = "Beans"
    sentence = verdict(results, claims.CLAIMS[0]).sentence
    assert "Judged only on Beans. On Beans, dqn differs from rfe_mlp by +2.00 [" in sentence
    assert sentence.endswith("] in test return.")


def test_holm_can_take_a_verdict_away():
    claim, alone = claims.CLAIMS[0], results_of("beans", 0.38)
    other = results_of("pendigits", 0)
    both = Results({"runs": alone.runs + other.runs, "datasets": alone.datasets | other.datasets})
    found = [
        {each.comparison.dataset: each.verdict for each in claims.judge(results, claim)}
        for results in (alone, both)
    ]
    assert [each["beans"] for each in found] == ["reproduced", "no clear difference"]


def test_the_leader_is_chosen_on_shared_seeds():
    results = results_of("wine", -2)
    results.runs.append(results.runs[0] | {"seed": 5, "test": [{"metric": "return", "value": 99}]})
    results.datasets["wine"]["title"] = "Wine"
    assert leaders(results)[0].endswith("rfe_mlp on Wine (return 0.00).")


def test_the_mean_of_two_seeds_curves():
    points = pd.DataFrame(
        {"seed": [0, 0, 1], "spent": [1, 15, 3], "accuracy": [0.6, 0.88, 0.8], "majority": 0.5}
    )
    spent, estimates = mean_tradeoff(points)
    assert spent == pytest.approx(range(2, 10))
    # At 2, seed 1 is two thirds of the way up from the majority rate; at 9 it is level.
    assert estimates[0].values == pytest.approx((0.62, 0.7))
    assert estimates[-1].values == pytest.approx((0.76, 0.8))


def test_batch_is_set_against_epoch_on_one_draw_and_on_every_count():
    runs = [
        {
            "study": "missing",
            "dataset": "wine",
            "method": method,
            "seed": 0,
            "data": {"features": 2},
        }
        | {
            "test": [
                {"metric": "accuracy", "missing": holes, "value": value}
                for holes, value in zip(["random", "0", "1"], values, strict=True)
            ]
        }
        for method, values in [
            ("transformer_batch", [0.7, 1, 0.8]),
            ("transformer_epoch", [0.8, 0.9, 0.5]),
        ]
    ]
    [row] = batch_against_epoch_table(Results({"runs": runs, "datasets": {}})).rows
    assert [cell.text for cell in row[1:]] == ["-0.100", "+0.200"]


def test_a_difference_that_rounds_to_nothing_has_no_minus():
    assert ours(stats.bca([-0.001]), "return", signed=True).text == "+0.00"


def test_times_from_different_machines_are_kept_apart():
    times = [("dqn", "old", 1), ("dqn", "old", 3), ("dqn", "new", 90), ("rfe_mlp", "old", 5)]
    runs = [
        {"study": "costly", "dataset": "wine", "test": [{}], "device": "cpu"}
        | {"method": method, "processor": processor, "fit_seconds": seconds}
        for method, processor, seconds in [*times, ("lookahead", "new", 7)]
    ]
    table = times_table(Results({"runs": runs, "datasets": {}}), ["dqn", "lookahead"])
    assert [row[1] for row in table.rows] == [Cell("2.0"), Cell("7.0", "†")]
    assert "Device: old; † new." in table.caption


def test_users_text_stays_text():
    table = Table(
        "t",
        "T",
        "",
        ["name", "value"],
        [["=1+1", Cell("-2.5")], [r"a|b <i> \x 5%_[y](z)", Cell("1")]],
    )
    assert table.csv().splitlines()[1] == "'=1+1,-2.5"
    assert r"a\|b \<i\> \\x 5%\_[y]\(z)" in table.markdown()
    assert (
        r"a\textbar{}b \textless{}i\textgreater{} \textbackslash{}x 5\%\_{[}y{]}(z)"
        in table.latex()
    )


def test_a_rival_that_does_not_apply_is_not_called_not_run():
    def run(method, accuracy):
        point = [
            {"lambda": 0.1, "metric": metric, "value": value}
            for metric, value in [("spent", 0), ("accuracy", accuracy)]
        ]
        about = {"study": "tradeoff", "dataset": "wine", "method": method, "seed": 0}
        facts = {"data": {"majority": 0.5}, "full_price": 1, "cut_short": False}
        return about | facts | {"test": point, "validation": point}

    skipped = run("adapt_gbrt", 0) | {"test": [], "does_not_apply": "it takes two classes"}
    results = Results(
        {
            "runs": [run("lookahead", 1), run("svm", 0.75), skipped],
            "datasets": {"wine": {"title": "Wine", "user_supplied": False}},
        }
    )
    table = leads_table(
        results, "t", "T", "tradeoff", "lookahead", ["svm", "adapt_gbrt", "linear_q"]
    )
    assert [cell.text for _, cell in table.rows] == ["+0.500", "does not apply", "not run"]


def own_results(scores, metric="return", **more):
    """`scores` holds each method's test figures, by seed, and `more` a field's value by method."""
    about = {"study": "costly", "dataset": "wine", "cut_short": False}
    about["data"] = {"own_terms": metric == "total_cost"}
    runs = [
        about
        | {"method": method, "seed": seed, "test": [{"metric": metric, "value": value}]}
        | {"chosen": "protocol" if seed else "panel"}
        | {field: by_method[method] for field, by_method in more.items()}
        for method, values in scores.items()
        for seed, value in enumerate(values)
    ]
    return Results({"runs": runs, "datasets": {"wine": {"title": "Wine", "user_supplied": False}}})


def test_our_agents_are_compared_on_the_seeds_that_they_share():
    table = own_table(
        own_results({"auto": [1, 2, 3], "panel": [0, 0, 3], "lookahead": [3, 4, 5, 99]})
    )
    assert table.header[1:] == ["auto", "panel", "protocol", "lookahead", "auto chose"]
    texts = [cell.text for cell in table.rows[0][1:]]
    assert texts == ["2.00", "1.00", "not run", "4.00", "protocol 2, panel 1"]


@pytest.mark.parametrize(
    ("metric", "lead", "word"), [("return", "+2.00", "ahead"), ("total_cost", "-2.00", "behind")]
)
def test_a_lead_is_above_0_where_ours_is_better(metric, lead, word):
    results = own_results({"auto": SPLIT_LUCK + 2 + NOISE, "panel": SPLIT_LUCK}, metric)
    [(rival, cell)] = leads_table(results, "t", "T", "costly", "auto", ["auto", "panel"]).rows
    assert (rival, cell.text) == ("panel", lead) and cell.note.endswith(word)


def test_an_ablation_is_set_only_against_lookahead_of_its_own_revision():
    scores = {"lookahead": [3], "lookahead_myopic": [1], "lookahead_no_blur": [1]}
    revisions = dict(zip(scores, [2, 2, 1], strict=True))
    table = ablations_table(own_results(scores, revision=revisions))
    assert [cell.text for _, cell in table.rows] == ["+2.00", "another revision"]
