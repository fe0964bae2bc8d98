"""A decision tree that the user wrote (a "protocol"), with its unwritten branches learned."""
