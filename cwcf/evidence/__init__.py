"""Evaluates a fitted model on labelled rows, and compares it with simple alternatives (rivals)."""
