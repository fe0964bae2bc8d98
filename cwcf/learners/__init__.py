"""The methods that learn a policy from rows, and what they share."""
