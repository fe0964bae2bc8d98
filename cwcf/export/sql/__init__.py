"""A model's plan as one SQL SELECT, for full records or for open cases."""
