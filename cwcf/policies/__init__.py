"""Fitted policies as plain arrays. Everything here runs on NumPy alone."""
