"""Metrics with intervals. From `heldout.score` to a number:

score -> entries -> a `Predictions` -> evaluate -> measure -> a `Metric`

`entries` reads a `request`: its `outputs` and `columns`, their `pairing` by item, and then
`interpret` (with `classes`) for predictions or `values` for per-item scores.

The registry declares each metric as one of a few kinds: `rates` and `costs` (read from the
`confusion` matrix), `areas` (read from a `ranking`), `losses`, `calibration`,
`item_means` and `custom`.
`curves`, `thresholds`, `per_class`, `slices`, `decision`, `remarks` and `requirements` fill in the
rest of the `result`.
"""
