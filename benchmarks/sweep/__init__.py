"""The sweep: every pair of cwcf's features, under every method, against a known truth."""
