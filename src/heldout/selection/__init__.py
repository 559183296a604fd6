"""Choosing between models: compare, diagnose and sweep."""
