"""Protocol: a decision tree with a price on every test."""
