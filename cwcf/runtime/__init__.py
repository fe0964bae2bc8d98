"""A fitted model, its live cases and its file. Everything here runs on NumPy alone."""
