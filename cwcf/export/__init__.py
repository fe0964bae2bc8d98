"""A protocol or a panel as a file that needs no Python: a flowchart, a page or JSON."""
