"""Declaring one of our own candidates of `auto`."""

from typing import Any

from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.method import Method


def candidate(name: str, **fields: Any) -> Method:
    """Returns a `Method` with the fields that our candidates share, updated by `fields`."""
    usual: dict[str, Any] = {
        "default_settings": AutoSettings(candidate=name),
        "effort_scales": "effort",
        "may_be_zero": ("varied", "blur"),
        "any_terms": True,
        "fit_at_middle": True,
        "extra_answers": True,
        "needs_validation": False,
        "in_auto": True,
    }
    return Method(name=name, **usual | fields)
