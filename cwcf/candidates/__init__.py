"""The candidates of `auto`, one folder each, and the choice among them."""
