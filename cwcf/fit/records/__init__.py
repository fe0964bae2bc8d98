"""What real records bring: rows that belong together, and tests that nobody ordered."""
