import contextlib
import functools
import gc
import os
import re

os.environ["CWCF_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each subprocess compiles cwcf anew

import numpy as np  # noqa: E402
import pytest  # noqa: E402

from planning.machine import KEEP_FREED_MEMORY  # noqa: E402
from sizes import sizes  # noqa: E402

os.environ.update(KEEP_FREED_MEMORY)  # for the workers and the subprocesses
gc.set_threshold(50_000)  # every full collection scans all the objects of torch and pandas

# A file that matches uses models that are fitted once in a worker, and then kept.
USES_SHARED_MODELS = re.compile(r"(import|from) (ward|random_terms)\b|clinic_model|each_model")
# These start first, so that one worker does not end the run alone.
LONGEST_GROUPS = ["handing over", "smoke", "test_docs", "test_plain_truths", "engines"]


def pytest_configure(config):
    config.option.loadscopereorder = False  # keep the order that is set below


@functools.cache
def default_group(path):
    return "handing over" if USES_SHARED_MODELS.search(path.read_text("utf-8")) else path.stem


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    """Sends the tests that share fitted models to one worker, and the slow groups out first."""
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(default_group(item.path)))

    def group(item):
        return item.get_closest_marker("xdist_group").args[0]

    slow = [group(item) for item in items if item.get_closest_marker("slow")]
    order = list(dict.fromkeys([*LONGEST_GROUPS, *slow, *map(group, items)]))
    items.sort(key=lambda item: order.index(group(item)))


def pytest_collection_finish():
    gc.freeze()  # statsmodels and joblib call for full collections, which then skip the libraries


def sizes_for(item):
    mark = item.get_closest_marker("brief")
    return sizes(*mark.args) if mark else contextlib.nullcontext()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    with sizes_for(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    with sizes_for(item):
        return (yield)


@pytest.fixture
def few_points(monkeypatch):
    """Gives a trade-off curve two points, since each takes a search."""
    monkeypatch.setattr("cwcf.runtime.tradeoff.FACTORS", np.array([0.125, 2]))
    monkeypatch.setattr("cwcf.runtime.tradeoff.BUDGET_FACTORS", np.array([0.5, 1.4]))


@pytest.fixture(scope="module")
def shared_teachers():
    """Fits the teacher's ensemble once for each set of rows. Not for tests that a fit repeats."""
    import joblib

    from cwcf.learners.teacher import teacher

    fit, fitted = teacher.fit_ensemble, {}

    def fit_once(*arguments):
        if (key := joblib.hash(arguments)) not in fitted:
            fitted[key] = fit(*arguments)
        return fitted[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teacher, "fit_ensemble", fit_once)
        yield


@pytest.fixture(autouse=True, scope="session")
def empty_cache(tmp_path_factory):
    os.environ["CWCF_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def clinic_models():
    """Gives the estimator of a method, fitted once."""
    import cwcf
    from toys import CLINIC_PRICES, clinic

    @functools.cache
    @sizes()
    def fitted(method):
        estimator = cwcf.CostAwareClassifier(CLINIC_PRICES, 300, effort=0.5, method=method)
        return estimator.fit(*clinic(600))

    return fitted


@pytest.fixture(scope="session")
def clinic_model(clinic_models):
    return clinic_models("auto")


@pytest.fixture(
    scope="session",
    params=["panel", "protocol", "running_score", "mixture", "cascade", "lookahead"],
)
def each_model(clinic_models, request):
    return clinic_models(request.param)
