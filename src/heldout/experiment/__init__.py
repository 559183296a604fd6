"""Fitting candidates over folds and ranking them, in memory and without a test row."""
