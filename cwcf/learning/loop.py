"""A released import path."""

from cwcf.training.loop import Learner, rounds_since_best, span, train

__all__ = ["Learner", "rounds_since_best", "span", "train"]
