"""A strong all-features teacher, and the synthetic population that it labels.

A few hundred rows cannot tell which of a thousand policies is best. A population of tens of
thousands, each with the teacher's class probabilities, can. docs/methods.md explains the recipe.
"""
