"""Cross-validation folds that scikit-learn takes as `cv=`."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, fields, replace
from numbers import Integral
from typing import Any, Literal

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import option
from heldout.data.dataset import Search
from heldout.data.roles import Roles
from heldout.data.target import Target, read_target
from heldout.files.options import ReadOptions
from heldout.files.series import as_series
from heldout.splits.rounds import Fold, checked_folds, each_fold, fold_numbers, forward_folds
from heldout.splits.rows import Rows
from heldout.splits.splittable import Splittable
from heldout.splits.timeline import Span, parse_span
from heldout.stats.codes import linked
from heldout.stats.draws import checked_seed


@dataclass(frozen=True, eq=False, repr=False)
class Folds:
    """Folds that are stratified by `y`, keep `groups` and copies whole, or go forward in time.

    Parameters
    ----------
    k
        The number of folds, or "loo" to leave out one row (or group, or set of copies) at a time.
    repeats
        Deal the folds this many times, differently each time.
    stratify
        Spread `y`'s classes, or its quantiles, evenly over the folds.
    time
        Validate on later rows than those trained on: a column of `X`, a value for each row, or
        True where the rows are already in order.
    gap
        Time left unused before each validation block, such as "7d".
    window
        Train on only this much of the past, such as "90d". By default, on all of it.
    seed
        The same seed gives the same folds on every machine.
    ignore_copies
        Do not look for copies among the rows of `X`.

    Examples
    --------
    >>> [len(validation) for _, validation in Folds(3).split(range(10))]
    [4, 3, 3]
    """

    k: int | Literal["loo"] = 5
    _: KW_ONLY
    repeats: int = 1
    stratify: bool = True
    time: Any = None
    gap: Span | None = None
    window: Span | None = None
    seed: int = 0
    ignore_copies: bool = False

    def __post_init__(self) -> None:
        checked_seed(self.seed)
        if self.k != "loo":
            checked_folds(self.k)
        if not isinstance(self.repeats, Integral) or self.repeats < 1:
            raise InputError(f"{option('repeats', self.repeats)} must be a whole number from 1.")
        if self.repeats > 1 and (self.k == "loo" or self.time is not None):
            raise InputError(f"These folds would repeat exactly. Leave out {option('repeats')}.")
        if self.k == "loo" and self.time is not None:
            raise InputError("Leaving one out would train on later rows. Give a number of folds.")
        for name in ("gap", "window"):
            parse_span(getattr(self, name), dated=True, name=name)
            if getattr(self, name) is not None and self.time is None:
                raise InputError(f"{option(name)} needs folds by time: give {option('time')}.")

    def split(self, X: Any, y: Any = None, groups: Any = None, times: Any = None) -> Iterator[Fold]:
        """Yield each fold's training and validation indices. `times` stands in for no `time`."""
        if times is not None and self.time is None:
            yield from replace(self, time=times).split(X, y, groups)
            return
        rows = self._rows(X, y if self.stratify and self.time is None else None, groups)
        if self.k == "loo":
            yield from each_fold(rows, _units(rows))
        elif self.time is not None:
            yield from forward_folds(rows, self.k, seed=self.seed, gap=self.gap, window=self.window)
        else:
            for repeat in range(self.repeats):
                yield from each_fold(
                    rows, fold_numbers(rows, self.k, seed=self.seed, repeat=repeat)
                )

    def get_n_splits(
        self, X: Any = None, y: Any = None, groups: Any = None, times: Any = None
    ) -> int:
        """The number of folds that `split` yields."""
        if self.k != "loo":
            return int(self.k * self.repeats)
        X = groups if X is None else X
        if X is None:
            raise InputError("The number of leave-one-out folds depends on the rows: give X.")
        return int(_units(self._rows(X, None, groups)).max()) + 1

    def get_metadata_routing(self) -> Any:
        """Ask scikit-learn's metadata routing for `groups`, and for `times` if it can use them."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        if self.time is None and self.k != "loo" and self.repeats == 1:
            request.split.add_request(param="times", alias=True)
        return request

    def __repr__(self) -> str:
        shown = [repr(self.k) if self.k == "loo" else str(self.k)]
        for field in fields(self)[1:]:
            value = getattr(self, field.name)
            if hasattr(value, "__len__") and not isinstance(value, str):
                shown.append(f"{field.name}=<{len(value):,} values>")
            elif value != field.default:
                shown.append(f"{field.name}={value!r}")
        return f"Folds({', '.join(shown)})"

    def _rows(self, X: Any, y: Any, groups: Any) -> Rows:
        source = Splittable(X, ReadOptions(rename_repeats=True))
        time = np.arange(source.count) if self.time is True else self.time
        search: Search = "none" if self.ignore_copies else "exact"
        dataset = source.dataset({"group": groups, "time": time}, Roles(), search)
        return Rows.of(replace(dataset, coded_target=_target(y, source.count)))


def _target(y: Any, rows: int) -> Target | None:
    """`y` as strata, where it is one column that varies. Any other `y` is the model's business."""
    try:
        values = as_series(y, "y")
        target = None if values.null_count() else read_target(values)
    except InputError:
        return None
    if len(values) != rows:
        raise InputError(f"X has {rows:,} rows but y has {len(values):,}. Give one value a row.")
    return target


def _units(rows: Rows) -> Array:
    units = linked(rows.groups, rows.copies if rows.groups is None else None)
    units = np.arange(rows.count) if units is None else units
    if not units.any():
        raise InputError("Leaving one out needs at least two groups or different rows.")
    return units
