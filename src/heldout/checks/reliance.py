"""The few columns that a score rests on. No data can show that they are known in time."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from heldout.analysis.importance import Importance, importance, leading, shuffled_outputs
from heldout.checks.evidence import Reliance
from heldout.checks.quick_model import QuickFit, Round, fit, score
from heldout.data.task import Multiclass, Output, Regression
from heldout.metrics.predictions import Predictions
from heldout.metrics.registry import METRICS

_FEWEST, _MOST, _SHUFFLED = 2, 5, 10
_KEPT = 0.5


def of_importances(found: Sequence[Importance]) -> Reliance:
    """The columns of a model's leading importances. One is left to fit without them."""
    most = min(_MOST, max(1, sum(len(one.columns) for one in found) - 1))
    names = [name for one in leading(found) for name in one.columns]
    return Reliance(tuple(names[:most]))


def measure(whole: QuickFit | None) -> Reliance:
    """Take away the column that the quick model leans on most, until half its lead is gone.

    Fitting anew each time brings out the columns that cover for those taken.
    """
    if whole is None:
        return Reliance()
    sample, columns = whole.sample, whole.sample.dataset.features
    names, rest = list[str](), whole
    while len(names) < min(_MOST, max(1, len(columns) - 1)):
        # Trees also split on what they only memorise, so held-out rows decide among those.
        used = sorted(rest.importance, key=rest.importance.__getitem__, reverse=True)
        names.append(_most_important(rest, used[:_SHUFFLED]))
        rest = fit(sample, [name for name in columns if name not in names], sample.folds)
        if _lead(rest) <= _KEPT * _lead(whole) and (len(names) >= _FEWEST or _lead(rest) <= 0):
            break
    return Reliance(tuple(names), *score(whole), score(rest)[1])


def _most_important(fitted: QuickFit, names: Sequence[str]) -> str:
    """By squared error. The trees may have several inputs for one column."""
    y, schema = fitted.sample.y, [str(at) for at in range(len(fitted.inputs))]
    sets = [
        tuple(at for at, own in zip(schema, fitted.inputs, strict=True) if own == name)
        for name in names
    ]

    def predict(fold: Round, rows: pl.DataFrame) -> Output:
        said = fold.predict(rows.to_numpy(order="c"))
        if y.shape[1] == 1:
            return Output(said[:, 0])
        return Output(scores=np.column_stack([said, 1 - said.sum(axis=1)]))

    by_fold, donor = [], np.zeros(0, np.intp)
    for fold in fitted.rounds:
        own = np.roll(np.arange(len(fold.held)), 1)  # the sample's order is random
        rows = pl.DataFrame(fold.x, schema, orient="row")
        by_fold.append(shuffled_outputs(partial(predict, fold), rows, rows[own], sets))
        donor = np.append(donor, own + len(donor))
    y = y[np.concatenate([fold.held for fold in fitted.rounds])]
    truth, metric = Predictions(Regression(), y[:, 0]), "mse"
    if y.shape[1] > 1:  # the sample's rarest classes count as one more
        codes = np.column_stack([y, 1 - y.sum(axis=1)]).argmax(axis=1)
        truth, metric = Predictions(Multiclass(("",) * (y.shape[1] + 1)), codes), "brier"
    outputs = [Output.joined(outputs) for outputs in zip(*by_fold, strict=True)]
    largest, *_ = importance(truth, outputs, sets, donor, METRICS[metric], 0.95)
    return names[sets.index(largest.columns)]


def _lead(fitted: QuickFit) -> float:
    """Over the baseline. A rare class leaves little skill to lose, even where it is ranked well."""
    metric, value = score(fitted)
    return value - 0.5 if metric == "roc_auc" and value is not None else fitted.skill
