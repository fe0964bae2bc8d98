"""Datasets, users' tables, splits, scaling and missing values."""
