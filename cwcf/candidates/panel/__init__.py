"""Panel: one fixed set of features for every case."""
