"""For whom a model fails: its figures by subgroup, and the search for one that it neglects."""
