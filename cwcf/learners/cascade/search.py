"""A trained ladder's best cascade for some terms."""

from cwcf.learners.auto.search import Search
from cwcf.learners.cascade.policy import Cascade


def for_terms(search: Search) -> Cascade:
    trained = search.trained["cascade"]
    assert isinstance(trained, Cascade)
    return trained.for_terms(search.terms)
