"""Policies that pass each case to one of several others, by ranges ("bands") of one feature.

That is a test's result, or the stake: a column that error costs are proportional to.
"""
