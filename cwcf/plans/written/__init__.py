"""Protocols that people write in YAML: read, checked, and written out again."""
