"""Built-in models, users' candidates, and fitting, running and storing one model."""
