"""Classifiers and imputers that are no neural network, and policies that buy one fixed subset."""
