"""Protocols (decision trees of tests) that users write in YAML: read, checked and written out."""
