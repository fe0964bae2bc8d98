"""Cases in progress: one live case, a table of them, and their files."""
