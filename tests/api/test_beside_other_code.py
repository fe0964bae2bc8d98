"""The estimators beside a sampler, and beside another thread."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

import cwcf
from cwcf.learners.training.device import isolated
from cwcf.learners.training.task import Run
from toys import clinic

FIXTURES = Path(__file__).parent.parent / "fixtures"


def test_the_scorer_passes_over_a_sampler(clinic_model):
    """As in an imbalanced-learn Pipeline, where a sampler has no `transform`."""
    rows, sampler = clinic(300, seed=2), SimpleNamespace(fit_resample=None)
    pipeline = SimpleNamespace(steps=[("sampler", sampler), ("model", clinic_model)])
    assert cwcf.cost_scorer(pipeline, *rows) == cwcf.cost_scorer(clinic_model, *rows)


@pytest.mark.parametrize("kind", ["cost_aware", "missing_value"])
def test_loading_does_not_wait_for_another_threads_fit(kind):
    with ThreadPoolExecutor(1) as other, isolated(Run()):  # as a network's fit holds it
        loading = other.submit(cwcf.load, FIXTURES / f"format_1_{kind}.cwcf")
        assert len(loading.result(timeout=60).classes_) > 1
