"""Rows that lie on the line between two others."""

import numpy as np
import polars as pl

from heldout.core.arrays import Floats, Integers, Mask

_MOST_COLUMNS, _LEVELS = 24, 15  # of measurements, and the fewest values in each
_BATCH, _SCALED_BY = 200, 500
_NEIGHBOURS = (16, 16, 16, 32, 64, 128)  # in each pass


def are_new(points: Floats, probes: Mask) -> bool:
    """Whether most of these rows hold a value that no other has, as an unrounded blend does."""
    is_unique = pl.DataFrame(points).select(pl.any_horizontal(pl.all().is_unique()))[:, 0]
    return bool(is_unique.to_numpy()[: len(probes)][probes].mean() > 0.5)


def points_of(frame: pl.DataFrame, rows: Integers, members: dict[int, Integers]) -> Floats:
    """These rows' measurements, in standard deviations. Codes may have been rounded."""
    glance = frame[np.concatenate([rows[:_SCALED_BY] for rows in members.values()])]
    varied = sorted(glance, key=lambda series: -series.n_unique())[:_MOST_COLUMNS]
    varied = [series for series in varied if series.n_unique() >= _LEVELS]
    floats = [series for series in varied if series.dtype.is_float()]
    names = [series.name for series in (floats if len(floats) > 2 else varied)]
    if not names:
        return np.zeros((len(rows), 0))
    x, known = (
        np.nan_to_num(part.select(pl.col(names).cast(pl.Float64)).to_numpy()).clip(-1e100, 1e100)
        for part in (frame[rows], frame[rows[:_SCALED_BY]])
    )
    spread = known.std(axis=0)
    scaled: Floats = (x - known.mean(axis=0)) / np.where(spread > 1e-50, spread, np.inf)
    return scaled


def offsets_of(points: Floats, probes: Floats, neighbours: int = _NEIGHBOURS[0]) -> Floats:
    """How far each probe is from lying between two of its neighbours, as a share of their span."""
    distances = (points**2).sum(axis=1) - 2 * probes @ points.T
    k = min(neighbours, len(points) - 1)
    arms = points[np.argpartition(distances, k, axis=1)[:, : k + 1]] - probes[:, None]
    # Rows that share a value line up by chance, so an arm must move in most columns.
    moves = np.count_nonzero(arms, axis=2) >= max(2, min(points.shape[1], points.shape[1] // 2 + 1))
    arms /= np.maximum(np.linalg.norm(arms, axis=2, keepdims=True), 1e-300)
    arms *= moves[..., None]
    cosines = arms @ arms.transpose(0, 2, 1)
    offsets: Floats = np.sqrt(np.maximum(0, 1 + cosines.min(axis=(1, 2))) / 8)
    return offsets


def all_between(points: Floats, tolerance: float) -> Mask:
    """A real row ends a line. Each pass thins the rest, which brings the ends within reach."""
    between = np.zeros(len(points), bool)
    for neighbours in _NEIGHBOURS:
        if len(left := np.flatnonzero(~between)) < 3:
            break
        batches = np.split(points[left], range(_BATCH, len(left), _BATCH))
        offsets = np.concatenate([offsets_of(points[left], batch, neighbours) for batch in batches])
        between[left] = offsets <= tolerance
    return between
