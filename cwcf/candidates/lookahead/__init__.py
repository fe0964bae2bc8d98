"""Lookahead: two networks that plan one purchase at a time."""
