"""Racing the settings of one model: one that is behind after a fold or two is fitted no more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from heldout.experiment.fitting import Fitted, Fitter, FoldOutputs
from heldout.metrics.definition import Metric
from heldout.metrics.measure import measure, usable_metric
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import difference
from heldout.models.candidates import Candidate

_CHECKS = (1, 2, 3)  # after so many folds
_LEVEL = 0.8  # of the two-sided interval, so a setting is dropped by a one-sided test at 10%
_TRIFLE = 0.003  # of the leader's error: a setting that can gain no more is not worth its fits


@dataclass(frozen=True)
class Field:
    """Settings that race each other by a metric, or else by the task's usual one.

    `spare` is given those that may still win, the leader first, and names more to keep.
    """

    candidates: Sequence[Candidate]
    metric: Metric | str | None = None
    spare: Callable[[list[Candidate]], list[Candidate]] = list


class Raced(NamedTuple):
    fitted: Fitted
    dropped_after: int | None = None  # folds


def race(
    fields: Sequence[Field], fitter: Fitter, truth: Predictions
) -> Iterator[tuple[Candidate, Raced | str]]:
    """Each candidate once it has failed, been dropped or finished. `truth` is of all the folds."""
    folds, so_far = len(fitter.folds), dict[Candidate, Fitted]()
    running = [candidate for field in fields for candidate in field.candidates]
    for start, end in pairwise([0, *(check for check in _CHECKS if check < folds), folds]):
        earlier, so_far = so_far, {}
        for candidate, result in _continued(fitter, running, earlier, slice(start, end)):
            if isinstance(result, str) or end == folds:
                fitter.count(folds - end, candidate.name)
                yield candidate, result if isinstance(result, str) else Raced(result)
            else:
                so_far[candidate] = result
        rows = truth.take(slice(sum(len(held) for _, held in fitter.folds[:end])))
        kept = {candidate for field in fields for candidate in _kept(field, so_far, rows)}
        for candidate in running:
            if candidate in so_far and candidate not in kept:
                yield candidate, Raced(so_far.pop(candidate), end)
                fitter.count(folds - end, candidate.name)
        running = [candidate for candidate in running if candidate in so_far]


def _continued(
    fitter: Fitter, running: Sequence[Candidate], earlier: dict[Candidate, Fitted], folds: slice
) -> Iterator[tuple[Candidate, Fitted | str]]:
    """Outputs up to the end of these folds, all from columns in one form."""
    mixed = []
    for candidate, result in fitter.fit(running, folds):
        if isinstance(result, str) or (before := earlier.get(candidate)) is None:
            yield candidate, result
        elif bool(before.encoded_because) == bool(result.encoded_because):
            outputs = FoldOutputs.joined([before.outputs, result.outputs])
            yield candidate, before._replace(outputs=outputs)
        else:
            mixed.append(candidate)
    fitter.planned += len(mixed) * folds.stop
    yield from fitter.fit(mixed, slice(folds.stop))


def _kept(field: Field, fits: dict[Candidate, Fitted], rows: Predictions) -> list[Candidate]:
    said = {c: rows.with_output(fits[c].outputs.validation) for c in field.candidates if c in fits}
    if len(said) < 2:
        return list(said)
    metric = usable_metric(said.values(), *filter(None, [field.metric]))
    sign = -1 if metric.higher_is_better else 1
    values = {candidate: measure(own, metric, None).value for candidate, own in said.items()}
    errors = {candidate: sign * value for candidate, value in values.items() if value is not None}
    if not errors:
        return list(said)
    leader = min(errors, key=errors.__getitem__)
    perfect = metric.bounds[metric.higher_is_better]
    trifle = _TRIFLE * abs(errors[leader] - sign * perfect) if abs(perfect) <= 1 else 0

    def may_win(candidate: Candidate) -> bool:
        gap, _ = difference(said[candidate], said[leader], metric.name, level=_LEVEL)
        nearest = gap.high if metric.higher_is_better else gap.low
        return nearest is None or sign * nearest < -trifle

    return field.spare([leader, *(c for c in said if c is not leader and may_win(c))])
