"""The mixture: a few Gaussians for each class, from which the rest follows in closed form."""
