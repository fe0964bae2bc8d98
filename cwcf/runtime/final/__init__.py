"""A user's own classifier as the last step of a model."""
