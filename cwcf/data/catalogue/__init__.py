"""The built-in datasets, one file a source."""
