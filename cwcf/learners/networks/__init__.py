"""An MLP on whichever features are known: in torch for training, and in NumPy once fitted."""
