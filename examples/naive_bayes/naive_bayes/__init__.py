"""The declaration. cwcf imports it whenever it lists its methods, so it imports no heavy code."""

from dataclasses import dataclass

from cwcf.extend import Method


@dataclass(frozen=True)
class Settings:
    bins: int = 8  # into which a number is cut


METHOD = Method(
    name="naive_bayes",
    module="naive_bayes.learner",
    revision=1,
    default_settings=Settings(),
    parts="naive_bayes.learner:PARTS",  # so that a model can be saved and served
    any_terms=True,  # `fit` returns a planner
    extra_answers=True,
    in_auto=True,
)
