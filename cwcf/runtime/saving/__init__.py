"""A model's file, in every format that was ever released."""
