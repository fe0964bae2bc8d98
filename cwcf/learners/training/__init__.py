"""What every fit shares: its task, the training loop, checkpoints and the device."""
