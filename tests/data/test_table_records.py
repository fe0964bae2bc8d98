"""A pipeline table's `id`, `split_by`, `time` and `weights`."""

import numpy as np
import pandas as pd
import pytest

import split
from cwcf.data.rows import Dataset
from cwcf.data.split import Split, load_arrays, normalisation
from cwcf.data.user_dataset import read_dataset
from cwcf.errors import InputError
from cwcf.learners.training.task import Run
from cwcf.research.studies import costly, record
from cwcf.research.studies.job import Job
from harness import DEFAULTS
from planning.plan import Plan

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
ROW = np.arange(200)
VISITS = pd.DataFrame(
    {
        "patient": ROW // 4,
        "site": ROW // 100,
        "day": ROW * 7 % 200,
        "weight": np.where(ROW % 4 == 0, 9, 1),
        "noise": np.random.default_rng(0).normal(size=200),
        "outcome": np.where(ROW % 4 == 0, "ill", "well"),
    }
)


def split_of(folder, sizes=None, **keys):
    """Through the config's check and the stored file, as in the pipeline."""
    VISITS[["noise", "outcome", *keys.values()]].to_csv(folder / "visits.csv", index=False)
    entry = {
        "path": str(folder / "visits.csv"),
        "target": "outcome",
        "prices": 1000,
        "error_cost": 1,
    }
    step = Plan(DEFAULTS | {"tables": {"visits": entry | keys}}).data("visits")
    read_dataset(**step.arguments["table"]).save(folder / "visits.npz")
    dataset = Dataset.load(folder / "visits.npz")
    assert dataset.features == ["noise"]
    split.main(str(folder / "visits.npz"), 0, sizes, None, str(folder / "split.npz"))
    parts = load_arrays(folder / "split.npz")
    return Split.of(dataset, normalisation(dataset, parts)), parts.values()


@pytest.mark.parametrize("key", ["id", "split_by"])
@pytest.mark.parametrize(
    ("sizes", "patients"), [(None, [30, 10, 10]), ([40, 20, 40], [20, 10, 20])]
)
def test_a_patient_is_in_one_part_only(tmp_path, key, sizes, patients):
    _, parts = split_of(tmp_path, sizes, **{key: "patient"})
    assert [VISITS["patient"][part].nunique() for part in parts] == patients


def test_later_rows_test_what_earlier_ones_train(tmp_path):
    _, parts = split_of(tmp_path, time="day")
    spans = [(VISITS["day"][part].min(), VISITS["day"][part].max()) for part in parts]
    assert spans == [(0, 119), (120, 159), (160, 199)]


def test_weights_decide_the_fit_and_its_figures(tmp_path):
    """Nothing is worth its price. The ill are a quarter of the rows, and weigh three quarters."""
    weighted, _ = split_of(tmp_path, weights="weight")
    result = costly.run_job(Job("greedy_subset", {}, [], None), weighted, Run(), synthetic=False)
    scores = {score["metric"]: score["value"] for score in result["test"]}
    assert (scores["accuracy"], scores["total_cost"]) == pytest.approx((0.75, 0.25))
    assert {case["answer"] for case in result["cases"]} == {"ill"}
    assert record.describe(weighted)["majority"] == pytest.approx(0.75)


def test_two_groups_cannot_fill_three_parts(tmp_path):
    with pytest.raises(InputError, match="2 groups are too few"):
        split_of(tmp_path, split_by="site")


def test_fixed_test_rows_are_refused_beside_groups():
    with pytest.raises(InputError, match="Remove `test_rows`"):
        read_dataset("visits.csv", "outcome", test_rows=5, id="patient")


def test_every_rule_of_a_price_table_reaches_the_jobs(tmp_path):
    pd.DataFrame({"age": ROW, "scan": ROW % 7, "outcome": ROW % 2}).to_csv(
        table := tmp_path / "cases.csv", index=False
    )
    prices = tmp_path / "prices.csv"
    prices.write_text(
        "feature,price,requires,billed_if_unavailable\nage,1,,no\nscan,9,age>55,yes\n"
    )
    read = read_dataset(str(table), "outcome", str(prices))
    read.save(tmp_path / "rows.npz")
    stored = Dataset.load(tmp_path / "rows.npz").terms
    assert (stored.requires, stored.billed_if_unavailable) == (read.terms.requires, (1,))

    prices.write_text("feature,price,direction\nage,1,higher is 1\nscan,9,\n")
    with pytest.raises(InputError, match="remove the column direction"):
        read_dataset(str(table), "outcome", str(prices))
