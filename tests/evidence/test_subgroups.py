"""For whom a model fails, on a table where that is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cwcf
from blind_spot import asking, cases, fitted
from cwcf.cli import main
from cwcf.evidence.subgroups.columns import Subgroups
from cwcf.evidence.subgroups.search import neglected_subgroups
from cwcf.evidence.subgroups.tables import subgroup_tables

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
X, Y = cases()
WOMEN = (X["sex"] == "f").to_numpy()


def figures(table=X, labels=Y, model=None, **given):
    evidence = cwcf.evaluate(model or asking("pain"), table, labels, rivals=False, **given)
    return json.loads(json.dumps(evidence.to_dict(), allow_nan=False))


@pytest.mark.parametrize(
    "by", ["sex", ["sex"], X["sex"], [X["sex"]], X[["sex"]], {"sex": X["sex"].tolist()}]
)
def test_each_sex_has_its_own_figures(by):
    women, men = (figures(by=by)["by"]["sex"][sex] for sex in "fm")
    assert (women["classes"]["ill"]["recall"], men["classes"]["ill"]["recall"]) == (0.5, 1)
    assert (women["total_cost"], men["total_cost"], women["small"]) == (1 + 400 / 8, 1, False)


def test_a_subgroups_figures_are_those_of_its_rows_alone_with_weights_groups_and_blanks():
    random = np.random.default_rng(0)
    weights, visits = random.integers(3, size=len(X)), np.arange(len(X)) // 2
    gappy = X.assign(scan=X["scan"].mask(WOMEN & (random.random(len(X)) < 0.4)))
    model = asking("scan")
    women = figures(gappy, Y, model, by="sex", sample_weight=weights, groups=visits)["by"]["sex"][
        "f"
    ]
    alone = figures(
        gappy[WOMEN], Y[WOMEN], model, sample_weight=weights[WOMEN], groups=visits[WOMEN]
    )
    for key in ("rows", "spent", "effective_rows", "intervals", "classes", "confusion"):
        assert women[key] == alone[key]
    assert women["spent"] == pytest.approx(20)


def test_a_subgroup_that_never_had_the_test_gets_no_figure():
    first = np.arange(len(X)) < 40
    found = figures(X.assign(scan=X["scan"].mask(first)), Y, asking("scan"), by=first)["by"][
        "group"
    ]
    assert {own["rows"]: own["supported"] for own in found.values()} == {280: True, 40: False}


def test_each_subgroup_is_counted_at_its_own_stakes():
    table = X[["pain", "scan"]].assign(amount=np.where(WOMEN, 10, 1000))
    estimator = cwcf.CostAwareClassifier([1, 20, 0], "amount", method="protocol", effort=0.02)
    model = asking("pain", estimator.fit(table, Y).model_)
    women = figures(table, Y, model, by=X["sex"])["by"]["sex"]["f"]
    assert women["total_cost"] == pytest.approx(1 + 10 / 8)
    assert women["intervals"]["total_cost"][1] < 4  # no woman's claim is as large as a man's


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (X["age"], ["under 30", "30 to under 50", "50 to under 60", "60 or over"]),
        (
            X["age"].where(X["age"] > 65, 0),
            ["under 68", "68 to under 72", "72 to under 76", "76 or over"],
        ),
        (X["sex"].where(X["age"] > 20), ["f", "m", "(blank)"]),
        (pd.cut(X["age"], [0, 9, 100, 200]), ["(9, 100]"]),
        (X["age"] // 40 / 2, ["0", "0.5"]),
    ],
)
def test_the_subgroups_of_a_column(column, expected):
    [found] = figures(by=column)["by"].values()
    assert list(found) == expected and sum(own["rows"] for own in found.values()) == len(X)


def test_a_small_group_is_called_small_and_a_tiny_one_stays_off_the_page():
    found = figures(by=np.repeat(["tiny", "few", "many"], [4, 29, 287]))
    small = {name: own["small"] for name, own in found["by"]["group"].items()}
    assert small == {"tiny": True, "few": True, "many": False}
    [printed], [on_the_page] = subgroup_tables(found), subgroup_tables(found, private=True)
    assert "tiny" in printed.csv() and "tiny" not in on_the_page.csv()


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("sx", "Did you mean 'sex'"),
        (X["sex"][:9], "9 values"),
        (X["sex"][::-1], "another order"),
        (3, "one value for each row"),
    ],
)
def test_bad_subgroups(by, message):
    with pytest.raises(cwcf.InputError, match=message):
        figures(by=by)


def test_the_first_lines_name_the_women_unasked():
    evidence = cwcf.evaluate(asking("pain"), X, Y, rivals=False)
    first = evidence.to_dict()["neglected"][0]
    assert (first["description"], first["recall"], first["recall_elsewhere"]) == (
        "sex is f",
        0.5,
        1,
    )
    one_look = stats.fisher_exact([[20, 20], [0, 40]], "greater").pvalue
    assert first["p_value"] == pytest.approx(4 * one_look)  # two sexes, with pain and without
    assert "sex is f, it finds 50.0%" in " ".join(str(evidence).split("\n\n")[0].split())
    assert figures(model=asking("scan"))["neglected"] == []


@pytest.mark.parametrize("records", ["plain", "weights", "visits"])
def test_the_search_raises_a_false_alarm_in_at_most_one_table_in_ten(records):
    random, alarms, people = (
        np.random.default_rng(0),
        0,
        np.arange(400).repeat(1 + 3 * (records == "visits")),
    )
    for _ in range(100):
        columns = {
            str(column): Subgroups(random.integers(3, size=400)[people], list("abc"), list("abc"))
            for column in range(6)
        }
        missed = (random.random(400) < 0.25)[people]
        weights = (
            random.lognormal(size=400) * (1 + missed)
            if records == "weights"
            else np.ones(len(people))
        )
        alarms += bool(neglected_subgroups(columns, 0 * people, missed, weights, people, ["ill"]))
    assert alarms <= 10


def test_cross_validation_keeps_each_row_with_its_subgroup():
    weights = np.arange(len(X)) >= 40  # rows of weight 0 are left out
    given = {"folds": 2, "rivals": False, "by": X["age"] >= 50, "sample_weight": weights}
    found = cwcf.cross_validate(fitted(), X, Y, **given).to_dict()["by"]["age"]
    assert sorted(own["rows"] for own in found.values()) == [120, 160]


@pytest.mark.slow
def test_each_site_that_was_held_out_has_a_row(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    site = np.arange(len(X)) // 16 % 4
    faulty = X["scan"].where(site != 2, X["scan"] % 1)  # one site's scanner shows nothing
    X.assign(scan=faulty, site=site, outcome=Y).to_csv("past.csv", index=False)
    command = "fit past.csv --target outcome --ignore pain,sex,age --split-by site --by sex,age"
    command += " --error-cost 100 --method protocol --effort 0.05 --no-rivals --json -o m"
    assert main(command.split()) == 0
    found = json.loads(capsys.readouterr().out)
    sites = found["sites"]["site"]
    assert [own["classes"]["ill"]["recall"] for own in sites.values()] == [1, 1, 0, 1]
    low, high = sites["2"]["intervals"]["total_cost"]  # over its people, not over one site
    assert low < 1 + 100 / 4 < high and not sites["2"]["small"]
    assert [own["description"] for own in found["neglected"]] == ["site is 2"]
    assert list(found["by"]) == ["sex", "age"]
    assert main(command.replace("--by sex", "--by sx").replace("-o m", "-o n").split()) == 2
    assert not (tmp_path / "n").exists()  # it is told before the fit


def test_a_subgroup_that_shows_no_disagreement_by_chance_gets_no_clear_verdict():
    """The two rules differ only for some women, but three men cannot show that."""
    model, by = asking("pain"), np.where(~WOMEN & (np.cumsum(~WOMEN) <= 3), "few", "rest")
    few = figures(model=model, compare=asking("scan"), by=by)["by"]["group"]["few"]
    [rival] = few["rivals"].values()
    assert rival["accuracy_difference"] == 0 and rival["verdict"] == "no clear difference"


def test_a_held_out_sites_interval_is_not_widened_if_every_fit_is_the_same():
    """One site has all the misses, so the folds' rows differ, while their protocols do not."""
    rule = {"if": "pain > 0.5", "then": "ill", "else": "well", "unavailable": "well"}
    sites = np.where(WOMEN, "a", np.where(np.arange(len(X)) < len(X) / 2, "b", "c"))
    model = cwcf.CostAwareClassifier(1, 400, protocol=rule).fit(X, Y, groups=sites)
    crossed = cwcf.cross_validate(model, X, Y, groups=sites, rivals=False, folds=3).to_dict()
    alone = figures(X[WOMEN], Y[WOMEN], model)["classes"]["ill"]["recall_interval"]
    held_out = crossed["sites"]["site"]["a"]["classes"]["ill"]["recall_interval"]
    assert held_out == pytest.approx(alone, abs=0.01)
