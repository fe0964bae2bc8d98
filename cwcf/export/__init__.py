"""A readable model as a file that needs no Python: a flowchart, a page, JSON, YAML or SQL."""
