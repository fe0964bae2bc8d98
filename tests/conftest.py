import os

os.environ["CWCF_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"

import pytest  # noqa: E402


@pytest.fixture(autouse=True, scope="session")
def empty_cache(tmp_path_factory):
    os.environ["CWCF_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def clinic_model():
    import cwcf
    from toys import CLINIC_PRICES, clinic

    X, y = clinic(600)
    return cwcf.CostAwareClassifier(CLINIC_PRICES, error_cost=300, effort=0.5).fit(X, y)
