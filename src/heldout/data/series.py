"""Series in time: which rows continue one another, and how long a step is."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Integers
from heldout.data.digests import row_digests
from heldout.data.groups import distinct_pairs
from heldout.data.keys import group_values
from heldout.files.labels import label_text
from heldout.stats.codes import dense, sorted_codes

DAY = 86_400_000_000  # as `as_times` counts
_MONTH = 30.436875 * DAY
_REGULAR = 0.5  # of the gaps between times, that are one step
_NAMED_ROWS = 0.95  # of the rows, that a series and a time must tell apart
_FEWEST_TIMES = 4  # a series, on average
_MOST_KEYS, _JUDGED_ROWS = 12, 200_000


@dataclass(frozen=True)
class Clock:
    """Times as whole steps. Months differ in length, so they are counted on the calendar.

    `step` is in months if `monthly`, and otherwise in the units of the times.
    """

    start: float
    step: float
    dated: bool
    monthly: bool = False
    is_regular: bool = False
    is_rounded: bool = False  # some times lie between the steps

    @classmethod
    def of(cls, times: Array, dated: bool) -> Self:
        distinct = np.unique(times)
        if len(gaps := np.diff(distinct).astype(float)) == 0:
            return cls(float(distinct[0]), 1.0, dated)
        usual = float(np.sort(gaps)[(len(gaps) - 1) // 2])
        is_regular = bool(np.mean(np.abs(gaps / usual - 1) < 0.11) >= _REGULAR)
        months = round(usual / _MONTH)
        if dated and months and abs(usual / _MONTH - months) < 0.09:
            return cls(float(_months(distinct[:1])[0]), months, dated, True, is_regular)
        is_rounded = bool(np.abs(gaps / usual - np.rint(gaps / usual)).max() > 1e-6)
        return cls(float(distinct[0]), usual, dated, False, is_regular, is_rounded)

    def steps(self, times: Array) -> Integers:
        since = (_months(times) if self.monthly else times) - self.start
        return np.asarray(np.rint(since / self.step), np.int64)

    def reach(self, span: float) -> int:
        """The fewest steps that take this long. A span counts 31 days to a month."""
        steps = span / (self.step * (31 * DAY if self.monthly else 1))
        return max(int(np.ceil(steps - 0.02)), 1) + (self.is_rounded and span > 0)

    @property
    def seasons(self) -> list[int]:
        """The days, weeks and years of the calendar, in steps."""
        length = self.step * (_MONTH if self.monthly else 1)
        days = [365.2425] if self.monthly else [1, 7, 364, *[365] * (length <= DAY)]
        steps = (day * DAY / length for day in days if self.dated)
        return [round(n) for n in steps if n > 1.5 and abs(n - round(n)) < 0.01]


def series_labels(frame: pl.DataFrame, key: str | None) -> Array:
    """A lasting number for each row's series. Without a key, all rows are one."""
    if key is None:
        return np.zeros(frame.height, np.uint64)
    return row_digests(label_text(group_values(frame, key)).to_frame("series"))


def find_series(frame: pl.DataFrame, times: Array) -> str | None:
    """The column, or the pair, that with the time names each row: a store, or a store's product."""
    if not frame.width:
        return None
    latest = times.argsort(kind="stable")[-_JUDGED_ROWS:]
    frame, moments = frame[latest], dense(times[latest])
    rows, crowd = len(moments), len(moments) / (moments.max() + 1)
    if crowd * _NAMED_ROWS <= 1:
        return None
    kinds = (c for c in frame if not (c.dtype.is_float() or c.dtype.is_temporal()))
    keys = {c.name: sorted_codes(c) for c in kinds if 1 < c.n_unique() <= rows / _FEWEST_TIMES}
    named = {name: distinct_pairs(codes, moments) for name, codes in keys.items()}
    # Of several that would do, the one with the fewest values is least likely a measurement.
    alone = [name for name in keys if named[name] >= _NAMED_ROWS * rows]
    if alone := [name for name in alone if _is_lasting(keys[name], moments)]:
        return min(alone, key=lambda name: int(keys[name].max()))
    best = sorted(keys, key=lambda name: -named[name] / int(keys[name].max()))[:_MOST_KEYS]
    for one, other in combinations([name for name in keys if name in best and "+" not in name], 2):
        codes = dense(keys[one] * (keys[other].max() + 1) + keys[other])
        if _is_lasting(codes, moments) and distinct_pairs(codes, moments) >= _NAMED_ROWS * rows:
            return f"{one}+{other}"
    return None


def _is_lasting(codes: Integers, moments: Integers) -> bool:
    """Whether its values are mostly there from one time to the next, as a count's are not."""
    cells = np.unique(codes.astype(np.int64) * (int(moments.max()) + 2) + moments)
    return bool(np.mean(np.diff(cells) == 1) >= 0.6)


def step_sizes(labels: Array, times: Array, y: Floats, asked: Array) -> Floats:
    """For the `asked` series, the mean change from one time to the next: the scale of MASE.

    A series that is new or never changes takes the mean of the others.
    """
    table = pl.DataFrame({"series": labels, "time": times, "y": y})
    means = table.group_by("series", "time").mean().sort("series", "time")
    sizes = means.group_by("series").agg(pl.col("y").diff().abs().mean()).filter(pl.col("y") > 0)
    usual = float(np.sort(sizes["y"].to_numpy()).mean()) if sizes.height else 0.0
    found = pl.Series(asked).replace_strict(*sizes, default=usual, return_dtype=pl.Float64)
    return found.to_numpy()


def _months(times: Array) -> Array:
    # Some days are added, so that the last day of a month and the first of the next agree.
    moments = (np.asarray(times, np.int64) + 5 * DAY).astype("datetime64[us]")
    return moments.astype("datetime64[M]").astype(np.int64)
