"""The leakage audit, a check a file."""
