"""Turns the config into jobs. The Snakefile imports this, so it must import quickly."""
