import functools
import os

os.environ["CWCF_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"

import pytest  # noqa: E402


@pytest.fixture(autouse=True, scope="session")
def empty_cache(tmp_path_factory):
    os.environ["CWCF_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def clinic_models():
    """Gives the estimator of a method, fitted once."""
    import cwcf
    from toys import CLINIC_PRICES, clinic

    @functools.cache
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
