"""The quick model that puts a price on a finding: a few extremely randomised trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from heldout.checks.subsample import Folds, Subsample
from heldout.core.arrays import Array, Floats, Integers
from heldout.core.wording import listed, number
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Sample
from heldout.metrics.registry import find_metric
from heldout.stats.means import mean_error

_TREES = 8
_MOST_COLUMNS = 30
_COLUMNS_A_SPLIT = 8
_MANY_LEVELS = 8
_INNER_FOLDS = 5
_GIVEAWAY = 0.8
_SMALLEST_COST, _PLAIN_COST = 0.02, 0.05


@dataclass(frozen=True)
class Fit:
    """Out-of-fold predictions, and each column's share in them."""

    sample: Subsample
    prediction: Floats
    importance: dict[str, float]

    @property
    def losses(self) -> Floats:
        return self.sample.losses(self.prediction)

    @property
    def skill(self) -> float:
        return self.sample.skill(self.losses)


def fit(sample: Subsample, columns: Sequence[str], folds: Folds, recall: str | None = None) -> Fit:
    """Predict each fold from the others. `recall` is a column whose values may be memorised."""
    names = sample.strongest(columns)[:_MOST_COLUMNS]
    levels = [n for n in names if sample.is_text(n) and sample.codes[n].max() > _MANY_LEVELS]
    levels += [recall] if recall else []
    prediction = np.tile(sample.y.mean(axis=0), (len(sample.y), 1))
    importance = np.zeros(len(names) + len(levels))
    ranks = [sample.ranks(name) for name in names]
    random = np.random.RandomState(sample.seed % 2**32)
    for train, held in folds if len(importance) else ():
        means = [_level_means(sample, sample.codes[name], train) for name in levels]
        x = np.column_stack(ranks + means).astype(np.float32)
        prediction[held], used = _trees(x[train], sample.y[train], x[held], random)
        importance += used
    shares = dict.fromkeys(names + levels, 0.0)
    for name, share in zip(names + levels, importance, strict=True):
        shares[name] += float(share)
    return Fit(sample, prediction, shares)


def contrast(
    sample: Subsample,
    columns: Sequence[str],
    fits: Callable[[list[str]], tuple[Fit, Fit]],
    how: str,
    rows: Integers | None = None,
) -> tuple[float, str | None]:
    """The skill that a random split overstates beyond noise, or else 0, and the price in words.

    A column that gives the target away scores well under any split, and so hides the cost.
    Where little shows, the fits are therefore made again without such columns.
    """
    strong = [name for name in columns if sample.skill(sample.alone[name]) >= _GIVEAWAY]
    found = []
    for left_out in ([], strong) if 0 < len(strong) < len(columns) else ([],):
        mixed, apart = fits([name for name in columns if name not in left_out])
        saved = (apart.losses - mixed.losses)[slice(None) if rows is None else rows]
        # Were there nothing to leak, rows would be independent: so this error is not by group.
        cost, error, _ = mean_error(saved / sample.spread.mean())
        real = cost >= max(2 * error, min(_SMALLEST_COST, (1 - apart.skill) / 4))
        without = f" (without {listed(left_out, most=2)})" if left_out else ""
        told = price(mixed, "split at random", apart, f"split by {how}{without}", rows)
        found.append((float(cost) if real else 0.0, told))
        if real and cost >= _PLAIN_COST:
            break
    return max(found, key=lambda made: made[0])


def gain(better: Fit, worse: Fit) -> tuple[float, float]:
    """The skill that one fit has over another, and its standard error."""
    sample = better.sample
    saved = (worse.losses - better.losses) / sample.spread.mean()
    mean, error, _ = mean_error(saved, sample.units)
    return float(mean), float(error)


def price(
    first: Fit, how: str, second: Fit, otherwise: str, rows: Integers | None = None
) -> str | None:
    """`R² 0.962 split at random, 0.171 split by date.`, or None where that is undefined."""
    (title, one), (_, other) = score(first, rows), score(second, rows)
    if one is None or other is None:
        return None
    return f"{title[0].upper()}{title[1:]} {number(one)} {how}, {number(other)} {otherwise}."


def score(fitted: Fit, rows: Integers | None = None) -> tuple[str, float | None]:
    """The title and value of a familiar metric for the task."""
    at = slice(None) if rows is None else rows
    y, prediction, classes = fitted.sample.y[at], fitted.prediction[at], fitted.sample.classes
    if not classes:
        name, scored = "r2", Sample("regression", y[:, 0], prediction[:, 0])
    elif len(classes) == 2:
        truth = y[:, 0].astype(np.intp)
        name, scored = "roc_auc", Sample("binary", truth, scores=prediction[:, 0], classes=classes)
    else:
        truth = np.where(y.any(axis=1), y.argmax(axis=1), y.shape[1])
        guess = prediction.argmax(axis=1)
        name, scored = "accuracy", Sample("multiclass", truth, guess, classes=classes)
    return find_metric(name, scored.task).title, measure(scored, name, None).value


def _trees(
    known: Array, y: Floats, unseen: Array, random: np.random.RandomState
) -> tuple[Floats, Floats]:
    """The trees' mean prediction for the unseen rows, and each column's importance."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    known, width = np.asfortranarray(known), known.shape[1]
    tree = ExtraTreeRegressor(
        max_features=min(width, max(_COLUMNS_A_SPLIT, width // 2)),
        min_samples_split=8,
        min_samples_leaf=2,
        random_state=random,
    )
    prediction, importance = np.zeros((len(unseen), y.shape[1])), np.zeros(width)
    # On so few rows, scikit-learn's checks would take longer than the trees.
    with config_context(skip_parameter_validation=True):
        for _ in range(_TREES):
            grown = tree.fit(known, y, check_input=False).tree_
            prediction += grown.value[grown.apply(unseen), :, 0] / _TREES
            importance += grown.compute_feature_importances()
    return prediction, importance


def _level_means(sample: Subsample, column: Integers, train: Integers) -> Floats:
    """The mean target of each row's level among other training rows, never its own."""
    y = sample.line[train] - sample.line[train].mean()
    inner = np.full(len(column), _INNER_FOLDS)
    inner[train] = np.arange(len(train)) % _INNER_FOLDS
    cells = column * (_INNER_FOLDS + 1) + inner
    size = (int(column.max()) + 1) * (_INNER_FOLDS + 1)
    sums = np.bincount(cells[train], y, size).reshape(-1, _INNER_FOLDS + 1)
    counts = np.bincount(cells[train], minlength=size).reshape(-1, _INNER_FOLDS + 1)
    others = counts.sum(axis=1)[column] - counts[column, inner]
    means: Floats = (sums.sum(axis=1)[column] - sums[column, inner]) / (others + 1)
    return means
