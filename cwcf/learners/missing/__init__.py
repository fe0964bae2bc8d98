"""The default method of `MissingValueClassifier`: an MLP that answers from whatever is there."""
