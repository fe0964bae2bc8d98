"""Baselines that buy the same features for every row."""

from dataclasses import dataclass

from cwcf.learners.method import Method


@dataclass(frozen=True)
class AllFeaturesSettings:
    hidden: tuple[int, ...] = (128, 96)
    steps: int = 2000


@dataclass(frozen=True)
class SvmSettings:
    rows: int = 200_000


@dataclass(frozen=True)
class GreedySubsetSettings:
    most_features: int = 20
    candidates: int = 30  # of a wider table, only those that a forest ranks highest are tried
    selection_rows: int = 3000
    rows: int = 10_000


ALL_FEATURES = Method(
    name="all_features",
    module="cwcf.research.agents.all_features",
    revision=1,
    default_settings=AllFeaturesSettings(),
    effort_scales="steps",
    uses_gpu=True,
    any_terms=True,
)
SVM = Method(
    name="svm",
    module="cwcf.research.agents.svm",
    revision=1,
    default_settings=SvmSettings(),
    any_terms=True,
)
GREEDY_SUBSET = Method(
    name="greedy_subset",
    module="cwcf.research.agents.greedy_subset",
    revision=1,
    default_settings=GreedySubsetSettings(),
    any_terms=True,
)
METHODS = [ALL_FEATURES, SVM, GREEDY_SUBSET]
