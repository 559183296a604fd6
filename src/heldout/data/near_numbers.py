"""Rows whose numbers differ by far less than those of any other two rows."""

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Integers

_RADII = 0.2 / 1.4 ** np.arange(40)  # in standard deviations
_GAPS = (2.5, 50)  # a wide gap is evidence enough even for very few copies
_REACH = 0.5
_NEIGHBOURS = 12
_SURPRISE = 3  # standard errors
_PROBES = 2_000
_MOST_COLUMNS = 16
_FEWEST_COLUMNS = 2
_NEIGHBOURHOOD, _NARROWED_COLUMNS = 20_000, 3
_INSIDE = 0.6  # of the pairs within the wider radius
_NONE = np.empty((2, 0), np.intp)


def jittered_pairs(features: pl.DataFrame) -> Integers:
    """Pairs of rows, as a 2 × n array.

    Honest neighbours grow steadily more common with distance. Copies do not: they all lie within
    some small radius, and widening it finds hardly any more. Only such a radius is used.
    """
    if not (names := _axes(features.head(_PROBES))):
        return _NONE
    from scipy.spatial import KDTree

    axes = _standard(features[names[:_MOST_COLUMNS]])
    if others := [series for series in features if not series.dtype.is_numeric()]:
        kinds = (pl.DataFrame(others).hash_rows() // 2**20).cast(pl.Float64)
        axes = axes.with_columns(kinds.alias(others[0].name))
    points = axes.to_numpy(order="c")
    tree = KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)
    probes = np.random.default_rng(0).permutation(len(points))[:_PROBES]
    nearest = tree.query(points[probes], _NEIGHBOURS + 1, p=np.inf, distance_upper_bound=_REACH)
    distances = np.asarray(nearest[0])[:, 1:]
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
        one, other = values.take(pairs)
        gaps = np.maximum(gaps, abs(one - other))
    # Rows that are exactly equal have been judged already, as copies or as coincidences.
    return pairs[:, (gaps > 0) & (gaps <= 2 * radius)]


def neighbourhood(cells: pl.DataFrame | Array, head: pl.DataFrame) -> Integers:
    """Rows that lie close together in the most varied of `head`'s columns, named by position.

    A random sample would seldom hold both rows of a pair.
    """
    rows, names = np.arange(0), _axes(head)[:_NARROWED_COLUMNS]
    for name in names:
        share = (_NEIGHBOURHOOD / len(cells)) ** (1 / len(names))
        values = np.asarray(cells[rows, int(name)] if len(rows) else cells[:, int(name)])
        glance = values[:: len(values) // _PROBES + 1]
        low, high = np.quantile(np.nan_to_num(glance), [0.5 - share / 2, 0.5 + share / 2])
        inside = np.flatnonzero((values >= low) & (values <= high))
        rows = rows[inside] if len(rows) else inside
    return rows


def _axes(head: pl.DataFrame) -> list[str]:
    """The numeric columns that vary, the most varied first. None unless they hold measurements."""
    variety = {column.name: column.n_unique() for column in head if column.dtype.is_numeric()}
    names = sorted((name for name in variety if variety[name] > 1), key=lambda n: -variety[n])
    is_measured = len(names) >= _FEWEST_COLUMNS and any(head[n].dtype.is_float() for n in names)
    return names if is_measured else []


def _standard(numbers: pl.DataFrame) -> pl.DataFrame:
    """Columns in standard deviations, with missing values far from all others."""
    value = pl.all().cast(pl.Float64)
    finite = numbers.select(pl.when(value.is_finite()).then(value))
    unit = pl.all() / pl.all().abs().max()  # so that squares neither overflow nor vanish
    standard = (unit - unit.mean()) / unit.std()
    return finite.select(standard.fill_nan(0).fill_null(-1e4))


def _radius(distances: Floats, gap: float) -> float | None:
    """The radius whose surroundings are emptiest, if far emptier than honest rows leave them."""
    best, best_radius = 0.0, None
    for radius in _RADII[gap * _RADII <= _REACH]:
        inside, around = ((distances > 0) & (distances <= r) for r in (radius, gap * radius))
        # Where every neighbour asked for is near, the rows are crowded rather than copied.
        crowded = distances[:, -1] <= gap * radius
        pairs, all_pairs = inside[~crowded].sum() / 2, around.sum() / 2
        # Even along a single line, only one honest pair in `gap` lies inside.
        excess = (pairs - all_pairs / gap) / np.sqrt(max(1, all_pairs) * (gap - 1)) * gap
        if pairs >= max(2, _INSIDE * all_pairs) and excess > max(best, _SURPRISE):
            best, best_radius = excess, float(radius)
    return best_radius
