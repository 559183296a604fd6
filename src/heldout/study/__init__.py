"""The workflow and its store: the only way to sealed test rows."""
