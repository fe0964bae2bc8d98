"""How a fitted model does on labelled rows, and against what could be done instead."""
