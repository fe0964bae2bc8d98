"""Policies that a person can read: as data, and in words."""
