"""A table of any column types as a matrix, using only what the training rows show."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats
from heldout.data.words import is_prose
from heldout.files.labels import label_text

Style = Literal["one-hot", "ranked"]

_FEW_LEVELS = 20  # up to here every level is kept, however rare
_RARE = 10  # rows
_MOST_LEVELS = {"ranked": 250, "one-hot": 50}
_ONE_HOT_CELLS = 100_000_000
_TOPICS = 50
_FARTHEST = 1e6  # standard deviations: float32 models overflow on wilder values


@dataclass
class Encoder:
    """Numbers are scaled, dates become calendar numbers, and long text becomes topics.

    The style `one-hot` spreads categories over columns and fills missing numbers with the median.
    `ranked`, for trees, numbers the categories by their mean target and leaves gaps as NaN.
    """

    style: Style
    kept: Array  # the numeric columns that vary
    centre: Floats
    scale: Floats
    gappy: Array
    levels: dict[str, list[str]]
    topics: dict[str, Any]

    @classmethod
    def fit(
        cls, frame: pl.DataFrame, y: Array, style: Style, categorical: Collection[str] = ()
    ) -> Encoder:
        frame = _as_text(frame, categorical)
        numbers = _numbers(frame)
        gaps = np.isnan(numbers)
        gappy = np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0))
        filled = np.flatnonzero(~gaps.all(axis=0))
        # Only the centre of a column with gaps is ever used as a value, and medians are slow.
        centre = np.where(gaps, 0, numbers).mean(axis=0)
        centre[gappy] = np.nanmedian(numbers[:, gappy], axis=0) if len(gappy) else 0
        scale = np.where(gaps, centre, numbers).std(axis=0)
        kept = filled[scale[filled] > 1e-14 * np.abs(centre[filled])]
        texts = [column for column in frame if column.dtype == pl.String]
        most = _MOST_LEVELS[style]
        if style == "one-hot" and texts:
            most = min(most, max(5, _ONE_HOT_CELLS // (frame.height * len(texts))))
        levels = {column.name: _levels(column, y, most) for column in texts}
        topics = {column.name: model for column in texts if (model := _topics(column))}
        return cls(style, kept, centre[kept], scale[kept], gappy, levels, topics)

    def transform(self, frame: pl.DataFrame) -> Array:
        frame = _as_text(frame, self.levels)
        numbers = _numbers(frame)
        scaled = ((numbers[:, self.kept] - self.centre) / self.scale).clip(-_FARTHEST, _FARTHEST)
        pieces = [scaled, np.isnan(numbers[:, self.gappy])]
        if self.style == "one-hot":
            np.nan_to_num(scaled, copy=False)
        for name, levels in self.levels.items():
            ranks = frame[name].fill_null("").cast(pl.Enum(levels), strict=False).to_physical()
            codes = ranks.cast(pl.Float64).to_numpy()[:, None]  # NaN for rare and unseen levels
            if levels:
                pieces.append(codes == np.arange(len(levels)) if self.style == "one-hot" else codes)
        for name, topics in self.topics.items():
            pieces.append(topics.transform(frame[name].fill_null("").to_list()))
        matrix = np.hstack(pieces)
        return matrix if matrix.shape[1] else np.zeros((frame.height, 1))


@dataclass
class Encoders:
    """Both styles, for a blend."""

    one_hot: Encoder
    ranked: Encoder

    def transform(self, frame: pl.DataFrame) -> tuple[Array, Array]:
        return self.one_hot.transform(frame), self.ranked.transform(frame)


def is_plain(frame: pl.DataFrame) -> bool:
    """Whether the table is finite numbers throughout, which any model can take."""
    return all(
        column.dtype.is_numeric() and not column.null_count() and column.is_finite().all()
        for column in frame
    )


def _as_text(frame: pl.DataFrame, categorical: Collection[str]) -> pl.DataFrame:
    """Numbers that are declared to be categories are no amounts."""
    coded = [column for column in frame if column.name in categorical and column.dtype != pl.String]
    return frame.with_columns(map(label_text, coded)) if coded else frame


def _numbers(frame: pl.DataFrame) -> Floats:
    columns = []
    for column in frame:
        if column.dtype in (pl.Date, pl.Datetime):
            when = column.cast(pl.Datetime).dt if column.dtype == pl.Date else column.dt
            columns += [when.epoch("s"), when.month(), when.weekday(), when.hour()]
        elif column.dtype != pl.String:
            columns.append(column)
    numbers = np.empty((frame.height, len(columns)), order="F")
    for at, column in enumerate(columns):
        numbers[:, at] = column.cast(pl.Float64).to_numpy()
    numbers[np.abs(numbers) > 1e150] = np.nan  # their squares would overflow
    return numbers


def _levels(column: pl.Series, y: Array, most: int) -> list[str]:
    """The common values, ordered by their mean target. A missing cell is a level of its own."""
    table = (
        pl.DataFrame({"level": column.fill_null(""), "y": y})
        .group_by("level")
        .agg(rows=pl.len(), mean=pl.col("y").mean().cast(pl.Float32))
        .sort("rows", "level", descending=True)
    )
    if table.height > _FEW_LEVELS:
        table = table.filter(pl.col("rows") >= _RARE)
    return table.head(most).sort("mean", "level")["level"].to_list()


def _topics(column: pl.Series) -> Any:
    """Word frequencies reduced to a few directions, for a column of sentences or titles."""
    if not is_prose(column):
        return None

    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    counter = TfidfVectorizer(max_features=5_000, sublinear_tf=True)
    counts = counter.fit_transform(column.drop_nulls().gather_every(1 + len(column) // 50_000))
    if min(counts.shape) < 3:
        return None
    reducer = TruncatedSVD(min(_TOPICS, min(counts.shape) - 1), random_state=0).fit(counts)
    # At unit variance a penalised model weighs topics like any other column.
    reducer.components_ /= np.sqrt(reducer.explained_variance_.mean()) or 1
    return make_pipeline(counter, reducer)
