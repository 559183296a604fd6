"""Vega-Lite charts, as plain dictionaries."""
