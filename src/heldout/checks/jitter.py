"""Rows whose numbers differ by far less than those of any other two rows."""

import numpy as np
import polars as pl

from heldout.core.arrays import Floats, Integers

_RADII = 0.2 / 1.4 ** np.arange(40)  # in standard deviations
_GAP = 2.5
_NEIGHBOURS = 12
_SURPRISE = 3  # standard errors
_PROBES = 2_000
_MOST_COLUMNS = 16
_FEWEST_COLUMNS = 2
_NONE = np.empty((2, 0), np.intp)


def jittered_pairs(features: pl.DataFrame) -> Integers:
    """Pairs of rows, as a 2 × n array.

    Honest neighbours grow steadily more common with distance. Copies do not: they all lie within
    some small radius, and widening it finds hardly any more. Only such a radius is used.
    """
    numbers = [s for s in features if s.dtype.is_numeric() and s.head(_PROBES).n_unique() > 1]
    numbers.sort(key=lambda series: -series.head(_PROBES).n_unique())
    if len(numbers) < _FEWEST_COLUMNS or not any(s.dtype.is_float() for s in numbers):
        return _NONE
    from scipy.spatial import KDTree

    axes = [_standard(series) for series in numbers[:_MOST_COLUMNS]]
    if others := [s for s in features if not s.dtype.is_numeric()]:
        kinds = pl.DataFrame(others).hash_rows().rank("dense").to_numpy()
        axes.append(kinds.astype(np.float64))
    points = np.column_stack(axes)
    tree = KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)
    probes = np.random.default_rng(0).permutation(len(points))[:_PROBES]
    reach = _GAP * _RADII[0]
    distances = tree.query(points[probes], _NEIGHBOURS + 1, p=np.inf, distance_upper_bound=reach)[0]
    radius = _radius(np.asarray(distances)[:, 1:])
    if radius is None:
        return _NONE
    order = tree.indices  # neighbours in space are then neighbours in memory
    near = np.asarray(tree.query(points[order], 4, p=np.inf, distance_upper_bound=radius)[1])
    pairs = np.stack([np.repeat(order, near.shape[1]), near.ravel()])
    pairs = pairs[:, (pairs[1] < len(points)) & (pairs[0] != pairs[1])]
    gaps = np.zeros(pairs.shape[1])
    for series in numbers:
        values = _standard(series)
        gaps = np.maximum(gaps, np.abs(values[pairs[0]] - values[pairs[1]]))
    # Rows that are exactly equal have been judged already, as copies or as coincidences.
    return pairs[:, (gaps > 0) & (gaps <= 2 * radius)]


def _standard(series: pl.Series) -> Floats:
    values = series.cast(pl.Float64).to_numpy()
    finite = np.isfinite(values)
    scaled = values[finite] / (np.abs(values[finite]).max(initial=0) or 1)
    standard = np.full(len(values), -1e4)
    if finite.any():
        standard[finite] = (scaled - scaled.mean()) / (scaled.std() or 1)
    return standard


def _radius(distances: Floats) -> float | None:
    """The radius whose surroundings are emptiest, if far emptier than honest rows leave them."""
    best, found = 0.0, None
    for radius in _RADII:
        inside, around = ((distances > 0) & (distances <= r) for r in (radius, _GAP * radius))
        # Where every neighbour asked for is near, the rows are crowded rather than copied.
        crowded = distances[:, -1] <= _GAP * radius
        pairs, all_pairs = inside[~crowded].sum() / 2, around.sum() / 2
        # Even along a single line, only one honest pair in _GAP lies inside.
        excess = (pairs - all_pairs / _GAP) / np.sqrt(max(1, all_pairs) * (_GAP - 1)) * _GAP
        if pairs >= 0.6 * all_pairs and excess > max(best, _SURPRISE):
            best, found = excess, float(radius)
    return found
