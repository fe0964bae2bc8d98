"""The evidence for a model that estimates a number: its error, and its intervals' coverage."""
