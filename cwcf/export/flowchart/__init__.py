"""Printable flowcharts: their content (`steps`), their layout (`pages`), and SVG or PDF."""
