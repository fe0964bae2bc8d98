"""Released import paths, kept for the programs that use them. New code uses `cwcf.extend`."""
