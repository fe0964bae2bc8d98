"""Methods that answer whatever is missing, one file each."""
