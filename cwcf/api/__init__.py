"""The two estimators, the live case, saving and loading."""
