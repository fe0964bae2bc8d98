"""Audits: a random share of live cases gets every test, so that the model can be judged.

The records of the other cases hold only the tests that the model chose, which is a biased sample.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.files.tables.names import as_text
from cwcf.runtime.fitted import SomeFitted


def checked_share(share: object) -> float:
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise InputError(f"audit is {share!r}. Give a share from 0 to 1, such as 0.05.")
    return float(share)


def drawn(ids: Iterable[object], share: float) -> Array:
    """Returns (n,) which cases are audited, which means given every test: about `share` of them.

    It hashes the ids, so a case is drawn alike at every step and on every machine.
    """
    digests = (
        hashlib.sha256(f"audit {as_text(name)}".encode(errors="replace")).digest() for name in ids
    )
    luck = np.array([int.from_bytes(digest[:6]) / 2**48 for digest in digests])
    return luck < checked_share(share)


def with_every_test(model: SomeFitted) -> SomeFitted:
    """Returns the model for an audited case: every test is mandatory, and there are no limits."""
    prices = replace(model.goal.prices, mandatory=np.ones(len(model.features), bool))
    goal = replace(model.goal, prices=prices, budget=None, max_waits=None)
    return replace(model, goal=goal)
