"""Names and default settings of the papers' methods, later methods, and our own baselines."""

from cwcf.research.methods import classifiers, poster, reference, rivals, thesis

METHODS = [
    method
    for family in (thesis, poster, rivals, reference, classifiers)
    for method in family.METHODS
]
