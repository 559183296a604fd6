"""Metrics with intervals. From `heldout.score` to a number:

score -> columns -> interpret (with classes) -> a `Predictions` -> evaluate -> measure -> a `Metric`

The registry declares each metric as one of a few kinds: `rates` and `costs` (read from the
`confusion` matrix), `areas` (read from a `ranking`), `losses`, `calibration` and `custom`.
`curves`, `thresholds`, `per_class`, `slices`, `decision`, `remarks` and `requirements` fill in the
rest of the `result`.
"""
