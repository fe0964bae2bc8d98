"""A flowchart: what it says (`steps`), where that goes (`layout`, `pages`), and its two formats."""
