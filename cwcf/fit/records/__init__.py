"""Handles two traits of real records: rows that belong together, and tests that nobody ordered."""
