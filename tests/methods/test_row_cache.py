"""The cache of the protocol search saves time and changes no result."""

import numpy as np

from cwcf.core.terms import Terms
from cwcf.learners.protocol.search import best_protocol
from cwcf.learners.teacher import row_cache
from random_terms import fitted


def test_a_search_finds_the_same_tree_if_nothing_is_kept(monkeypatch):
    population = fitted("protocol").planner.lesson.population
    terms = Terms(np.full(6, 2.0), 200 * (1 - np.eye(2)), np.zeros((6, 0)), np.zeros(0))
    cached = best_protocol(population, terms, 5, 0.1)
    monkeypatch.setattr(row_cache.RowCache, "get", lambda _, rows, question, do, **size: do())
    for name, value in vars(best_protocol(population, terms, 5, 0.1)).items():
        np.testing.assert_array_equal(value, getattr(cached, name))
    assert cached.size > 2


def test_a_full_cache_starts_anew(monkeypatch):
    monkeypatch.setattr(row_cache, "MOST_ROWS", 1500)
    cache, first, second = row_cache.RowCache(), np.arange(1000), np.arange(1000)
    assert [cache.get(first, "q", lambda: 1), cache.get(first, "q", lambda: 2)] == [1, 1]
    assert [cache.get(second, "q", lambda: 3), cache.get(second, "other", lambda: 4)] == [3, 4]
    assert cache.get(first, "q", lambda: 5) == 5
