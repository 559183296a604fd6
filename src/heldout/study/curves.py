"""Sweeping one setting of a model, or its number of training rows, on a bench."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout.analysis.sweep import ROWS, Sweep, read_curve
from heldout.core.errors import InputError
from heldout.core.estimate import Estimate, Measured
from heldout.core.wording import quoted
from heldout.data.digests import mix
from heldout.data.task import Task
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Sample
from heldout.models.candidates import CONSTANT, Candidate, candidates_from
from heldout.models.fitting import Outcome
from heldout.models.grids import parse_grid
from heldout.splits.rounds import Fold
from heldout.study.bench import Bench
from heldout.study.leaderboard import Board

Vary = str | Mapping[str, Sequence[Any]]
# Outcomes in the candidates' order, on these folds or else on the bench's own.
Fit = Callable[[Sequence[Candidate], Sequence[Fold] | None], Sequence[Outcome]]

_SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class Curve:
    """What to sweep: a candidate for each of the parameter's values, or none for `ROWS`."""

    model: Candidate
    parameter: str
    candidates: Sequence[Candidate] = ()

    @classmethod
    def of(cls, model: Any, vary: Vary, task: Task) -> "Curve":
        base, *others = candidates_from(model, task)
        if vary == ROWS and not others:
            return cls(base, ROWS)
        if others or len(grid := parse_grid(vary) if isinstance(vary, str) else dict(vary)) != 1:
            raise InputError(
                "A sweep varies one setting of one model. For more, give `select` a grid."
            )
        (parameter,) = grid
        found = list({it.name: it for it in base.varied(grid, task)}.values())
        if len(found) < 2:
            raise InputError(f"Give {quoted(parameter)} at least two different values.")
        if all(isinstance(it.params[parameter], int | float) for it in found):
            found.sort(key=lambda it: it.params[parameter])
        return cls(base, parameter, found)

    def swept(self, bench: Bench, fit: Fit) -> Sweep:
        constant, *varied = fit([CONSTANT, *self.candidates], None)
        outcomes = {str(it.candidate.params[self.parameter]): it for it in varied} or {
            str(size): fit([self.model], folds)[0] for size, folds in _growing(bench)
        }
        failed = [
            f"{self.parameter} {k} failed: {it.error}" for k, it in outcomes.items() if it.error
        ]
        arrays = {name: it.arrays for name, it in outcomes.items() if not it.error}
        if len(arrays) < 2:
            raise InputError(f"Too few settings could be fitted for a curve. {''.join(failed[:1])}")
        errors, loss = bench.errors({**arrays, "the baseline": constant.arrays})
        *curve, baseline = errors.values()
        level = bench.state.settings.level
        estimates = [_estimate(bench.validation(it), loss, level) for it in arrays.values()]
        found = read_curve(self.model.name, self.parameter, curve, estimates, baseline, loss)
        k, rows = bench.state.split.folds, len(bench.held)
        how = f"by {k}-fold cross-validation on {rows:,} rows" if k else f"on {rows:,} rows"
        alarms = [f"{it.message} {it.fix or ''}" for it in bench.state.failed]
        return replace(found, notes=(*alarms, f"Validated {how}; no test row was read.", *failed))

    def beaten_by(self, setting: str, board: Board) -> str | None:
        """The study's leader, if it is another model or clearly beats this setting."""
        if not self.candidates:
            return None
        study = board.comparison
        is_ours = study.best in (CONSTANT.name, *(it.name for it in self.candidates))
        is_worse = study[f"{self.model.name} {self.parameter}={setting}"].verdict == "worse"
        return study.best if is_worse or not is_ours else None


def _estimate(sample: Sample, loss: str, level: float) -> Measured:
    if loss != "error rate":
        return measure(sample, "mse" if loss == "MSE" else "brier", level)
    right = measure(sample, "accuracy", level)
    return right.complement() if isinstance(right, Estimate) else right


def _growing(bench: Bench) -> Iterator[tuple[int, list[Fold] | None]]:
    """Nested samples of the training rows, as more data would come: by group, or further back."""
    rows = bench.rows
    units = next((it for it in (rows.groups, rows.copies) if it is not None), np.arange(rows.count))
    turn = mix(units.astype(np.uint64)) if rows.times is None else -rows.times
    queues = [train[np.argsort(turn[train], kind="stable")] for train, _ in bench.folds]
    for share in _SHARES:
        sizes = [int(len(queue) * share) for queue in queues]
        if min(sizes) >= _FEWEST_ROWS or share >= 1 / 2:
            folds = [
                (np.sort(queue[: max(size, 1)]), held)
                for queue, size, (_, held) in zip(queues, sizes, bench.folds, strict=True)
            ]
            yield round(np.mean(sizes)), folds if share < 1 else None
