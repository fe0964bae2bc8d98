"""Rows that belong together stay together, and count as one."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit

import cwcf
from cwcf.cli import main
from cwcf.core.rows import Rows
from cwcf.evidence import folds
from cwcf.files.tables.schema import Schema
from cwcf.fit.holding_back import hold_back
from cwcf.fit.records.copies import copies
from cwcf.fit.records.lookalikes import note_lookalikes
from cwcf.learners.teacher.neighbours import classmates
from cwcf.runtime.promise import Promise

pytestmark = pytest.mark.brief("teacher")


def visits(people=60, each=4, noise=0.02, seed=0):
    """Nothing predicts the outcome, but a person's visits are alike."""
    random = np.random.default_rng(seed)
    person = random.permutation(np.arange(people).repeat(each))
    x = random.normal(size=(people, 4))[person] + noise * random.normal(size=(len(person), 4))
    y = np.where(np.arange(people) % 2, "ill", "well")[person]
    return pd.DataFrame(x, columns=list("abcd")), y, person


def quick(**terms):
    return cwcf.CostAwareClassifier(1, 200, method="protocol", effort=0.02, **terms)


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(table, flags, status=0):
        table.to_csv("past.csv", index=False)
        command = "fit past.csv --target y --method protocol --effort 0.02 --no-rivals --json -o m"
        assert main(f"{command} {flags}".split()) == status
        said = capsys.readouterr()
        return said.err if status else (json.loads(said.out), said.err)

    return run


@pytest.mark.parametrize("flag", ["--id", "--split-by"])
def test_visits_are_judged_as_people(fit, flag):
    X, y, person = visits()
    found, said = fit(X.assign(y=y, person=person), f"{flag} person --folds 3")
    low, high = found["intervals"]["accuracy"]
    assert low < 0.5 < high and high - low > 0.2  # 240 independent rows would give 0.13
    assert "240 rows make 60 groups by 'person'" in said and "in 60 groups" in found["basis"]


@pytest.mark.parametrize("flag", ["--id", "--split-by", "--time", "--weights"])
def test_training_rows_without_a_column_of_the_fit_are_refused(fit, capsys, flag):
    X, y, person = visits()
    fit(X.assign(y=y, who=person + 1), f"{flag} who --folds 0")
    X.assign(y=y).to_csv("bare.csv", index=False)
    assert main(["export", "m", "-o", "m.json", "--budget", "1", "--training", "bare.csv"]) == 2
    assert "bare.csv lacks the column 'who'" in capsys.readouterr().err


def test_copies_need_no_flag():
    X, y, _ = visits(noise=0)
    with pytest.warns(cwcf.CwcfWarning, match="180 of the 240 rows are copies"):
        found = cwcf.cross_validate(quick().fit(X, y), X, y, folds=3, rivals=False).to_dict()
    assert found["intervals"]["accuracy"][0] < 0.5 and found["effective_rows"] == pytest.approx(60)


@pytest.mark.parametrize(("flags", "rows"), [(4, 300), (10, 300), (16, 3000), (20, 2000)])
@pytest.mark.parametrize("shared", [0, 0.9])
def test_rows_that_are_equal_by_chance_are_not_merged(flags, rows, shared):
    random = np.random.default_rng(0)
    x = 1.0 * (shared * random.normal(size=(rows, 1)) + random.normal(size=(rows, flags)) > 0.3)
    assert copies(x, x[:, 0] > 0) is None


def test_copies_among_yes_or_no_answers_are_found_where_chance_cannot_explain_them():
    x = np.random.default_rng(0).integers(2, size=(100, 30)).astype(float).repeat(3, 0)
    assert len(np.unique(copies(x, x[:, 0]))) == 100


def notes_on(X):
    with warnings.catch_warnings(record=True, action="always") as caught:
        rows = Rows(X.to_numpy(float), np.arange(len(X)) % 2)
        note_lookalikes(rows, Schema(list(X), [None] * X.shape[1]))
    return " ".join(str(note.message) for note in caught)


@pytest.mark.parametrize("ordered", [False, True])
def test_an_unnamed_id_and_near_copies_get_a_note_in_any_order(ordered):
    X, _, person = visits(100, noise=0.1)
    order = person.argsort() if ordered else np.arange(len(X))
    assert "'code' looks like an id" in notes_on(X.assign(code=person).iloc[order])
    assert "near copy" in notes_on(X.iloc[order])
    alone, _, _ = visits(400, 1)
    assert not notes_on(alone.assign(age=(50 + 10 * alone["a"]).round(), count=np.arange(400) % 25))


def test_rows_that_lack_the_same_values_are_not_near_copies():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1000, 10)))
    assert not notes_on(X.mask((random.random((1000, 4)) < 0.7).repeat(2, 1) @ np.eye(8, 10) > 0))


def test_every_split_keeps_groups_whole_and_the_classes_even():
    _, y, person = visits(100)
    rows = Rows(np.zeros((400, 1)), (y == "ill") * 1, group=person)
    parts = rows.split((0.5, 0.3, 0.2), np.random.default_rng(0))
    assert [len(part) for part in parts] == [200, 120, 80]
    assert sum(len(set(person[part])) for part in parts) == 100
    assert [rows.y[part].mean() for part in parts] == pytest.approx([0.5] * 3, abs=0.04)
    rest, held = hold_back(rows, [Promise([1], 0.8, 0.9)], ["well", "ill"], 0)
    assert not set(rest.group) & set(held.group) and held.independent == 25
    with pytest.raises(cwcf.InputError, match="at least 90 such groups.*there are 50"):
        hold_back(rows, [Promise([1], 0.95, 0.9)], ["well", "ill"], 0)


def test_the_teachers_neighbours_are_other_people():
    X, y, person = visits(100)
    rows = Rows(X.to_numpy(), (y == "ill") * 1, group=person)
    near = classmates(rows.x, rows, 16, np.random.default_rng(0))
    assert ((person[near] == person[:, None]).sum(1) == 1).all()


@pytest.mark.parametrize("grouped", [False, True])
def test_with_times_only_earlier_rows_are_learned_from(grouped):
    random = np.random.default_rng(0)
    time, group = random.permutation(300), random.integers(40, size=300) if grouped else None
    rows = Rows(np.zeros((300, 1)), np.arange(300) % 2, group=group, time=time)
    assert len(every := folds.split(rows, 5, 0)) == 5
    for train, judged in every:
        assert time[train].max() < time[judged].min()
        assert not set(rows.groups[train]) & set(rows.groups[judged])


def test_any_splitter_and_weights():
    X, _, person = visits(40)
    y, weights = X["a"] > 0, np.where(X["b"] > 0, 3.0, 0)
    model = quick().fit(X, y, groups=person)
    judge = lambda **given: cwcf.cross_validate(model, X, y, rivals=False, **given)  # noqa: E731
    evidence = judge(cv=GroupKFold(2), groups=person, sample_weight=weights)
    assert evidence.to_dict()["rows"] == np.count_nonzero(weights)
    assert judge(cv=ShuffleSplit(3, test_size=0.5, random_state=0)).to_dict()["rows"] == 240
    with pytest.raises(cwcf.InputError, match="both sides"):
        judge(cv=KFold(2), groups=person)
    with pytest.raises(cwcf.InputError, match="fitted with groups"):
        judge()


def test_weights_reach_every_figure(fit):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.random(200), "y": ["ill", "well"] * 100, "w": [9, 1] * 100})
    found, _ = fit(table, "--weights w --budget 0 --folds 2")
    assert found["accuracy"] == pytest.approx(0.9)
    assert found["effective_rows"] == pytest.approx(1000**2 / 8200)
    assert found["confusion"] == {"ill": {"ill": 180, "well": 0}, "well": {"ill": 20, "well": 0}}


@pytest.mark.parametrize(
    ("column", "flags", "cause"),
    [
        (lambda y: 1, "--split-by c", "All rows are in one group"),
        (
            lambda y: np.where(y == "ill", 0, np.arange(240)),
            "--id c",
            "class 'ill' are in one group",
        ),
        (lambda y: np.r_[1, np.nan, 2:240], "--time c", "row 3, column 'c': it is blank"),
        (lambda y: "spring", "--time c", "holds text"),
        (lambda y: 5, "--time c", "none is later"),
        (lambda y: np.r_[-1, 1:240], "--weights c", "row 2, column 'c': it is negative"),
        (lambda y: np.arange(240) // 4, "--id c --validation past.csv", "are in both"),
    ],
)
def test_bad_records_name_the_cause(fit, column, flags, cause):
    X, y, _ = visits()
    assert cause in fit(X.assign(y=y, c=column(y)), flags, status=2)


def test_one_group_with_nearly_all_rows_is_refused():
    X, y, _ = visits()
    with pytest.raises(cwcf.InputError, match="One group holds 236 of the 240 rows"):
        cwcf.CostAwareClassifier().fit(X, y, groups=np.arange(240).clip(max=4))


def test_no_interval_reaches_past_what_a_row_can_cost():
    X, y, _ = visits(each=1)
    X["a"] += 2 * (y == "ill")
    model = cwcf.CostAwareClassifier(1, 20, method="protocol", effort=0.05).fit(X, y)
    right = model.predict(X) == y  # two groups that differ as much as any can
    found = cwcf.evaluate(model, X, y, rivals=False, groups=right).to_dict()["intervals"]
    assert found["total_cost"][1] == 24 and found["spent"][1] <= 4


def test_no_interval_reaches_past_a_limit():
    X, y, _ = visits(each=1)
    X["a"] += 2 * (y == "ill")
    X.loc[::2, "a"] = np.nan
    prices = pd.DataFrame({"feature": list("abcd"), "price": [1, 9, 9, 9], "delayed": "yes"})
    model = cwcf.CostAwareClassifier(
        prices, 20, budget=2, max_waits=1, method="protocol", effort=0.05, blanks="unavailable"
    ).fit(X, y)
    found = cwcf.evaluate(model, X, y, rivals=False, groups=X["a"].isna()).to_dict()["intervals"]
    assert found["spent"][1] == 2 and found["waits"][1] == 1
