"""The metric registry, curves, thresholds and `score`."""
