"""Choices that are made on validation rows, cross-fitted so that no row scores its own.

A choice is two functions of some options, which are predictions for the same rows: one picks a
setting by their scores, and one gives the output under that setting.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from heldout.core.arrays import Integers
from heldout.data.task import Output
from heldout.metrics.predictions import Predictions
from heldout.stats.codes import rows_by_code
from heldout.stats.serial import stretches

Options = Sequence[Predictions]

_SHARES = 5  # of a lone validation part


def cross_fitted[Setting](
    options: Options,
    choose: Callable[[Options], Setting],
    apply: Callable[[Setting, Options], Output],
) -> Predictions:
    """Each fold's predictions under the setting that the other folds choose.

    The final model takes `choose(options)`, which no validation row may then score.
    """
    folds = _folds(options[0])
    settings = {
        fold: choose([option.take(folds != fold) for option in options])
        for fold in np.unique(folds).tolist()
    }
    return applied(options, settings, apply)


def applied[Setting](
    options: Options, settings: dict[int, Setting], apply: Callable[[Setting, Options], Output]
) -> Predictions:
    """Each fold's predictions under its own setting."""
    first = options[0]
    if not first.rows:
        return first
    folds = rows_by_code(_folds(first))
    outputs = [
        apply(settings[fold], [option.take(rows) for option in options])
        for fold, rows in folds.items()
    ]
    in_order = np.concatenate([*folds.values()]).argsort()
    predictions = first.with_output(Output.joined(outputs).take(in_order))
    if first.refits is None:
        return predictions
    sides = zip(*(option.refits or () for option in options), strict=True)
    one, other = (applied(side, settings, apply) for side in sides)
    return replace(predictions, refits=(one, other))


def _folds(predictions: Predictions) -> Integers:
    """One validation part is shared out as folds would be: by time, by group or by class."""
    if predictions.folds is not None:
        return predictions.folds
    if predictions.groups is None:
        return predictions.truth.argsort(kind="stable").argsort() % _SHARES
    if predictions.in_time:
        return stretches(predictions.groups, _SHARES)
    return predictions.groups % _SHARES
