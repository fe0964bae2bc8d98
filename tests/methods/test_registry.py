import subprocess
import sys

import pytest

from cwcf import extend
from cwcf.errors import CwcfWarning
from cwcf.learners.methods import methods
from harness import install

DECLARATIONS = """
from dataclasses import dataclass
from cwcf.extend import Method

@dataclass(frozen=True)
class Settings:
    rounds: int = 3

SOUND = Method(name="mine", module="mine", revision=1, default_settings=Settings())
BOTH = [SOUND, SOUND.variant("mine_longer", rounds=9)]
TAKEN = SOUND.variant("dqn")
"""


def test_listing_imports_no_methods_code():
    program = "import sys, cwcf.learners.methods as m; m.methods(); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {
        "numpy",
        "torch",
        "sklearn",
        "cwcf.research.agents",
        "cwcf.research.classifiers",
    } & set(imported)


@pytest.mark.parametrize(
    ("name", "effort", "overrides"),
    [
        ("dqn", 0.5, {"episodes": 1000}),
        ("dqn", 1e-6, {"episodes": 20}),
        ("mlp_masked", 0.25, {"effort": 0.25}),
        ("svm", 1, {}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_effort_scales_the_declared_setting(name, effort, overrides):
    assert methods()[name].at_effort(effort) == overrides


def test_a_method_that_ignores_effort_says_so():
    with pytest.warns(CwcfWarning, match="svm ignores effort"):
        assert methods()["svm"].at_effort(2) == {}


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("nowhere:METHOD", "No module named 'nowhere'"),
        ("mistyped:METHOD", "SyntaxError"),
        ("declared:Settings", "it must name a cwcf.extend.Method"),
        ("declared:TAKEN", "the name 'dqn' is taken"),
    ],
)
def test_a_broken_entry_point_takes_no_other_method_down(tmp_path, monkeypatch, target, cause):
    files = {"declared.py": DECLARATIONS, "mistyped.py": "METHOD = ("}
    install(tmp_path, "others", {"broken": target, "sound": "declared:BOTH"}, files)
    before = methods()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.warns(CwcfWarning, match=f"broken = {target} are left out.*{cause}"):
        found = methods.__wrapped__()
    assert found.pop("mine").defaults == {"rounds": 3}
    assert found.pop("mine_longer").defaults == {"rounds": 9}
    assert found == before


def test_every_public_name_is_there():
    assert [getattr(extend, name).__name__ for name in extend.__all__] == extend.__all__


def test_xgboost_without_openmp_names_the_cure(tmp_path, monkeypatch):
    (tmp_path / "xgboost.py").write_text("raise ValueError('libxgboost.dylib could not be loaded')")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("xgboost", "cwcf.research.classifiers.boosted_trees"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    with pytest.raises(ValueError, match="brew install libomp"):
        methods()["xgboost_full"].fit(None, {}, None)
