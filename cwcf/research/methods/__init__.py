"""The declarations of the papers' methods, their rivals and our controls."""

from cwcf.research.methods import classifiers, poster, reference, rivals, thesis

METHODS = [
    method
    for family in (thesis, poster, rivals, reference, classifiers)
    for method in family.METHODS
]
