"""Classifiers that buy nothing, and predict from rows with missing values. One file each."""
