"""The report's tables and curves, from runs whose figures can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research import stats
from cwcf.research.report import ablations, libraries, shared, sweeps
from cwcf.research.report.cells import ours
from cwcf.research.report.chapter_4 import (
    accuracy_table,
    batch_against_epoch_table,
    masks_or_attention,
    size_table,
)
from cwcf.research.report.leads import leads_table
from cwcf.research.report.own import (
    OWN,
    ablations_table,
    leaders,
    own_table,
    returns_table,
    times_table,
)
from cwcf.research.report.poster import mean_tradeoff
from cwcf.research.report.results import Results

NOISE = np.array([0.3, -0.2, 0.1, -0.4, 0.2])
SPLIT_LUCK = np.array([0, 10, -10, 20, -20])  # shared by the methods, so pairing removes it


def results_of(runs, **more):
    return Results({"runs": runs, "not_run": [], "datasets": {}} | more)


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
    accuracies = {"transformer_batch": [0.7, 1, 0.8], "transformer_epoch": [0.8, 0.9, 0.5]}
    results = missing_results({("wine", name): each for name, each in accuracies.items()})
    [row] = batch_against_epoch_table(results).rows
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
    table = times_table(results_of(runs), ["dqn", "lookahead"])
    assert [row[1] for row in table.rows] == [Cell("2.0"), Cell("7.0", "†")]
    assert "Device: old; † new." in table.caption
    assert table.caption.endswith("also serves other prices: lookahead.")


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
    results = several_datasets([run("lookahead", 1), run("svm", 0.75), skipped])
    table = leads_table(
        results, "t", "T", "tradeoff", "lookahead", ["svm", "adapt_gbrt", "linear_q"]
    )
    assert [cell.text for _, cell in table.rows] == ["+0.500", "does not apply", "not run"]


@pytest.mark.parametrize("side_run", [{}, {"side_run": "longer"}])
def test_a_seed_counts_only_once_its_whole_curve_is_trained(side_run):
    def job(seed, lambda_):
        about = {"study": "tradeoff", "dataset": "wine", "method": "retrace", "seed": seed}
        return about | {"lambdas": [lambda_]} | side_run

    def run(seed, lambda_, spent, accuracy):
        point = [
            {"lambda": lambda_, "metric": metric, "value": value}
            for metric, value in [("spent", spent), ("accuracy", accuracy)]
        ]
        facts = {"data": {"majority": 0.5}, "full_price": 2, "mistake": 10}
        learning = {"curve": [[1, 4, 1], [2, 2, 2]], "settings": {"windows": 2}}
        return job(seed, lambda_) | facts | learning | {"test": point, "validation": point}

    runs = [run(0, 0.01, 1, 1), run(0, 0.1, 0, 0.5), run(1, 0.1, 0, 0.5)]
    left = [job(1, 0.01), job(0, 0.01) | {"side_run": "another"}]
    results = results_of(runs, not_run=left)
    results = results.side_run("longer") if side_run else results
    for metric, value in [("area", 0.75), ("objective", (0.99 + 0.5) / 2), ("settling", -0.3)]:
        assert results.scores("tradeoff", "wine", "retrace", metric) == {0: pytest.approx(value)}
    assert len(results.runs_table()) == 6  # every trained point is still published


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
    return several_datasets(runs)


def test_our_agents_are_compared_on_the_seeds_that_they_share():
    table = own_table(
        own_results({"auto": [1, 2, 3], "panel": [0, 0, 3], "lookahead": [3, 4, 5, 99]})
    )
    assert table.header[1:] == [*OWN, "auto chose"]
    texts = [cell.text for cell in table.rows[0][1:]]
    assert texts == ["2.00", "1.00", *["not run"] * 4, "4.00", "protocol 2, panel 1"]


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


def test_the_leader_is_chosen_on_shared_seeds():
    results = own_results({"dqn": [*(SPLIT_LUCK - 2), 99], "rfe_mlp": SPLIT_LUCK})
    assert leaders(results, ["wine"])[0].endswith("rfe_mlp on Wine (return 0.00).")


def test_the_leader_is_no_ablation_and_is_marked_if_it_has_few_seeds():
    results = own_results({"dqn": [1, 3], "dqn_ra": [9, 9], "rfe_mlp": [0, 0]})
    [sentence] = leaders(results, ["wine"])
    assert sentence.endswith(
        "dqn on Wine (return 2.00, on 2 of the 5 seeds that it takes to judge)."
    )


@pytest.mark.parametrize(("metric", "lead"), [("return", "+3.00"), ("total_cost", "-3.00")])
def test_own_answers_lead_the_shared_predictor_when_they_are_better(metric, lead):
    scores = {metric: 10, f"shared_{metric}": 7, "features": 2}
    run = {"study": "shared", "dataset": "wine", "method": "dime", "seed": 0}
    run["data"] = {"own_terms": metric == "total_cost"}
    run["test"] = [{"metric": name, "value": value} for name, value in scores.items()]
    [row] = shared.table(several_datasets([run])).rows
    assert row[-1].text == lead


def test_rfe_has_the_one_size_that_is_best_on_all_seeds_validation_rows():
    def run(seed, costs, returns):
        by_size = {
            str(size): {
                "validation": [{"metric": "total_cost", "value": cost}],
                "test": [{"metric": "return", "value": value}],
            }
            for size, cost, value in zip([1, 2, 3], costs, returns, strict=True)
        }
        about = {"study": "costly", "dataset": "wine", "method": "rfe_mlp", "seed": seed}
        return about | by_size["1"] | {"by_size": by_size}

    # Each seed alone would take 1 or 3, and the test rows would take 3.
    runs = [run(0, [1, 2, 9], [10, 20, 90]), run(1, [9, 2, 1], [11, 21, 91])]
    results = results_of(runs)
    assert results.scores("costly", "wine", "rfe_mlp", "return") == {0: 20, 1: 21}


def test_budgets_are_shown_apart_and_compared_by_their_mean():
    runs = [
        {"study": "budget", "dataset": "wine", "method": method, "seed": 0, "cut_short": False}
        | {
            "test": [
                {"metric": "accuracy", "budget": cap, "value": value}
                for cap, value in zip([1, 10], values, strict=True)
            ]
        }
        for method, values in [("lookahead", [0.6, 1.0]), ("dime", [0.5, 0.7])]
    ]
    results = results_of(runs)
    table = sweeps.BUDGET.table(results)
    assert table.header[2:] == ["at most 1", "at most 10"]
    assert [cell.text for cell in table.rows[1][2:]] == ["0.500", "0.700"]
    lead = results.leads("budget", "wine", ("lookahead", "dime"), "mean_accuracy")
    assert lead == {0: pytest.approx(0.2)}


def test_what_auto_chose_is_counted_on_the_seeds_of_its_row():
    table = own_table(own_results({"auto": [1, 2, 3, 4], "panel": [0, 0]}))
    assert table.rows[0][-1].text == "panel 1, protocol 1"


def test_every_agent_is_shown_on_all_its_own_seeds():
    results = own_results({"auto": [1, 2, 3, 4, 5, 9], "panel": [0, 3]})
    [(_, auto), (_, panel)] = returns_table(results, ["auto", "panel"]).rows
    assert (auto.text, auto.note[-3:], str(panel)) == ("4.00", "(6)", "1.50 (2 runs)")


def several_datasets(runs):
    names = {run["dataset"] for run in runs}
    datasets = {
        name: {"title": name.title(), "user_supplied": False, "studies": [runs[0]["study"]]}
        for name in names
    }
    return results_of(runs, datasets=datasets)


def ablation_results(returns, episodes=30_000):
    """`returns` holds each dataset's mean for the DQN and for its ablation AA."""
    return several_datasets(
        [
            {"study": "costly", "dataset": dataset, "method": method, "seed": seed, "data": {}}
            | {"settings": {"episodes": episodes}}
            | {"test": [{"metric": "return", "value": mean + SPLIT_LUCK[seed] + noise[seed]}]}
            for dataset, means in returns.items()
            for method, mean, noise in zip(
                ["dqn", "dqn_aa"], means, [NOISE, 0 * NOISE], strict=True
            )
            for seed in range(5)
        ]
    )


def test_the_ablations_are_pooled_over_the_thesis_datasets_alone():
    results = ablation_results({"wine": [80, 82], "beans": [70, 60], "yeast": [0, 50]})
    returns = ablations.returns_table(results)
    column = returns.header.index("mean of 2, ours")
    assert [row[column].text for row in returns.rows[:3]] == ["75.00", "not run", "71.00"]


@pytest.mark.parametrize(("episodes", "has_star"), [(30_000, False), (1000, True)])
def test_a_star_is_explained_only_where_there_is_one(episodes, has_star):
    table = ablations.returns_table(ablation_results({"wine": [80, 82]}, episodes))
    assert ("*" in table.rows[0][1].note, "*" in table.caption) == (has_star, has_star)


def missing_results(accuracies):
    """By dataset and method: the accuracies with random holes, with none and with one."""
    return several_datasets(
        [
            {"study": "missing", "dataset": dataset, "method": method, "seed": 0, "data": {}}
            | {
                "test": [
                    {"metric": "accuracy", "missing": holes, "value": value}
                    for holes, value in zip(["random", "0", "1"], values, strict=True)
                ]
            }
            for (dataset, method), values in accuracies.items()
        ]
    )


def test_our_mean_and_the_published_one_are_over_the_same_datasets():
    method = "transformer_full"
    results = missing_results({("wine", method): [0.8, 0, 0], ("pendigits", method): [0.6, 0, 0]})
    row = accuracy_table(results).rows[0]
    assert [cell.text for cell in row[-2:]] == ["0.700", "0.639"]  # of 0.754 and 0.524


def test_masks_and_attention_are_weighed_by_the_measure_of_claim_4d():
    accuracies = {
        "transformer_static": [0.9, 0.6, 0.4],
        "transformer_batch": [0.1, 0.9, 0.7],
        "mlp_masked": [0.9, 0.8, 0.7],
        "xgboost_masked": [0.9, 0.7, 0.7],
    }
    [text] = masks_or_attention(missing_results({("wine", k): v for k, v in accuracies.items()}))
    assert "accuracy by +0.300" in text and "changes it by +0.050" in text


def test_our_size_is_set_against_the_thesiss_on_the_seeds_that_both_have():
    [run] = missing_results({("wine", "transformer_batch"): [0.8, 0, 0]}).runs
    large = run | {"side_run": "thesis_size", "test": [run["test"][0] | {"value": 0.85}]}
    controls = [
        run | {"method": method, "seed": seed, "test": [run["test"][0] | {"value": value}]}
        for method, by_seed in [("mlp_masked", [0.83, 0.5]), ("xgboost_masked", [0.82, 0.9])]
        for seed, value in enumerate(by_seed)
    ]
    results = several_datasets([run, run | {"seed": 1}, large, *controls])
    [[row]] = [table.rows for table in size_table(results)]
    assert [cell.text for cell in row[2:]] == ["0.800", "0.850", "+0.050", "0.880", "0.830"]
    assert results.scores("missing", "wine", "transformer_batch", "accuracy") == {0: 0.8, 1: 0.8}


def test_shares_of_holes_are_shown_apart_and_compared_by_their_mean():
    scores = [
        {"metric": "return", "missing": share, "value": value}
        for share, value in [("0", 80), ("0.5", 70)]
    ]
    about = {"study": "holes", "dataset": "wine", "method": "auto", "seed": 0, "data": {}}
    results = several_datasets([about | {"test": scores}])
    table = sweeps.HOLES.table(results)
    assert table.header[2:] == ["0% removed", "50% removed"]
    assert [cell.text for cell in table.rows[0][2:]] == ["80.00", "70.00"]
    assert results.scores("holes", "wine", "auto", results.measure("holes", "wine")) == {0: 75}


@pytest.mark.parametrize(
    ("used", "installed", "said"),
    [
        (["2.1+cpu", "2.1+cpu"], "2.1", "All runs had the versions that are installed here"),
        (["2.1", "2.1"], "2.2", "torch was 2.1 in 2 runs, and is 2.2 here"),
        (["2.1", "2.2"], "2.2", "torch was 2.1 in 1 runs and 2.2 in 1 runs, and is 2.2 here"),
    ],
)
def test_versions_that_differ_are_named(used, installed, said):
    runs = [{"versions": {"torch": version}} for version in used]
    [sentence] = libraries.sentences(results_of(runs, installed={"torch": installed}))
    assert said in sentence
