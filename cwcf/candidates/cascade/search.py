"""A trained ladder's best cascade for some terms."""

from cwcf.candidates.cascade.policy import Cascade
from cwcf.candidates.search import Search


def for_terms(search: Search) -> Cascade:
    trained = search.trained["cascade"]
    assert isinstance(trained, Cascade)
    return trained.for_terms(search.terms)
