"""Cutting numbers into a few bands with round edges."""

import math

import numpy as np

from heldout.core.arrays import Floats

_LEEWAY = 0.2  # of a band's rows: how far an edge may move to be rounder


def round_edges(values: Floats, bands: int) -> list[float]:
    """Where each band but the first begins. They hold about as many rows, but ties stay whole."""
    ordered, edges = np.sort(values[np.isfinite(values)]), set()
    for band in range(1, bands):
        low, high = (ordered[int((band + by) / bands * len(ordered))] for by in (-_LEEWAY, _LEEWAY))
        if low < high:
            edges.add(_roundest(float(low), float(high)))
            continue
        # One value fills the leeway, so it gets a band of its own.
        first, after = ordered.searchsorted(low), ordered.searchsorted(low, "right")
        for at in (first, after):
            if 0 < at < len(ordered):
                edges.add(_roundest(float(ordered[at - 1]), float(ordered[at])))
    return sorted(edges)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(min(largest + 1, 308), max(largest - 15, -308), -1):
        for step in (10.0**power, 10.0**power / 2):
            if low < (edge := round(math.floor(high / step) * step, 1 - power)) <= high:
                return edge
    return high
