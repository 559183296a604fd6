"""Pieces of an id or a file name that may name an entity, as `S01` does in `take_S01_3.wav`."""

from collections.abc import Iterator

import polars as pl

from heldout.data.keys import joined_pieces, pieces
from heldout.stats.codes import renumbered, sorted_codes

_GLANCE = 3_000
_FEWEST_VALUES, _FEWEST_PIECES, _MOST_PIECES, _MOST_KEYS = 20, 1.7, 12, 12
_FEWEST_LEVELS, _MOST_DISTINCT = 4, 0.75


def piece_keys(series: pl.Series) -> Iterator[pl.Series]:
    """The values of each such key, under its name. Keys that group the rows alike count once."""
    if series.dtype != pl.String:
        return
    # In sorted order, the first values alone show which beginnings repeat.
    values = series.drop_nulls().unique().bottom_k(_GLANCE).sort()
    sizes = (glance := pieces(values)).list.len().to_numpy()
    if len(values) < _FEWEST_VALUES or not _FEWEST_PIECES < sizes.mean() <= _MOST_PIECES:
        return
    fewest = int(sizes.min())
    spans = [f":{stop}" for stop in range(1, max(2, fewest))] + [":-1", ":-2"]
    if not values.str.contains(" ").any():  # of a name, only the first words say whose it is
        spans += [str(at) for at in range(fewest - 1, 0, -1)] + [
            f"{at}:" for at in range(1, fewest - 1)
        ]
    kept: dict[bytes, str] = {}
    for span in spans:
        key = joined_pieces(glance, span)
        is_cut_short = len(values) == _GLANCE and span.startswith(":") and key.n_unique() > 1
        if key.null_count() > len(key) / 2 or key.n_unique() > _MOST_DISTINCT * len(key):
            continue
        if key.n_unique() >= _FEWEST_LEVELS or is_cut_short:
            firsts = renumbered(sorted_codes(key))
            kept.setdefault(firsts.tobytes(), span)
    whole = pieces(series) if kept else series
    for span in list(kept.values())[:_MOST_KEYS]:
        yield joined_pieces(whole, span).alias(f"{series.name}[{span}]")
