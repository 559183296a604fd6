"""The quick model that puts a price on a finding: a few extremely randomised trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout.checks.draw import Draw, Folds
from heldout.core.arrays import Floats, Integers
from heldout.core.wording import number
from heldout.metrics.measure import measure
from heldout.metrics.registry import find_metric
from heldout.metrics.sample import Sample
from heldout.stats.means import mean_error

_TREES = 8
_MOST_COLUMNS = 30
_COLUMNS_A_SPLIT = 8
_MANY_LEVELS = 8
_INNER_FOLDS = 5
_GIVEAWAY = 0.75


@dataclass(frozen=True)
class Fit:
    """Out-of-fold predictions, and each column's share in them."""

    drawn: Draw
    prediction: Floats
    importance: dict[str, float]

    @property
    def losses(self) -> Floats:
        return self.drawn.losses(self.prediction)

    @property
    def skill(self) -> float:
        return self.drawn.skill(self.losses)


def fit(drawn: Draw, columns: Sequence[str], folds: Folds, recall: str | None = None) -> Fit:
    """Predict each fold from the others. `recall` is a column whose values may be memorised."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    names = drawn.strongest(columns)[:_MOST_COLUMNS]
    levels = [n for n in names if drawn.is_text(n) and drawn.codes[n].max() > _MANY_LEVELS]
    levels += [recall] if recall else []
    ranks = [_ranks(drawn.codes[name]) for name in names]
    prediction = np.tile(drawn.y.mean(axis=0), (len(drawn.y), 1))
    importance = np.zeros(len(names) + len(levels))
    random = np.random.RandomState(drawn.seed % 2**32)
    for train, held in folds if len(importance) else ():
        means = [_level_means(drawn, drawn.codes[name], train) for name in levels]
        x = np.column_stack(ranks + means).astype(np.float32)
        known, y, unseen = np.asfortranarray(x[train]), drawn.y[train], x[held]
        tree = ExtraTreeRegressor(
            max_features=min(x.shape[1], max(_COLUMNS_A_SPLIT, x.shape[1] // 2)),
            min_samples_split=8,
            min_samples_leaf=2,
            random_state=random,
        )
        prediction[held] = 0
        with config_context(skip_parameter_validation=True):
            for _ in range(_TREES):
                tree.fit(known, y, check_input=False)
                leaves = tree.predict(unseen, check_input=False)
                prediction[held] += leaves.reshape(len(held), -1) / _TREES
                importance += tree.tree_.compute_feature_importances()
    shares = dict.fromkeys(names + levels, 0.0)
    for name, share in zip(names + levels, importance, strict=True):
        shares[name] += float(share)
    return Fit(drawn, prediction, shares)


def ordinary(drawn: Draw, columns: Sequence[str]) -> list[str]:
    """The columns without those so strong that they would hide what a split costs."""
    return [n for n in columns if drawn.skill(drawn.alone[n]) < _GIVEAWAY] or list(columns)


def gain(better: Fit, worse: Fit, rows: Integers | None = None) -> tuple[float, float]:
    """The skill that one fit has over another, and its standard error."""
    drawn = better.drawn
    at = slice(None) if rows is None else rows
    mean, error, _ = mean_error((worse.losses - better.losses)[at], drawn.units[at])
    return float(mean / drawn.spread.mean()), float(error / drawn.spread.mean())


def price(
    first: Fit, how: str, second: Fit, otherwise: str, rows: Integers | None = None
) -> str | None:
    """`R² 0.962 split at random, 0.171 split by date.`, or None where that is undefined."""
    drawn = first.drawn
    at = slice(None) if rows is None else rows
    y = drawn.y[at]
    if not drawn.classes:
        name = "r2"
        samples = [Sample("regression", y[:, 0], f.prediction[at, 0]) for f in (first, second)]
    elif len(drawn.classes) == 2:
        name, truth = "roc_auc", y[:, 0].astype(np.intp)
        samples = [
            Sample("binary", truth, scores=f.prediction[at, 0], classes=drawn.classes)
            for f in (first, second)
        ]
    else:
        name, truth = "accuracy", np.where(y.any(axis=1), y.argmax(axis=1), y.shape[1])
        samples = [
            Sample("multiclass", truth, f.prediction[at].argmax(axis=1), classes=drawn.classes)
            for f in (first, second)
        ]
    one, other = (measure(sample, name, None).value for sample in samples)
    if one is None or other is None:
        return None
    title = find_metric(name, samples[0].task).title
    return f"{title[0].upper()}{title[1:]} {number(one)} {how}, {number(other)} {otherwise}."


def _ranks(column: Integers) -> Floats:
    """Mid-ranks from 0 to 1, with missing values well below them."""
    sizes = np.bincount(column)
    return np.where(column == 0, -0.5, ((sizes.cumsum() - sizes / 2) / len(column))[column])


def _level_means(drawn: Draw, column: Integers, train: Integers) -> Floats:
    """The mean target of each row's level among other training rows, never its own."""
    y = drawn.y[train] @ np.linspace(1, 2, drawn.y.shape[1])
    y -= y.mean()
    inner = np.full(len(column), _INNER_FOLDS)
    inner[train] = np.arange(len(train)) % _INNER_FOLDS
    cells = column * (_INNER_FOLDS + 1) + inner
    size = (int(column.max()) + 1) * (_INNER_FOLDS + 1)
    sums = np.bincount(cells[train], y, size).reshape(-1, _INNER_FOLDS + 1)
    counts = np.bincount(cells[train], minlength=size).reshape(-1, _INNER_FOLDS + 1)
    others = counts.sum(axis=1)[column] - counts[column, inner]
    means: Floats = (sums.sum(axis=1)[column] - sums[column, inner]) / (others + 1)
    return means
