import numpy as np
import pandas as pd
import pytest

from cwcf.learners.methods import methods
from planning import workload
from planning.shapes import rough_shape

SIZES = {"width": 32, "expansion": 2, "layers": 2, "batch": 64, "steps": 800}


@pytest.mark.parametrize(
    ("rows", "features", "states"),
    [
        (10_000, 50, 2000 * 50),  # a fifth of the rows, each buying everything
        (130_000, 50, 4000 * 50),  # no more rows than are judged during training
        (70_000, 1000, 30_000),  # and fewer of them on a wide table
    ],
)
def test_a_transformer_agents_validation_is_counted(rows, features, states):
    fewer, more = (
        workload.training_seconds(
            "transformer_dqn", SIZES | {"rounds": rounds}, (rows, features, 2)
        )
        for rounds in (20, 21)
    )
    assert more - fewer == pytest.approx(
        states * workload.transformer_pass(SIZES, 1 + features / 2)
    )


def test_a_table_is_sized_without_being_read(tmp_path):
    table = pd.DataFrame(np.full((2000, 51), 0.125)).rename(columns=str)
    table.to_parquet(tmp_path / "t.parquet")
    table.to_csv(tmp_path / "t.csv", index=False)
    assert rough_shape(tmp_path / "t.parquet") == (2000, 50, 2)
    assert rough_shape(tmp_path / "t.csv") == pytest.approx((2000, 50, 2), rel=0.05)


def test_a_damaged_table_does_not_stop_the_planning(tmp_path):
    (tmp_path / "t.parquet").write_bytes(b"PAR1" + bytes(100))
    assert rough_shape(tmp_path / "t.parquet") == (100, 30, 2)


@pytest.mark.parametrize("name", ["dqn", "transformer_batch", "retrace", "lookahead", "mlp_masked"])
def test_a_longer_training_is_estimated_to_take_longer(name):
    method = methods()[name]
    about = {"study": "costly", "method": name, "lambdas": []}
    usual, longer = (
        workload.seconds(
            about | {"settings": method.settings(method.at_effort(effort))}, (5000, 9, 2)
        )
        for effort in (1, 2)
    )
    assert longer > 1.2 * usual
