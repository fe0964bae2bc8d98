import numpy as np
import pandas as pd
import pytest
import torch
from statsmodels.imputation.mice import MICEData

from cwcf.core.rows import Rows
from cwcf.learners.methods import methods
from cwcf.learners.training.missing_task import MissingTask, at_random
from cwcf.learners.training.supervised import random_presence
from cwcf.learners.training.task import Run
from cwcf.research.imputer import Imputer
from cwcf.research.networks.transformer import Encoder, Sizes
from tiny_fits import with_titles

pytestmark = pytest.mark.slow


@pytest.fixture
def encoded():
    torch.manual_seed(0)
    encoder, x = Encoder(6, Sizes(3, 16, 4, 2, 0.1)).eval(), torch.rand(20, 6)
    kept = torch.rand(20, 6).argsort(1)[:, :4]
    present = torch.zeros(20, 6, dtype=torch.bool).scatter(1, kept, True)
    return encoder, x, kept, present


def test_masking_and_trimming_agree_in_any_order(encoded):
    encoder, x, kept, present = encoded
    masked = encoder.masked(x, present)
    for order in (kept, kept.flip(1)):
        torch.testing.assert_close(encoder.trimmed(x.gather(1, order), order), masked)
    present[::2, :3] = False
    torch.testing.assert_close(encoder(x, present), encoder.masked(x, present))


@pytest.mark.parametrize("stored", [1e30, float("nan")])
def test_a_missing_value_cannot_reach_the_output(encoded, stored):
    encoder, x, _, present = encoded
    for read in (encoder.masked, encoder):
        assert torch.equal(read(x, present), read(x.masked_fill(~present, stored), present))


def test_nothing_present_gives_a_finite_answer(encoded):
    encoder, x, _, present = encoded
    assert encoder.masked(x, present & False).isfinite().all()
    assert encoder(x, present & False).isfinite().all()


def test_fresh_masks_keep_one_to_all_features_alike():
    torch.manual_seed(0)
    counts = random_presence(torch.zeros(20_000, 4)).sum(1).bincount()
    assert counts.tolist() == pytest.approx([0, 5000, 5000, 5000, 5000], rel=0.05)


def correlated(rows, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 1)) + 0.5 * random.normal(size=(rows, 4))
    return x, random.random(x.shape) < 0.25


def test_mice_agrees_with_statsmodels():
    x, holes = correlated(1000, 0)
    x, holes = x[~holes.all(1)], holes[~holes.all(1)]
    holed = np.where(holes, np.nan, x)
    ours, theirs = Imputer.fit(holed, 0).impute(holed, 0), []
    chain = MICEData(pd.DataFrame(holed, columns=list("abcd")), rng=np.random.default_rng(0))
    for _ in range(5):
        chain.update_all(3)
        theirs.append(chain.data.to_numpy().copy())

    def summary(copies):
        """The pooled error, the spread between imputations, and a correlation."""
        error = np.sqrt(np.mean((np.mean(copies, 0) - x)[holes] ** 2))
        return [error, np.std(copies, 0)[holes].mean(), np.corrcoef(copies[0].T)[0, 1]]

    assert summary(ours) == pytest.approx(summary(theirs), rel=0.08)


def test_mice_fitted_on_complete_rows_fills_new_ones():
    (train, _), (test, holes) = correlated(500, 0), correlated(500, 1)
    copies = Imputer.fit(train, 0).impute(np.where(holes, np.nan, test), 0)
    assert np.array_equal(copies[0][~holes], test[~holes])
    assert np.corrcoef(copies.mean(0)[holes], test[holes])[0, 1] > 0.7


@pytest.mark.parametrize("shape", [(4, 6), (30, 110)])
def test_mice_keeps_every_row_and_column_of_any_shape(shape):
    x = np.random.default_rng(0).normal(size=shape)
    x[0], x[:, 1] = np.nan, np.nan
    copies = Imputer.fit(x, 0).impute(x, 0)
    assert copies.shape == (5, *shape) and np.isfinite(copies).all()
    assert np.array_equal(copies[0, 1:, 2:], x[1:, 2:])


DEVICES = [
    "cpu",
    pytest.param(
        "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
    ),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "name", [name for name, method in methods().items() if not method.is_agent]
)
def test_every_classifier_learns_with_a_class_absent(name, device):
    random = np.random.default_rng(0)
    y = random.choice([0, 2], 900)
    rows = Rows(2.0 * y[:, None] + random.normal(size=(900, 4)), y)
    holed = rows.hiding(holes := at_random(rows.x.shape, random))
    task = MissingTask(rows[:300], holes[:300], holed[300:400], 3, np.zeros(4, int))
    method = methods()[name]
    sizes = {"steps": 100, "pretraining_steps": 20, "effort": 0.2}
    short = {key: value for key, value in sizes.items() if key in method.defaults}
    model = method.fit(with_titles(task), short, Run(device=device))
    # A Full method has never met a hole, so it is held only to complete rows.
    proba = model.predict_proba((rows if name.endswith("full") else holed).x[400:])
    assert proba.shape == (500, 3) and (proba.argmax(1) == y[400:]).mean() > 0.95
    assert np.isfinite(model.predict_proba(np.full((1, 4), np.nan))).all()
