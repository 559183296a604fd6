"""Ways in which a table comes back changed. Each takes the table, its features and a generator."""

import numpy as np
import polars as pl


def _recoded(column: pl.Series) -> pl.Series:
    return column + 1 if column.dtype.is_numeric() else column.cast(pl.String) + "_v2"


def _columns(count: int):
    def edit(frame: pl.DataFrame, features: list[str], random: np.random.Generator):
        chosen = random.permutation(features)[: min(count, len(features) - 1)]
        return frame.with_columns(_recoded(frame[name]) for name in chosen)

    return edit


def _finest(frame: pl.DataFrame, features: list[str]) -> list[str]:
    numbers = [name for name in features if frame[name].dtype.is_numeric()]
    return sorted(numbers, key=lambda name: -frame[name].n_unique())


def rounded(frame: pl.DataFrame, features: list[str], random: np.random.Generator):
    return frame.with_columns(pl.col(_finest(frame, features)[:1]).round_sig_figs(2))


def rescaled(frame: pl.DataFrame, features: list[str], random: np.random.Generator):
    return frame.with_columns(pl.col(_finest(frame, features)[:1]) * 2.54)


def scattered(frame: pl.DataFrame, features: list[str], random: np.random.Generator):
    """One cell in twenty takes another row's value."""
    rows = np.arange(frame.height)
    return frame.with_columns(
        frame[name][np.where(random.random(len(rows)) < 0.05, random.permutation(rows), rows)]
        for name in features
    )


EDITS = {
    "one column recoded": _columns(1),
    "three columns recoded": _columns(3),
    "finest column rounded": rounded,
    "rescaled finest column": rescaled,
    "scattered cells": scattered,
}
