"""examples/naive_bayes, a learner from another package: it is raced, saved and served."""

import json
import sys
import tomllib
import zipfile

import numpy as np
import pytest

import cwcf
from cwcf.extend import Answer
from cwcf.learners.methods import methods
from cwcf.serve.requests import read_request
from cwcf.serve.steps import Steps
from harness import ROOT, install

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples" / "naive_bayes"
TESTS = 12


def cases(rows, seed):
    """Independent tests that are each right 7 times in 10: naive Bayes is the true model."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    return (y[:, None] ^ (random.random((rows, TESTS)) < 0.3)).astype(float), y


def least_total_cost(price=1, mistake=100):
    """By backward induction on the lead of the positive results over the negative ones."""
    leads = np.arange(-TESTS, TESTS + 1)
    ill = 1 / (1 + (3 / 7) ** leads)
    cost = stop = mistake * np.minimum(ill, 1 - ill)
    for _ in range(TESTS):
        up = 0.3 + 0.4 * ill
        cost = np.minimum(stop, price + up * np.roll(cost, -1) + (1 - up) * np.roll(cost, 1))
    return cost[TESTS]


X, Y = cases(1200, 0)
NEW, NEW_Y = cases(4000, 1)


def total_cost(model):
    out = model.acquire(NEW)
    return out.spent.mean() + 100 * (out.label != NEW_Y).mean()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    install(site, "naive_bayes", project["entry-points"]["cwcf.methods"], {})
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.syspath_prepend(EXAMPLE)
        methods.cache_clear()
        yield
    methods.cache_clear()


@pytest.fixture(scope="module")
def model(installed):
    return cwcf.CostAwareClassifier(1, 100, method="naive_bayes").fit(X, Y).model_


def test_it_takes_under_150_lines_and_only_public_names():
    files = [*EXAMPLE.rglob("*.py"), EXAMPLE / "pyproject.toml"]
    lines = [line for path in files for line in path.read_text().splitlines()]
    assert len(lines) < 150
    assert {line.split()[1] for line in lines if line.startswith("from cwcf")} == {"cwcf.extend"}


def test_it_comes_near_the_optimum(model):
    assert total_cost(model) < 1.15 * least_total_cost()


@pytest.mark.filterwarnings("ignore:.*is not frozen")
def test_it_is_saved_with_or_without_its_planner_and_served(model, tmp_path):
    model.save(tmp_path / "frozen.cwcf")
    model.save(tmp_path / "open.cwcf", frozen=False)
    frozen, open_ = (cwcf.Model.load(tmp_path / f"{name}.cwcf") for name in ("frozen", "open"))
    assert frozen.planner is None and total_cost(frozen) == total_cost(model)
    assert not any(
        "planner" in name for name in zipfile.ZipFile(tmp_path / "frozen.cwcf").namelist()
    )
    assert not open_.with_terms(error_cost=1).acquire(NEW).spent.any()
    steps, bought = Steps(frozen), {str(test): 1 for test in range(TESTS)}
    assert steps.after(read_request(json.dumps({"bought": bought}).encode(), frozen))["label"] == 1


def test_a_promise_and_a_mean_budget_need_no_code_of_its_own(installed):
    arguments = {"method": "naive_bayes", "mean_budget": 3, "min_recall": {1: 0.9}}
    out = cwcf.CostAwareClassifier(1, 100, **arguments).fit(X[:400], Y[:400]).acquire(NEW)
    assert out.label[NEW_Y == 1].mean() >= 0.9 and out.spent.mean() < 3.3


def test_nor_do_stakes(installed, tmp_path):
    def with_stakes(x):
        return {f"t{at}": own for at, own in enumerate(x.T)} | {"amount": [1, 300] * (len(x) // 2)}

    prices = dict.fromkeys(with_stakes(X), 1) | {"amount": 0}
    estimator = cwcf.CostAwareClassifier(prices, "1*amount", method="naive_bayes")
    estimator.fit(with_stakes(X[:400]), Y[:400]).save(tmp_path / "model.cwcf")
    loaded = cwcf.Model.load(tmp_path / "model.cwcf")
    spent = loaded.acquire(with_stakes(NEW)).spent
    assert not spent[::2].any() and spent[1::2].mean() > 4
    assert str(loaded.new_case({"amount": 300}).reason())


def test_it_wins_the_race_in_auto_where_it_is_the_true_model(installed, monkeypatch, tmp_path):
    """Its rivals are only the panel and the protocol, since the others take long to train."""
    known = {name: methods()[name] for name in ("panel", "protocol", "naive_bayes")}
    monkeypatch.setattr("cwcf.learners.auto.fitting.candidates", lambda: known)
    cwcf.CostAwareClassifier(1, 100, effort=0.05).fit(X, Y).save(tmp_path / "model.cwcf")
    model = cwcf.Model.load(tmp_path / "model.cwcf")
    assert [own["method"] for own in model.candidates] == list(known)
    assert model.method == "naive_bayes" and total_cost(model) < 1.15 * least_total_cost()
    assert methods()["auto"].revision.endswith("+naive_bayes1")


@pytest.mark.parametrize(
    ("part", "said"),
    [
        ("naive_bayes:Planner", "damaged"),  # its module has that class, but does not declare it
        ("absent:NaiveBayes", "'absent' of another package, which is not installed"),
        ("this:NaiveBayes", "not installed"),  # a module, but no method
    ],
)
def test_a_file_can_name_only_declared_parts(model, tmp_path, part, said):
    model.save(tmp_path / "model.cwcf")
    with zipfile.ZipFile(tmp_path / "model.cwcf") as old:
        members = {name: old.read(name) for name in old.namelist()}
    about = json.loads(members["model.json"])
    assert about["policy"]["part"] == "naive_bayes:NaiveBayes"
    about["policy"]["part"] = part
    with zipfile.ZipFile(tmp_path / "changed.cwcf", "w") as new:
        for name, content in (members | {"model.json": json.dumps(about)}).items():
            new.writestr(name, content)
    with pytest.raises(cwcf.InputError, match=said):
        cwcf.Model.load(tmp_path / "changed.cwcf")
    assert "this" not in sys.modules


def test_probabilities_that_are_nan_are_refused(model, monkeypatch):
    def classify(self, state, terms):
        return Answer(np.zeros(len(state), int), np.full((len(state), 2), np.nan))

    monkeypatch.setattr(type(model.policy), "classify", classify)
    with pytest.raises(cwcf.InputError, match="'naive_bayes' gives probabilities that are NaN"):
        cwcf.CostAwareClassifier(1, 100, method="naive_bayes").fit(X[:100], Y[:100])
