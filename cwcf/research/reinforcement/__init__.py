"""What the Q-learning agents share: the environment, replay memory and returns."""
