"""One job of each study: fit a method, test it once, return the figures."""
