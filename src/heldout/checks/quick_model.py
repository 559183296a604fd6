"""The quick model that puts a price on a finding: a few extremely randomised trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from heldout.checks.policy import STANDARD_ERRORS
from heldout.checks.prices import Change, TwoScores
from heldout.checks.subsample import Subsample
from heldout.core.arrays import Array, Floats, Integers
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.splits.rounds import Fold
from heldout.stats.paired import Lead

_TREES, _SPLIT_ROWS, _LEAF_ROWS = 8, 8, 2
_MOST_COLUMNS = 30
_COLUMNS_A_SPLIT = 8
_MANY_LEVELS = 8
_MOST_TEXTS = 4
_INNER_FOLDS = 5
_GIVEAWAY = 0.8, 0.93  # for classes, and for a quantity
_SMALLEST_COST, _PLAIN_COST = 0.02, 0.05


class Round(NamedTuple):
    """A fold's held-out rows, their inputs, and the trees that did not see them."""

    held: Integers
    x: Array
    trees: list[Any]

    def predict(self, x: Array) -> Floats:
        leaves = (tree.value[tree.apply(x), :, 0] for tree in self.trees)
        return np.asarray(sum(leaves) / len(self.trees))


@dataclass(frozen=True)
class QuickFit:
    """Out-of-fold predictions. `inputs` names the column behind each of the trees' inputs."""

    sample: Subsample
    prediction: Floats
    inputs: list[str]
    rounds: list[Round]

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each column's share in the trees' splits."""
        shares = dict.fromkeys(self.inputs, 0.0)
        for tree in (tree for fold in self.rounds for tree in fold.trees):
            for name, share in zip(self.inputs, tree.compute_feature_importances(), strict=True):
                shares[name] += float(share)
        return shares

    @property
    def losses(self) -> Floats:
        return self.sample.losses(self.prediction)

    @property
    def skill(self) -> float:
        return self.sample.skill(self.losses)


def fit(
    sample: Subsample, columns: Sequence[str], folds: list[Fold], recall: str | None = None
) -> QuickFit:
    """Predict each fold from the others. `recall` is a column whose values may be memorised."""
    names = sample.strongest(columns)[:_MOST_COLUMNS]
    levels = [n for n in names if sample.is_text(n) and sample.codes[n].max() > _MANY_LEVELS]
    levels += [recall] if recall else []
    texts = [name for name in columns if name in sample.words][:_MOST_TEXTS]
    targets = sample.y.T[:_MOST_TEXTS]
    inputs = names + levels + [name for name in texts for _ in targets]
    prediction = np.tile(sample.y.mean(axis=0), (len(sample.y), 1))
    ranks, every = [sample.ranks(name) for name in names], np.arange(len(sample.y))
    random, rounds = np.random.RandomState(sample.seed % 2**32), []
    for train, held in folds if inputs else ():
        means = [_means(sample.line, np.stack([every, sample.codes[n]]), train) for n in levels]
        means += [_means(y, sample.words[name], train) for name in texts for y in targets]
        x = np.column_stack(ranks + means).astype(np.float32)
        rounds.append(Round(held, x[held], _trees(x[train], sample.y[train], random)))
        prediction[held] = rounds[-1].predict(rounds[-1].x)
    return QuickFit(sample, prediction, inputs, rounds)


Fitter = Callable[[tuple[str, ...]], QuickFit]


def fitter(sample: Subsample, folds: list[Fold], recall: str | None = None) -> Fitter:
    """`fit` under these folds, which fits each set of columns once."""
    return cache(lambda columns: fit(sample, columns, folds, recall))


def split_cost(
    sample: Subsample,
    columns: Sequence[str],
    loose: Fitter,
    strict: Fitter,
    change: Change,
    rows: Integers | slice = slice(None),
) -> tuple[float, TwoScores | None]:
    """The skill that a random split overstates beyond noise, or else 0, and both scores.

    A column that gives the target away scores well under any split, and so hides the cost.
    Where little shows, the fits are therefore made again without such columns.
    """
    least = _GIVEAWAY[not sample.classes]
    strong = tuple(name for name in columns if sample.skill_alone(name) >= least)
    costs = []
    for left_out in ((), strong) if 0 < len(strong) < len(columns) else ((),):
        names = tuple(name for name in columns if name not in left_out)
        mixed, apart = loose(names), strict(names)
        # Were there nothing to leak, rows would be independent: so this error is not by group.
        lead = Lead.of_rows((apart.losses - mixed.losses)[rows] / sample.spread.mean())
        cost = (
            lead.value if lead.value >= max(STANDARD_ERRORS * lead.error, _SMALLEST_COST) else 0.0
        )
        scores = two_scores(mixed, apart, change, rows)
        costs.append((cost, scores and replace(scores, without=left_out)))
        if cost >= _PLAIN_COST:
            break
    return max(costs, key=lambda priced: priced[0])


def gain(better: QuickFit, worse: QuickFit) -> Lead:
    """The skill that one fit has over another."""
    sample = better.sample
    return Lead.of_rows((worse.losses - better.losses) / sample.spread.mean(), sample.units)


def two_scores(
    leaky: QuickFit, honest: QuickFit, change: Change, rows: Integers | slice = slice(None)
) -> TwoScores | None:
    (metric, one), (_, other) = score(leaky, rows), score(honest, rows)
    return None if one is None or other is None else TwoScores(metric, one, other, change)


def score(fitted: QuickFit, rows: Integers | slice = slice(None)) -> tuple[str, float | None]:
    """The name and value of a familiar metric for the task."""
    task = fitted.sample.dataset.target.task
    y = fitted.sample.y[rows]
    said = fitted.prediction[rows]
    if y.shape[1] > 1:
        truth = np.where(y.any(axis=1), y.argmax(axis=1), y.shape[1])
        name, predictions = "accuracy", Predictions(task, truth, said.argmax(axis=1))
    elif task.classes:
        name, predictions = "roc_auc", Predictions(task, y[:, 0].astype(np.intp), scores=said[:, 0])
    else:
        name, predictions = "r2", Predictions(task, y[:, 0], said[:, 0])
    return name, measure(predictions, name, None).value


def _trees(known: Array, y: Floats, random: np.random.RandomState) -> list[Any]:
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    known, width = np.asfortranarray(known), known.shape[1]
    tree = ExtraTreeRegressor(
        max_features=min(width, max(_COLUMNS_A_SPLIT, width // 2)),
        min_samples_split=_SPLIT_ROWS,
        min_samples_leaf=_LEAF_ROWS,
        random_state=random,
    )
    # On so few rows, scikit-learn's checks would take longer than the trees.
    with config_context(skip_parameter_validation=True):
        return [tree.fit(known, y, check_input=False).tree_ for _ in range(_TREES)]


def _means(y: Floats, pairs: Integers, train: Integers) -> Floats:
    """The mean target of a row's levels or words among other training rows, never its own."""
    (rows, levels), inner = pairs, np.full(len(y), _INNER_FOLDS)
    inner[train] = np.arange(len(train)) % _INNER_FOLDS
    inner, centred = inner[rows], (y - y[train].mean())[rows]
    cells, learnt = levels * (_INNER_FOLDS + 1) + inner, inner < _INNER_FOLDS
    size = (int(levels.max(initial=0)) + 1) * (_INNER_FOLDS + 1)
    sums = np.bincount(cells[learnt], centred[learnt], size).reshape(-1, _INNER_FOLDS + 1)
    counts = np.bincount(cells[learnt], minlength=size).reshape(-1, _INNER_FOLDS + 1)
    others = counts.sum(axis=1)[levels] - counts[levels, inner]
    means = (sums.sum(axis=1)[levels] - sums[levels, inner]) / (others + 1)
    return np.bincount(rows, means, len(y)) / np.maximum(1, np.bincount(rows, minlength=len(y)))
