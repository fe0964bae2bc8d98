"""The problem itself: prices, losses, states, policies and the ledger. NumPy alone."""
