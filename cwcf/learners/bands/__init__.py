"""Policies that hand each case to one of several others, by its stake or by a test's result."""
