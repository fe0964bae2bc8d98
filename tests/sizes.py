"""Smaller fits, for tests that need a fitted model but do not judge how good it is.

Even at a low `effort`, a fit spends a second or more on work of fixed size. A test marked `brief`
runs the same code with less of that work. It suits a test that holds two things to agree, such as a
model and its export, or that checks a rule which every model must keep. A test of a model's cost
against a known optimum must use the usual sizes.
"""

from contextlib import contextmanager
from pkgutil import resolve_name

import pytest

# By the part of a fit, the settings under `cwcf.learners` that are made smaller.
BRIEF = {
    "teacher": {
        "teacher.members:ROUNDS": 20,
        "teacher.members:RATE": 0.4,
        "teacher.stacking:FOLDS": 2,
        "teacher.source:TRIAL_ROWS": 500,
        "teacher.search_data:POPULATION_ROWS": 8000,
        "teacher.search_data:HOLDOUT_ROWS": 1600,
        "auto.pilots:PILOT_ROWS": 600,
    },
    "trees": {
        "protocol.search:LEAF_CHARGE": 1e-3,
        "protocol.search:FALLBACK_ROWS": 600,
        "protocol.search:ALLOWANCE": 200,
        "protocol.small_trees:BEAM": 1,
    },
    "networks": {
        "lookahead.training:PREDICTOR_STEPS": 20,
        "lookahead.training:VALUE_STEPS": 10,
        "lookahead.training:STATES": 1000,
    },
}
USUAL = {}  # the values from before any change


@contextmanager
def sizes(*brief_parts):
    """Within it the named parts of a fit are brief, and the others have their usual sizes.

    A model that several tests share must be fitted in such a block. Otherwise it would depend on
    the mark of whichever test came first.
    """
    assert set(brief_parts) <= BRIEF.keys()
    with pytest.MonkeyPatch.context() as patch:
        for part, settings in BRIEF.items():
            for setting, brief in settings.items():
                path, name = setting.split(":")
                module = resolve_name(f"cwcf.learners.{path}")
                usual = USUAL.setdefault(setting, getattr(module, name))
                patch.setattr(module, name, brief if part in brief_parts else usual)
        yield


def make_brief(package):
    """Makes every part brief in a copy of the folder `cwcf`, for fits in other processes."""
    for settings in BRIEF.values():
        for setting, brief in settings.items():
            path, name = setting.split(":")
            with (package / "learners" / f"{path.replace('.', '/')}.py").open("a") as source:
                source.write(f"{name} = {brief}\n")
