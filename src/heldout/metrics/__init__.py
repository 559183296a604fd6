"""Metrics with intervals. From `heldout.score` to a number:

score -> columns -> interpret (with classes) -> a `Predictions` -> evaluate -> measure -> a `Metric`

The registry declares each metric as one of four kinds: `rates` (read from the `confusion` matrix),
`areas` (read from a `ranking`), `losses` and `custom`. `curves`, `thresholds`, `remarks` and
`requirements` fill in the rest of the `result`.
"""
