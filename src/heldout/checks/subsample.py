"""A bounded sample of a table as plain arrays, and what each of its columns predicts alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from heldout.core.arrays import Floats, Integers, Mask
from heldout.data.dataset import Dataset
from heldout.data.words import is_prose, words_in
from heldout.splits.resampling import Resampling
from heldout.splits.rounds import Fold
from heldout.splits.rows import Rows
from heldout.stats.codes import dense, sorted_codes

_MOST_ROWS = 3_000
FEWEST_ROWS = 20
FOLDS = 3
_MOST_CLASSES = 30  # rarer ones are pooled
ROWS_A_UNIT = 30
_RARE_SHARE = 0.2  # split among the classes: the least that each gets of a sample
_MOST_LETTERS = 400
_CLIPPED = 0.005
_WINDOW = 0.45  # the power of the rows that a number's mean target is taken over


@dataclass(frozen=True)
class Subsample:
    """Sampled rows.

    Attributes
    ----------
    truth
        Class codes, or quantities with the extreme ones pulled in.
    y
        The truth as a matrix: one column, or one for each of three or more classes.
    units
        Equal for rows that must stay in one fold.
    """

    dataset: Dataset
    frame: pl.DataFrame
    rows: Integers
    truth: Floats
    y: Floats
    units: Integers
    seed: int

    @property
    def classes(self) -> tuple[str, ...]:
        return self.dataset.target.classes

    @cached_property
    def codes(self) -> dict[str, Integers]:
        return {series.name: sorted_codes(series) for series in self.frame}

    @cached_property
    def words(self) -> dict[str, Integers]:
        """For each column of prose, pairs of a row and a word in it, as a 2 × n array."""
        pairs = {}
        for series in filter(is_prose, self.frame):
            lists = words_in(series.str.head(_MOST_LETTERS)).list.unique(maintain_order=True)
            found = lists.to_frame("word").with_row_index().explode("word").drop_nulls()
            pairs[series.name] = np.stack([found["index"].to_numpy(), sorted_codes(found["word"])])
        return pairs

    @cached_property
    def spread(self) -> Floats:
        """Each row's squared error when the mean is predicted."""
        return self.losses(self.y.mean(axis=0))

    @cached_property
    def line(self) -> Floats:
        """The truth as one number a row, to order a text column's values by."""
        return np.asarray(self.y @ np.linspace(1, 2, self.y.shape[1]))

    @cached_property
    def folds(self) -> list[Fold]:
        together = self.units.max() + 1 < len(self.rows)
        return self.folds_by(self.units if together else None)

    def folds_by(self, units: Integers | None) -> list[Fold]:
        strata = self.truth.astype(np.intp) if self.classes else None
        rows = Rows(len(self.rows), strata=strata, groups=units)
        return Resampling(folds=FOLDS, seed=self.seed).fold_indices(rows)

    def folds_keeping(self, labels: Integers | None) -> list[Fold]:
        """At random, but for the sets that these labels of the table's rows keep whole."""
        return self.folds_by(None if labels is None else labels[self.rows])

    @cached_property
    def alone(self) -> dict[str, Floats]:
        """Each row's out-of-fold squared error when predicted from one column, by column."""
        return {name: self._alone(name) for name in self.frame.columns}

    def losses(self, prediction: Floats) -> Floats:
        errors: Floats = ((self.y - prediction) ** 2).sum(axis=1)
        return errors

    def skill(self, losses: Floats) -> float:
        """R², which for classes is the Brier skill: 0 for the mean and 1 for no error."""
        return float(1 - losses.mean() / self.spread.mean())

    def skill_alone(self, name: str) -> float:
        return self.skill(self.alone[name])

    def shared_within_units(self, values: Floats) -> float:
        """The share of these values' variance that knowing a row's unit would remove."""
        sizes = np.bincount(self.units)
        means = np.column_stack([np.bincount(self.units, column) / sizes for column in values.T])
        within = ((values - means[self.units]) ** 2).sum() / max(1, len(values) - len(sizes))
        return float(1 - within / total) if (total := values.var(axis=0).sum()) else 0.0

    def strongest(self, names: Sequence[str]) -> list[str]:
        return sorted(names, key=lambda name: self.alone[name].sum())

    def ranks(self, name: str) -> Floats:
        """Mid-ranks from 0 to 1, with missing values well below them."""
        column = self.codes[name]
        sizes = np.bincount(column)
        return np.where(column == 0, -0.5, ((sizes.cumsum() - sizes / 2) / len(column))[column])

    def numbers(self, columns: Sequence[str], most: int) -> tuple[list[str], Floats]:
        """The strongest of these columns that are numeric, and their values with 0 for a gap."""
        numeric = (name for name in self.strongest(columns) if self.frame[name].dtype.is_numeric())
        names = list(numeric)[:most]
        x = np.zeros((len(self.rows), len(names)))
        for at, name in enumerate(names):
            x[:, at] = self.frame[name].cast(pl.Float64).to_numpy()
        return names, np.nan_to_num(x, posinf=0, neginf=0).clip(-1e100, 1e100)

    def is_text(self, name: str) -> bool:
        return self.frame[name].dtype == pl.String

    @cached_property
    def _learning(self) -> list[Mask]:
        return [np.bincount(train, minlength=len(self.y)) > 0 for train, _ in self.folds]

    def _alone(self, name: str) -> Floats:
        """Predict the mean over rows with the same value, widened to near values if few."""
        column = self.codes[name]
        order = np.argsort(column.astype(np.uint16), kind="stable")
        prediction, text = np.empty_like(self.y), self.is_text(name)
        prior, levels = 1 if text else 0.01, column.max() + 1
        for (train, held), learning in zip(self.folds, self._learning, strict=True):
            sums = np.zeros((len(train) + 1, self.y.shape[1]))
            self.y.take(order[learning[order]], axis=0).cumsum(axis=0, out=sums[1:])
            sizes = np.bincount(column[train], minlength=levels)
            high = sizes.cumsum()
            low, missing = high - sizes, sizes[0]
            if not text:
                wider = np.maximum(0, int(len(train) ** _WINDOW) - sizes[1:] + 1) // 2
                low[1:] = np.maximum(low[1:] - wider, missing)
                high[1:] = np.minimum(high[1:] + wider, len(train))
            total = sums.take(high, axis=0) - sums.take(low, axis=0) + prior * sums[-1] / len(train)
            prediction[held] = (total / (high - low + prior)[:, None]).take(column[held], axis=0)
        return self.losses(prediction)


def subsample(
    dataset: Dataset, columns: Sequence[str], seed: int, units: Integers | None = None
) -> Subsample | None:
    """Sample the open rows, keeping units whole. None if they are too few or all alike."""
    random = np.random.default_rng(seed)
    rows = dataset.open_rows
    if len(rows) > _MOST_ROWS:
        rows = rows[_sampled(dataset, rows, units, random)]
    rows = random.permutation(rows)
    labels = dense(rows if units is None else units[rows])
    if len(rows) < FEWEST_ROWS or labels.max() < FOLDS or not columns:
        return None
    truth = dataset.target.values[rows].astype(np.float64)
    if truth.min() == truth.max():
        return None
    if not dataset.target.classes:
        # One wild value would otherwise decide every comparison.
        low, high = np.quantile(truth, [_CLIPPED, 1 - _CLIPPED])
        truth = truth.clip(low, high) if low < high else truth
        y = ((truth - truth.mean()) / truth.std())[:, None]
    elif len(dataset.target.classes) == 2:
        y = truth[:, None]
    else:
        common = np.argsort(-np.bincount(truth.astype(np.intp)), kind="stable")[:_MOST_CLASSES]
        y = (truth[:, None] == common).astype(np.float64)
    frame = dataset.frame[list(dict.fromkeys(columns))][rows]
    return Subsample(dataset, frame, rows, truth, y, labels, seed)


def _sampled(
    dataset: Dataset, rows: Integers, units: Integers | None, random: np.random.Generator
) -> Integers:
    """Which of the rows to keep: a few whole units, and enough of each rare class."""
    turn = random.random(len(rows))
    if units is not None:
        labels = units[rows]
        kept = np.minimum(1, ROWS_A_UNIT / np.bincount(labels)[labels])
        turn = np.where(turn < kept, random.random(int(labels.max()) + 1)[labels], turn + 1)
    if dataset.target.classes:
        classes = dataset.target.values[rows]
        shares = np.bincount(classes) / len(rows)
        turn *= np.minimum(1, shares * len(shares) / _RARE_SHARE)[classes]
    return np.flatnonzero(turn < np.partition(turn, _MOST_ROWS)[_MOST_ROWS])
