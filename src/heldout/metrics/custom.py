"""`@heldout.metric`: a user's own metric, with a bootstrap interval."""

import inspect
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, get_args, overload

import numpy as np

from heldout.core.arrays import Floats, Integers
from heldout.core.errors import InputError
from heldout.core.names import TaskName
from heldout.core.wording import listed, quoted
from heldout.metrics.definition import UNBOUNDED, Interval, Metric, NoValue
from heldout.metrics.predictions import Needs, Predictions, fold_rows, remembered
from heldout.metrics.registry import BUILT_IN, METRICS, REPLACEABLE
from heldout.stats.codes import dense
from heldout.stats.resampling import resamples, tail_ends
from heldout.stats.serial import blocks
from heldout.stats.spread import Spread, critical

_ROWS_TO_RESAMPLE = 20_000_000  # a budget that sets the number of resamples
_MOST_FAILURES = 0.2
_CONSTANTS = 41  # the most that are tried as a baseline


@dataclass(frozen=True)
class Custom(Metric):
    _: KW_ONLY
    function: Callable[..., Any]
    keywords: frozenset[str]

    built_in: ClassVar[bool] = False

    def usual_for(self, predictions: Predictions) -> bool:
        return super().usual_for(predictions) and not predictions.counted

    def value(self, predictions: Predictions) -> float:
        if predictions.counted:
            raise NoValue("needs rows, not counts")
        if self.needs != "scores" or predictions.folds is None:
            return self._call(predictions)
        values, reason = [], ""
        for rows in fold_rows(predictions):
            try:
                values.append(self._call(predictions.take(rows)))
            except NoValue as error:
                reason = str(error)
        if not values:
            raise NoValue(reason)
        return sum(values) / len(values)

    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        draws = _resampled(predictions, self)
        kept = draws[~np.isnan(draws)]
        if len(kept) < (1 - _MOST_FAILURES) * len(draws):
            raise NoValue("the metric is undefined in too many resamples")
        if kept.min() == kept.max():
            raise NoValue("every resample gave the same value")
        low, high = tail_ends(kept, level)
        reach = critical(level, _freedom(predictions)) * float(kept.std(ddof=1))
        return Interval(min(low, value - reach), max(high, value + reach), "bootstrap", True)

    def spread(self, predictions: Predictions, value: float) -> Spread:
        errors = _resampled(predictions, self) - value
        defined = max(int(np.isfinite(errors).sum()), 1)
        freedom = _freedom(predictions)
        return Spread(np.nan_to_num(errors) * math.sqrt((1 + 1 / freedom) / defined), freedom)

    def best_constant(self, rows: Predictions) -> float | None:
        """The best of the commonest classes, or of the mean and evenly spaced quantiles."""
        if self.better is None or self.needs != "prediction" or rows.counted:
            return None
        if rows.classes:
            constants = np.argsort(-rows.baseline, kind="stable")[:_CONSTANTS]
        else:
            quantiles = np.quantile(rows.truth, np.linspace(0, 1, _CONSTANTS))
            constants = np.append(rows.baseline, np.unique(quantiles))
        scores = {}
        for constant in constants.tolist():
            with suppress(NoValue):
                scores[constant] = self._call(rows.answering(constant))
        best = max if self.higher_is_better else min
        return best(scores, key=scores.__getitem__, default=None)

    def paired_method(self) -> str:
        return "paired bootstrap"

    def _call(self, predictions: Predictions) -> float:
        kind = np.int64 if predictions.classes else np.float64
        said = (
            predictions.predicted.astype(kind)
            if self.needs == "prediction"
            else predictions.given_scores.astype(np.float64)
        )
        offered = {
            "classes": predictions.classes,
            "weights": predictions.weights,
            "sample_weight": predictions.weights,
        }
        extras = {name: offered[name] for name in offered.keys() & self.keywords}
        try:
            with warnings.catch_warnings(action="ignore"):
                answer = np.asarray(
                    self.function(predictions.truth.astype(kind), said, **extras), float
                )
        except Exception as error:  # a user's function can raise anything
            raise NoValue(f"it raised {type(error).__name__}: {error}") from error
        if answer.shape == predictions.truth.shape:
            answer = np.average(answer, weights=predictions.weights)
        elif answer.ndim:
            raise NoValue("it must return one number, or one for each row")
        elif predictions.weights is not None and not self.keywords & {"weights", "sample_weight"}:
            raise NoValue("the rows have weights, and the function has no `weights` parameter")
        if not np.isfinite(answer):
            raise NoValue(f"it returned {answer}")
        return float(answer)


@remembered
def _resampled(predictions: Predictions, custom: Custom) -> Floats:
    """The metric on each bootstrap sample; NaN where it is undefined."""

    def value(drawn: Predictions) -> float:
        try:
            return custom.value(drawn)
        except NoValue:
            return math.nan

    draws = int(np.clip(_ROWS_TO_RESAMPLE // predictions.rows, 100, 800))
    return np.array(
        [
            value(predictions.take(at))
            for at in resamples(predictions.rows, _units(predictions), draws)
        ]
    )


@remembered
def _units(predictions: Predictions) -> Integers | None:
    """In time, blocks that outlast the truth's own dependence: two models must share them."""
    if not predictions.in_time or predictions.groups is None:
        return predictions.groups
    stretches = predictions.spread(predictions.truth - predictions.truth.mean())
    assert stretches.shares is not None
    return blocks(stretches.parts, stretches.shares, stretches.span)[0][dense(predictions.groups)]


def _freedom(predictions: Predictions) -> int:
    units = _units(predictions)
    return max((predictions.rows if units is None else len(np.unique(units))) - 1, 1)


@overload
def metric[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def metric[Function: Callable[..., Any]](
    *,
    higher_is_better: bool | None = None,
    needs: Needs = "prediction",
    task: TaskName | None = None,
    name: str | None = None,
) -> Callable[[Function], Function]: ...
def metric(
    function: Any = None,
    /,
    *,
    higher_is_better: bool | None = None,
    needs: Needs = "prediction",
    task: TaskName | None = None,
    name: str | None = None,
) -> Any:
    """Add a function as a metric, which then works wherever a built-in one does.

    The function takes NumPy arrays of the truth and the predictions, and returns one number, or
    one for each row to be averaged. Classes arrive as codes from 0, and of two classes 1 is the
    positive. It is also given `classes` (their names) and `weights` if it has such parameters.

    Parameters
    ----------
    higher_is_better
        Needed to rank models by it.
    needs
        What its second argument is: "prediction", "scores" or "probabilities".
    task
        The only task that it suits. By default, any.
    name
        By default the function's own.
    """
    for given, choices in ((needs, get_args(Needs)), (task or "binary", get_args(TaskName))):
        if given not in choices:
            raise InputError(f"{quoted(given)} should be {listed(choices, 'or')}.")

    def declare(function: Any) -> Any:
        key = name or getattr(function, "__name__", "")
        if not callable(function) or not key.isidentifier() or key in BUILT_IN.keys() - REPLACEABLE:
            raise InputError(
                f"{quoted(key)} cannot name a new metric. Decorate a function, with a `name=` of "
                "letters, digits and underscores that no built-in metric has."
            )
        METRICS[key] = Custom(
            key,
            key,
            (inspect.getdoc(function) or "").partition("\n")[0],
            tasks=(task,) if task else get_args(TaskName),
            needs=needs,
            better=None if higher_is_better is None else "higher" if higher_is_better else "lower",
            bounds=UNBOUNDED,
            function=function,
            keywords=frozenset(inspect.signature(function).parameters),
        )
        function.heldout_metric = key
        return function

    return declare if function is None else declare(function)
