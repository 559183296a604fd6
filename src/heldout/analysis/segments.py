"""Weak segments: rows picked by a short rule, where a model does worse than chance explains.

Two things are searched: the rows' losses, and their residuals beside rows with like predictions.
The likeliest rule is tested, its rows are set aside, and the search goes on in the rest.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy import special

from heldout.analysis.conditions import Binned, Condition, binned
from heldout.analysis.scan import Rule, Scan, Signal
from heldout.core.arrays import Array, Floats, Integers, Mask
from heldout.core.estimate import Estimate, Measured
from heldout.metrics import losses
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.stats.codes import mix
from heldout.stats.membership import stands_out
from heldout.stats.serial import MOST_BLOCKS, stretches
from heldout.stats.spread import effective_count

Kind = Literal["biased", "harder", "unknown"]
Bias = Literal["too low", "too high", "too extreme", "too timid"]

FALSE_REPORTS = 0.05
MOST_SEGMENTS = 8
_LOSS_SHARE = 0.8  # of the false reports, where residuals are searched too
_WORSE = 1.25  # times the rest's loss: less is not worth a report
_OFF = 0.2  # of the size of a segment's residuals: likewise
_SURELY_OFF = 0.001  # a p-value, strict since rows picked for their losses tend to look off
_FEWEST_ROWS, _SMALLEST_SHARE = 15, 0.005
_MOST_ROWS, _MOST_PAIRED = 200_000, 30
_MOST_STRATA, _ROWS_A_STRATUM = 20, 100
_CAPPED = 0.99  # one wild amount would otherwise hide every segment
_TRIES, _HOPELESS = 3, 1.0  # rules tested a round; standard errors below the bar
_MOST_SHARED = 0.5


@dataclass(frozen=True)
class Segment:
    """The rows that meet all the `conditions`.

    Attributes
    ----------
    kind
        `biased`: the predictions are off in a steady way there, which is the `bias`. `harder`:
        they only miss by more. `unknown`: predicted classes alone cannot tell those apart.
    estimate, rest
        The loss on these rows, and on all others.
    predicted, actual, actual_elsewhere
        These rows' mean prediction and mean truth, and the others' mean truth. Of several classes,
        the mean probability of the likeliest one and how often that was right.
    """

    conditions: tuple[Condition, ...]
    rows: int
    kind: Kind
    bias: Bias | None
    estimate: Measured
    rest: Measured
    predicted: float | None
    actual: float | None
    actual_elsewhere: float | None

    @property
    def rule(self) -> str:
        return " and ".join(map(str, self.conditions))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(condition.column for condition in self.conditions))

    @property
    def times(self) -> float | None:
        """The loss here over the rest's."""
        return (self.estimate.value or 0) / self.rest.value if self.rest.value else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "columns": list(self.columns),
            **vars(self),
            "conditions": [condition.to_dict() for condition in self.conditions],
            "estimate": self.estimate.to_dict(),
            "rest": self.rest.to_dict(),
        }


def segment_loss(predictions: Predictions) -> str:
    """What segments are scored by: a loss that no single row can decide."""
    if not predictions.classes:
        return "mae"
    return "brier" if predictions.has_probabilities else "error_rate"


def loss_on(predictions: Predictions, level: float | None) -> Measured:
    if (name := segment_loss(predictions)) != "error_rate":
        return measure(predictions, name, level)
    accuracy = measure(predictions, "accuracy", level)
    return accuracy.complement() if isinstance(accuracy, Estimate) else accuracy


def weak_segments(
    predictions: Predictions, features: pl.DataFrame, level: float = 0.95
) -> tuple[Segment, ...]:
    """The worst first. On pure noise there is one in at most `FALSE_REPORTS` of all tables."""
    rows = len(predictions.truth)
    fewest = max(_FEWEST_ROWS, round(_SMALLEST_SHARE * rows))
    columns = [bins for column in features if (bins := binned(column, fewest))]
    if not columns:
        return ()
    search = _Search(predictions, columns, fewest)
    segments = [search.described(rule, level) for rule in search.rules()]
    return tuple(sorted(segments, key=lambda segment: -(segment.estimate.value or 0)))


class _Search:
    def __init__(self, predictions: Predictions, columns: list[Binned], fewest: int) -> None:
        self.predictions, self.columns, self.fewest = predictions, columns, fewest
        size, given = len(predictions.truth), predictions.weights
        self.weights = np.ones(size) if given is None else given / given.mean()
        by_row = {"mae": losses.absolute_error, "brier": losses.brier, "error_rate": losses.miss}
        self.losses = by_row[segment_loss(predictions)](predictions, slice(None))
        self.claims = _claims(predictions)
        self.signals = list(self._signals())
        self.left = np.ones(size, bool)  # the rows that no segment has taken
        self.units = groups = predictions.groups
        if groups is not None and predictions.in_time:
            self.units = stretches(groups, MOST_BLOCKS)
        self.halves = self._halves()

    def rules(self) -> Iterator[Rule]:
        """Each rule's rows are mostly its own: one that only widens an earlier one is merged."""
        scans = [self._scan(half) for half in self.halves if self.signals]
        found: list[Mask] = []
        for _ in range(MOST_SEGMENTS):
            if not (rule := self._next(scans)):
                return
            inside = rule.rows()
            shared = ((inside & rows).sum() / min(inside.sum(), rows.sum()) for rows in found)
            if max(shared, default=0) <= _MOST_SHARED:
                found.append(inside)
                yield rule
            self.left &= ~inside
            for scan in scans:
                scan.remove(inside)

    def described(self, rule: Rule, level: float) -> Segment:
        inside = rule.rows()
        own, rest = (
            loss_on(self.predictions.take(np.flatnonzero(rows)), level)
            for rows in (inside, ~inside)
        )
        if isinstance(own, Estimate):  # these rows were picked for their loss, which flatters it
            own = replace(own, approximate=True)
        bias = self._bias(inside) if self.claims else None
        kind: Kind = "biased" if bias else "harder" if self.claims else "unknown"
        means: list[float | None] = [None] * 3
        if self.claims:
            means = [self._mean(values, inside) for values in self.claims]
            means.append(self._mean(self.claims[1], ~inside))
        return Segment(rule.conditions, int(inside.sum()), kind, bias, own, rest, *means)

    def _signals(self) -> Iterator[Signal]:
        """The losses, and then the residuals if there are any. None where no row differs."""
        values, size = self.losses, len(self.losses)
        if not self.predictions.classes and (cap := np.quantile(values, _CAPPED)) > 0:
            values = np.minimum(values, cap)
        if not 0 < values.std() < math.inf:
            return
        chance = FALSE_REPORTS * (_LOSS_SHARE if self.claims else 1)
        least = (_WORSE - 1) * self._mean(values)
        yield self._signal(values, np.zeros(size, np.intp), least, (1,), chance)
        if self.claims:
            said, truth = self.claims
            strata = stretches(said, min(max(size // _ROWS_A_STRATUM, 1), _MOST_STRATA))
            least = _OFF / 2 * self._mean(np.abs(truth - said))
            # Of several classes, a model that is too modest somewhere is not weak there.
            signs = (-1,) if len(self.predictions.task.scored_classes) > 1 else (1, -1)
            yield self._signal(truth - said, strata, least, signs, FALSE_REPORTS - chance)

    def _signal(
        self, values: Floats, strata: Integers, least: float, signs: tuple[int, ...], chance: float
    ) -> Signal:
        def within(values: Array) -> Array:
            return np.bincount(strata, self.weights * values) / np.bincount(strata, self.weights)

        unit = float(values.std()) or 1.0  # sums of any size must fit a narrow float
        deviations = (values - within(values)[strata]) / unit
        variances = within(deviations**2)
        variances = self.weights**2 * (variances / (variances.max() or 1))[strata]
        return Signal(self.weights * deviations, variances, strata, least / unit, signs, chance)

    def _halves(self) -> list[Mask]:
        """Rows that vary together are searched in two halves, each of which checks the other."""
        if self.units is None:
            return [self.left.copy()]
        turns = np.arange(self.units.max() + 1, dtype=np.uint64)
        if not self.predictions.in_time:
            turns = mix(turns).argsort().astype(np.uint64)
        half = (turns % 2 == 0)[self.units]
        return [half, ~half] if half.any() and not half.all() else []

    def _scan(self, rows: Mask) -> Scan:
        """Of a wide table, only the columns that stand out most by themselves are paired."""
        if len(rows) > _MOST_ROWS:  # a sample finds the rules, and all the rows test them
            rows = rows & (np.random.default_rng(0).random(len(rows)) < _MOST_ROWS / len(rows))

        def scan(columns: list[Binned]) -> Scan:
            return Scan(
                columns,
                self.columns if len(columns) > 1 else columns,
                self.signals,
                self.weights,
                rows,
            )

        def alone(column: Binned) -> float:
            return max((rule.z for rule in scan([column]).best(self.fewest, 1)), default=0)

        if len(self.columns) <= _MOST_PAIRED:
            return scan(self.columns)
        best = np.argsort([-alone(column) for column in self.columns], kind="stable")
        return scan([self.columns[at] for at in sorted(best[:_MOST_PAIRED])])

    def _next(self, scans: list[Scan]) -> Rule | None:
        is_halved = self.units is not None
        fewest = int(self.fewest * min(_MOST_ROWS / len(self.left), 1)) // max(len(scans), 1)
        leads = [(rule, at) for at, scan in enumerate(scans) for rule in scan.best(fewest, _TRIES)]
        for rule, at in sorted(leads, key=lambda lead: -lead[0].merit):
            signal, rows, bar = self.signals[rule.signal], self.left, rule.bar
            if is_halved:
                rows = rows & ~self.halves[at]
                bar = signal.chance / (len(signal.signs) * len(scans) * _TRIES)
            elif rule.z < -special.ndtri(bar) - _HOPELESS:
                continue
            inside = rule.rows()
            if self._matters(rule, inside) and self._is_sure(rule, inside, rows, bar):
                return rule
        return None

    def _matters(self, rule: Rule, inside: Mask) -> bool:
        if not self.fewest <= inside.sum() <= len(inside) - self.fewest:
            return False
        if rule.signal:
            return self._lean(inside) == rule.sign
        return self._mean(self.losses, inside) >= _WORSE * self._mean(self.losses, ~inside)

    def _is_sure(self, rule: Rule, inside: Mask, rows: Mask, bar: float) -> bool:
        """By a permutation test; and by a t-test too, unless chance could swap any two rows."""
        signal, given = self.signals[rule.signal], self.predictions
        values = rule.sign * signal.deviations / self.weights
        is_plain = given.weights is None and given.groups is None
        # Amounts may vary more in a segment without being biased there.
        can_swap = is_plain and bool(given.classes or not rule.signal)
        if not (can_swap or self._p_value(values, inside & rows, ~inside & rows) <= bar):
            return False
        values = self.weights * (values - self._mean(values, rows))
        return stands_out(inside[rows], values[rows], signal.strata[rows], bar)

    def _bias(self, inside: Mask) -> Bias | None:
        """Predictions that are right on average may still be wrong at both ends."""
        assert self.claims
        if lean := self._lean(inside):
            return "too low" if lean > 0 else "too high"
        said, truth = (values - self._mean(values, inside) for values in self.claims)
        if not (np.ptp(self.claims[0][inside]) and (residuals := truth - said)[inside].any()):
            return None
        said, residuals = (it / math.sqrt(self._mean(it**2, inside)) for it in (said, residuals))
        slope = self._mean(products := said * residuals, inside)
        if abs(slope) < _OFF or self._p_value(np.sign(slope) * products, inside) > _SURELY_OFF:
            return None
        return "too timid" if slope > 0 else "too extreme"

    def _lean(self, inside: Mask) -> int:
        """1 where the truth clearly runs above the predictions, -1 below, and else 0."""
        assert self.claims
        said, truth = self.claims
        residuals = truth - said
        mean = self._mean(residuals, inside)
        if abs(mean) < _OFF * self._mean(np.abs(residuals), inside):
            return 0
        sign = int(np.sign(mean))
        return sign * (self._p_value(sign * residuals, inside) <= _SURELY_OFF)

    def _p_value(self, values: Floats, inside: Mask, outside: Mask | None = None) -> float:
        """One-sided, for the mean inside being above that outside, or else above 0."""
        gap, influence, freedom = 0.0, np.zeros(len(values)), math.inf
        for sign, rows in [(1, inside)] + ([] if outside is None else [(-1, outside)]):
            weights = self.weights * rows
            by_unit = weights if self.units is None else np.bincount(self.units, weights)
            units = effective_count(by_unit)
            if units < 2:
                return 1.0
            mean = self._mean(values, rows)
            scale = sign * math.sqrt(units / (units - 1)) / weights.sum()
            influence += scale * weights * (values - mean)
            gap, freedom = gap + sign * mean, min(freedom, units - 1)
        error = math.sqrt(self.predictions.spread(influence).in_blocks().variance)
        return float(special.stdtr(freedom, -gap / error)) if error else float(gap <= 0)

    def _mean(self, values: Array, rows: Mask | None = None) -> float:
        weights = self.weights if rows is None else self.weights * rows
        return float(np.einsum("i,i->", values, weights) / weights.sum())


def _claims(predictions: Predictions) -> tuple[Floats, Floats] | None:
    """What was said of each row and what came about, where the two should agree on average."""
    said, truth = predictions.predicted, predictions.truth
    if predictions.has_probabilities:
        said, truth = predictions.task.claims(predictions.given_scores, truth)
    elif predictions.classes:
        return None
    return said.astype(np.float64), truth.astype(np.float64)
