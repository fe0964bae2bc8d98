"""A protocol that a person wrote, with its open branches grown from the rows."""
