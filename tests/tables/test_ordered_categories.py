"""A category's order holds from every source, and on every route to an answer."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import cwcf
from benchmarks.sweep.routes import by_the_manual
from cwcf.export.formats import export
from cwcf.files.tables.frames import as_table
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.options import Reading
from cwcf.files.tables.reading import read_table
from cwcf.files.tables.schema import Schema
from cwcf.learners.panel.policy import Panel
from cwcf.learners.running_score.scorecard import Scorecard

# Not in the order of the alphabet. No training row is "fair", and only two are "poor".
SCALE = ["worst", "poor", "bad", "weak", "good", "fair", "fine", "best"]
TRUTH = ["ill"] * 4 + ["well"] * 4
SOME = ["fine", "worst", "good"]


def in_pandas(cells):
    return pd.DataFrame({"grade": pd.Categorical(cells, SCALE, ordered=True)})


def in_polars(cells):
    return pl.DataFrame({"grade": pl.Series(cells, dtype=pl.Enum(SCALE))})


def in_arrow(cells):
    return pa.Table.from_pandas(in_pandas(cells))


def from_file(write):
    def table(path):
        write(path)
        return read_table(path, Expected(), Reading())

    return table


def write_spss(path, measure="ordinal"):
    pyreadstat.write_sav(
        pd.DataFrame({"grade": [10 * SCALE.index(cell) for cell in SOME]}),
        path,
        variable_value_labels={
            "grade": {99: "refused"} | {10 * place: text for place, text in enumerate(SCALE)}
        },
        variable_measure={"grade": measure},
        missing_ranges={"grade": [99]},
    )


SOURCES = {
    "pandas": lambda _: in_pandas(SOME),
    "pandas on Arrow": lambda _: in_arrow(SOME).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda _: in_polars(SOME),
    "Arrow": lambda _: pa.concat_tables([in_arrow(SOME[:1]), in_arrow(SOME[1:])]),
    "Parquet from pandas": from_file(in_pandas(SOME).to_parquet),
    "Parquet from polars": from_file(in_polars(SOME).write_parquet),
    "SPSS": from_file(write_spss),
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_whole_scale_is_read_in_its_order(source, tmp_path):
    table = as_table(SOURCES[source](tmp_path / "table"))
    schema = Schema.infer(table, ["grade"])
    assert (schema.levels, schema.ordered, schema.categories.tolist()) == ([SCALE], (0,), [0])
    assert schema.encode(table)[:, 0].tolist() == [6, 0, 4]


def test_other_categories_get_no_order(tmp_path):
    names = [f"person {number}" for number in range(30)]
    for X in (
        pd.DataFrame({"grade": pd.Categorical(SOME, SCALE)}),
        pl.DataFrame({"grade": pl.Series(SOME, dtype=pl.Categorical)}),
        pd.DataFrame({"grade": pd.Categorical(names, ordered=True)}),
        from_file(lambda path: write_spss(path, "nominal"))(tmp_path / "table"),
    ):
        with warnings.catch_warnings(action="ignore"):
            assert Schema.infer(as_table(X), ["grade"]).ordered == ()


@pytest.mark.parametrize("ordered", [True, False])
def test_bands_are_the_same_with_and_without_a_hole(ordered):
    whole, holed = (
        as_table(pd.DataFrame({"age": pd.cut(ages, [0, 5, 10, 20]).set_ordered(ordered)}))
        for ages in ([1, 7, 15], [1, 7, 15, np.nan])
    )
    for training in (whole, holed):
        schema = Schema.infer(training, ["age"])
        codes = schema.encode(whole)[:, 0].tolist()
        assert (
            codes == schema.encode(holed)[:3, 0].tolist() == ([0, 1, 2] if ordered else [0, 2, 1])
        )


def test_the_pipeline_gets_the_ranks(read, tmp_path):
    in_pandas(SOME).assign(outcome=["a", "b", "a"]).to_parquet(tmp_path / "table")
    dataset, _ = read(tmp_path / "table")
    assert (dataset.x[:, 0].tolist(), dataset.levels) == ([6, 0, 4], {})


def training_rows():
    ranks = np.repeat(np.arange(8), [30, 2, 30, 30, 30, 0, 30, 30])
    y = np.array(TRUTH)[ranks]
    y[ranks == 1] = "well"  # two unlucky rows do not outweigh their neighbours
    return in_pandas(np.array(SCALE)[ranks]), y


@pytest.fixture(scope="module")
def protocol():
    estimator = cwcf.CostAwareClassifier(1, 200, method="protocol", effort=0.1, random_state=0)
    return estimator.fit(*training_rows()).model_


@pytest.mark.filterwarnings("ignore:.*frozen")
@pytest.mark.parametrize("as_scorecard", [False, True])
def test_every_route_follows_the_order(protocol, as_scorecard, tmp_path):
    card = Scorecard([0], [np.array([3.5])], [np.array([[0, -9], [0, 9]])], np.full(2, 0.5))
    model = replace(protocol, policy=Panel(np.ones(1, bool), card, 9)) if as_scorecard else protocol
    rows = [{"grade": grade} for grade in SCALE]
    for table in (pd.DataFrame(rows), in_polars(SCALE), in_arrow(SCALE)):
        assert model.acquire(table).label.tolist() == TRUTH
    assert [model.new_case(row).label for row in rows] == TRUTH
    assert "worst, poor, bad or weak" in model.describe()
    for frozen in (False, True):
        model.save(tmp_path / "m.cwcf", frozen=frozen)
        saved = cwcf.Model.load(tmp_path / "m.cwcf")
        assert saved.acquire(rows).label.tolist() == TRUTH
        assert saved.fingerprint == model.fingerprint
    export(model, tmp_path / "m.json", "")
    document = json.loads((tmp_path / "m.json").read_text("utf-8"))
    assert [by_the_manual(document, row)[0] for row in rows] == TRUTH
