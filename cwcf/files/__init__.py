"""Users' files: their tables, and their prices and error costs."""
