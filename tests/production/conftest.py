import pytest

import engines

SLOW_ENGINE = [pytest.mark.slow, pytest.mark.xdist_group("engines")]


@pytest.fixture(scope="session")
def duckdb():
    return engines.DuckDB()


@pytest.fixture(scope="session")
def postgres():
    with engines.postgres() as engine:
        yield engine


@pytest.fixture(scope="session")
def spark():
    with engines.spark() as engine:
        yield engine


@pytest.fixture(
    params=["duckdb", *(pytest.param(name, marks=SLOW_ENGINE) for name in ("postgres", "spark"))]
)
def engine(request):
    return request.getfixturevalue(request.param)
