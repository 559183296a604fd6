"""The leakage audit.

Detectors measure a `Dataset` and return `evidence`, priced by the `quick_model` on a `subsample`.
The `policy` alone turns evidence into a `finding`. `survey` runs them, for `audit` and for a study.
"""
