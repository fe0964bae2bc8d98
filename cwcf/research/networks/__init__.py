"""The torch networks of the papers' methods."""
