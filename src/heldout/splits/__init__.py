"""Plans, split strategies and folds."""
