"""Rows whose numbers differ by far less than those of any other two rows."""

import numpy as np
import polars as pl

from heldout.core.arrays import Floats, Integers

_RADII = 0.2 / 1.4 ** np.arange(40)  # in standard deviations
_GAPS = (2.5, 50)  # a wide gap is evidence enough even for very few copies
_REACH = 0.5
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
    variety = {it.name: it.n_unique() for it in features.head(_PROBES) if it.dtype.is_numeric()}
    names = sorted((name for name in variety if variety[name] > 1), key=lambda n: -variety[n])
    if len(names) < _FEWEST_COLUMNS or not any(features[name].dtype.is_float() for name in names):
        return _NONE
    from scipy.spatial import KDTree

    axes = _standard(features[names[:_MOST_COLUMNS]])
    if others := [series for series in features if not series.dtype.is_numeric()]:
        kinds = (pl.DataFrame(others).hash_rows() // 2**20).cast(pl.Float64)
        axes = axes.with_columns(kinds.alias(others[0].name))
    points = axes.to_numpy(order="c")
    tree = KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)
    probes = np.random.default_rng(0).permutation(len(points))[:_PROBES]
    found = tree.query(points[probes], _NEIGHBOURS + 1, p=np.inf, distance_upper_bound=_REACH)
    distances = np.asarray(found[0])[:, 1:]
    distances = distances[np.isfinite(distances[:, 0])]
    radius = next(filter(None, (_radius(distances, gap) for gap in _GAPS)), None)
    if radius is None:
        return _NONE
    order = tree.indices  # neighbours in space are then neighbours in memory
    near = np.asarray(tree.query(points[order], 4, p=np.inf, distance_upper_bound=radius)[1])
    pairs = np.stack([np.repeat(order, near.shape[1]), near.ravel()])
    pairs = pairs[:, (pairs[1] < len(points)) & (pairs[0] != pairs[1])]
    gaps = np.zeros(pairs.shape[1])
    for series in _standard(features[names]):
        values = series.to_numpy()
        gaps = np.maximum(gaps, np.abs(values[pairs[0]] - values[pairs[1]]))
    # Rows that are exactly equal have been judged already, as copies or as coincidences.
    return pairs[:, (gaps > 0) & (gaps <= 2 * radius)]


def _standard(numbers: pl.DataFrame) -> pl.DataFrame:
    """Columns in standard deviations, with missing values far from all others."""
    value = pl.all().cast(pl.Float64)
    finite = numbers.select(pl.when(value.is_finite()).then(value))
    unit = pl.all() / pl.all().abs().max()  # so that squares neither overflow nor vanish
    standard = (unit - unit.mean()) / unit.std()
    return finite.select(standard.fill_nan(0).fill_null(-1e4))


def _radius(distances: Floats, gap: float) -> float | None:
    """The radius whose surroundings are emptiest, if far emptier than honest rows leave them."""
    best, found = 0.0, None
    for radius in _RADII[gap * _RADII <= _REACH]:
        inside, around = ((distances > 0) & (distances <= r) for r in (radius, gap * radius))
        # Where every neighbour asked for is near, the rows are crowded rather than copied.
        crowded = distances[:, -1] <= gap * radius
        pairs, all_pairs = inside[~crowded].sum() / 2, around.sum() / 2
        # Even along a single line, only one honest pair in `gap` lies inside.
        excess = (pairs - all_pairs / gap) / np.sqrt(max(1, all_pairs) * (gap - 1)) * gap
        if pairs >= max(2, 0.6 * all_pairs) and excess > max(best, _SURPRISE):
            best, found = excess, float(radius)
    return found
