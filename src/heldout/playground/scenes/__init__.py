"""The scenes on splits, metrics and fits, and those for the user's own files."""
