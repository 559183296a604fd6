"""Intervals, paired tests, resampling and sample sizes: arrays in, numbers out."""
