"""Searching a population for the best protocol or panel. Everything here runs on NumPy alone."""
