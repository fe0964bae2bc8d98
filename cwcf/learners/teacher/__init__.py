"""An ensemble on all features (the "teacher"), and the synthetic rows that it labels.

A few hundred rows cannot show which of a thousand policies is best. Tens of thousands of synthetic
rows (the "population"), each with the teacher's class probabilities, can. docs/methods.md explains
the recipe.
"""
