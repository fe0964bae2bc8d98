"""Any model on a real local Spark gives what it gives in Python."""

import json

import numpy as np
import pyarrow
import pytest

import cwcf
from random_terms import fitted, scorer, table
from toys import clinic

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("engines")]
X = clinic(60, seed=4)[0]


def frame_of(spark, rows):
    numbered = pyarrow.Table.from_pandas(rows.assign(**{"case.id": rows.index}))
    return spark.session.createDataFrame(numbered).repartition(3)


def in_order(frame):
    return frame.toArrow().to_pandas().sort_values("case.id")


def test_full_records_get_the_answers_of_acquire(spark, clinic_models):
    model = clinic_models("cascade").model_
    out = model.acquire(X, known=["age"], reasons=2)
    found = in_order(model.acquire_on_spark(frame_of(spark, X), known=["age"], reasons=2))
    assert found["scan"].tolist() == X["scan"].tolist()
    assert found["label"].tolist() == out.label.tolist()
    assert list(map(list, found["bought"])) == out.order
    assert list(map(list, found["reasons"])) == out.reasons
    np.testing.assert_allclose(found[["spent", "p_ill"]], np.c_[out.spent, out.proba[:, 0]])


def test_a_score_comes_with_its_interval_and_its_reasons(spark):
    model, rows = scorer("protocol"), table(30, 1)[0]
    found = in_order(model.acquire_on_spark(frame_of(spark, rows), reasons=1))
    expected, columns = model.acquire(rows).to_frame(), ["value", "low", "high", "spent"]
    np.testing.assert_allclose(found[columns], expected[columns])
    assert found["reasons"].iloc[rows["a"].argmax()] == [f"a is {rows['a'].max():g}"]


def test_each_partition_fetches_only_what_it_buys(spark, tmp_path):
    model, rows, log = fitted("protocol"), table(60, 1)[0], tmp_path / "calls"
    values = rows.to_dict("list")

    def fetch(name, cases):
        ids = [case["case.id"] for case in cases]
        if 7 in ids:
            raise TimeoutError
        with log.open("a") as file:
            print(json.dumps([name, ids]), file=file)
        return [values[name][at] for at in ids]

    ids = frame_of(spark, rows[[]])
    found = in_order(model.acquire_on_spark(ids, fetch, on_error="unavailable"))
    out = model.acquire(rows.drop(7).reindex(rows.index))
    assert found["label"].tolist() == list(map(str, out.label))  # "refer" makes them all text
    assert found["case.id"][found["failed"].map(len) > 0].tolist() == [7]
    calls = map(json.loads, log.read_text().splitlines())
    fetched = sorted((at, name) for name, own in calls for at in own)
    assert fetched == sorted((at, name) for at, names in enumerate(out.order) for name in names)


def test_mistakes_are_named_before_any_job_starts(spark):
    model, rows = fitted("protocol"), table(3, 1)[0]
    for frame, options, message in [
        (rows, {}, "Give a Spark DataFrame"),
        (frame_of(spark, rows.drop(columns="b")), {}, "has no column 'b'"),
        (frame_of(spark, rows.assign(Label=1)), {}, "has a column 'Label'"),
        (frame_of(spark, rows), {"fetch": print, "on_error": "skip"}, "on_error is 'skip'"),
    ]:
        with pytest.raises(cwcf.InputError, match=message):
            model.acquire_on_spark(frame, **options)
    with pytest.raises(cwcf.InputError, match="acquire_on_spark"):
        model.acquire(frame_of(spark, rows))
    labelled = model.acquire_on_spark(frame_of(spark, rows.assign(Label=1)), keep=["case.id"])
    assert labelled.columns[:2] == ["case.id", "label"]
