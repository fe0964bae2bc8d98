"""The members of a small class that the features do not predict score no higher than outsiders."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import cwcf
from cwcf.core.rows import Rows
from cwcf.core.unrelated import with_unrelated_evened
from cwcf.learners.sizing import TAUGHT_ROWS
from cwcf.learners.teacher.far_scores import FarScores
from cwcf.learners.teacher.unrelated_classes import unrelated_classes

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
slow = pytest.mark.slow


def table(rows, seed=0):
    """The first feature tells class 0 from class 1. The first five rows are class 2."""
    x = np.random.default_rng(seed).normal(size=(rows, 4))
    return x, np.where(np.arange(rows) < 5, 2, x[:, 0] > 0)


def found(x, y, group=None, levels=0):
    return unrelated_classes(Rows(x, y, group=group), np.full(x.shape[1], levels))


def test_five_random_people_are_found_unrelated_however_many_visits_each_has():
    for seed in range(10):
        x, y = table(300, seed=seed)
        person = np.arange(300).repeat(1 + seed)
        assert found(x[person], y[person], person) == [2]


@pytest.mark.parametrize("values", [3 + np.arange(5) / 5, np.arange(5) / 500], ids=["tail", "band"])
def test_five_people_who_stand_out_in_one_feature_are_not(values):
    x, y = table(500)
    x[:5, 1] = values + 0.03
    assert found(x, y) == []


def test_nor_are_classes_that_show_only_in_two_features_together():
    x = np.random.default_rng(0).integers(8, size=(500, 2))
    assert found(x.astype(float), x.sum(1) % 8, levels=8) == []


def test_evening_keeps_each_rows_sum_and_the_other_classes_ratios():
    mass, prior = np.array([[0.2, 0.6, 1.2], [0, 0, 1]]), np.array([0.6, 0.3, 0.1])
    assert np.allclose(with_unrelated_evened(mass, prior, [2]), [[0.45, 1.35, 0.2], prior])
    # Five classes that make half of the table keep their joint share of a row.
    mass, prior = np.array([[0.1, 0.9, 0, 0, 0, 0]]), np.array([0.5, *[0.1] * 5])
    assert np.allclose(with_unrelated_evened(mass, prior, [1, 2, 3, 4, 5]), [0.1, *[0.18] * 5])


def test_weights_that_balance_the_classes_do_not_expose_the_members():
    x, y = table(500)
    estimator = cwcf.CostAwareClassifier(1, 100, method="protocol", effort=0.1)
    estimator.fit(x, y, sample_weight=1 / np.bincount(y)[y])
    assert estimator.predict_proba(x)[:, 2] == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize(
    ("method", "rows", "miss"),
    [
        ("panel", 500, 100),
        ("protocol", 500, 100),
        ("protocol", 500, 5000),
        pytest.param("protocol", TAUGHT_ROWS + 1, 200_000, marks=slow),
        pytest.param("lookahead", 500, 5000, marks=slow),
        pytest.param("auto", 5000, 50_000, marks=slow),
        pytest.param("mlp_masked", 500, None, marks=slow),
    ],
)
def test_members_score_no_higher_than_outsiders(tmp_path, method, rows, miss):
    x, y = table(rows)
    estimator = cwcf.MissingValueClassifier(effort=0.1)
    if miss:
        costs = np.array([[100], [100], [miss]]) * (1 - np.eye(3))
        estimator = cwcf.CostAwareClassifier(1, costs, method=method, effort=0.1)
    weights = np.random.default_rng(1).uniform(0.5, 2, rows)
    estimator.fit(x, y, sample_weight=weights).save(tmp_path / "m.cwcf")
    frozen = cwcf.load(tmp_path / "m.cwcf")
    members, outsiders = (frozen.predict_proba(own) for own in (x[:5], table(2000, seed=1)[0]))
    assert members[:, 2].max() <= 1.05 * np.quantile(outsiders[:, 2], 0.9)
    assert members[:, 2].max() < 3 * 5 / rows
    assert roc_auc_score(table(2000, seed=1)[1] == 1, outsiders[:, 1]) > 0.95


@slow
def test_the_saved_network_for_missing_values_does_not_know_them_either():
    x, y = table(500)
    network = cwcf.MissingValueClassifier(effort=0.2).fit(x, y).model_.policy.classifier
    assert network.predict_proba(x[:5])[:, 2].max() < 0.005


@slow
def test_no_prototype_of_a_wide_table_lies_near_them():
    import torch

    from cwcf.learners.lookahead.prototypes import Prototypes

    x, y = table(300)
    x[:5] = 3
    expanded, everyone = torch.tensor(np.stack([x**0, x], 2)).float(), torch.ones(300)
    given = expanded, torch.ones(300, 4).bool(), torch.tensor(y), everyone, torch.arange(300)
    for unrelated, mean_level in [([], 1), ([2], 0.5)]:
        prototypes = Prototypes(features=4, channels=1, classes=3, count=3)
        prototypes.fit(*given, torch.zeros(4).bool(), unrelated)
        assert prototypes.means[2].mean().item() == pytest.approx(mean_level, abs=0.15)


def test_a_class_of_five_that_a_feature_does_predict_is_learned():
    (x, y), new = table(500), table(2000, seed=1)[0]
    x[:5, 1] += 6
    new[:1000, 1] += 6
    costs = np.array([[100], [100], [5000]]) * (1 - np.eye(3))
    named = (
        cwcf.CostAwareClassifier(1, costs, method="protocol", effort=0.1).fit(x, y).predict(new)
        == 2
    )
    assert named[:1000].mean() > 0.9 and named[1000:].mean() < 0.05


def scores_with_far_ones(are_chance):
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 6))
    values = x[:, 0] + random.normal(size=1500)
    far = np.arange(3) if are_chance else np.argsort(x[:, 1])[-10:]
    values[far] += random.uniform(900, 1500, len(far))
    return x, values, far


@pytest.mark.parametrize("are_chance", [True, False])
def test_far_scores_are_learned_only_if_the_features_predict_them(are_chance):
    x, values, far = scores_with_far_ones(are_chance)
    rows = Rows(x, np.zeros(len(x), int), value=values)
    evened = FarScores.of(rows, np.zeros(6, int)).evened(rows)
    assert np.average(evened.truth, weights=evened.weights) == pytest.approx(values.mean())
    assert (evened.weights[far] < 1e-6).all() == are_chance


@pytest.mark.slow
def test_a_cascade_does_not_know_the_few_people_with_far_scores():
    x, values, far = scores_with_far_ones(are_chance=True)
    model = cwcf.CostAwareRegressor(0.01, 100, method="cascade", effort=0.2).fit(x, values)
    assert model.predict(x[far]) == pytest.approx(values.mean() + x[far, 0], abs=3)
