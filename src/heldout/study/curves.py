"""Sweeping one setting of a model, or its number of training rows, inside a study."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.task import Task
from heldout.core.wording import option, quoted
from heldout.metrics.measure import measure
from heldout.models.builtin import BASELINE
from heldout.models.candidates import Candidate, candidates_from, check_count
from heldout.models.fitting import Workers
from heldout.selection.sweep import ROWS, Sweep, read_curve
from heldout.study import ledger
from heldout.study.bench import Bench
from heldout.study.leaderboard import enter, errors_of, fit_once
from heldout.study.records import Entry
from heldout.tables.digests import mix

Vary = str | Mapping[str, Sequence[Any]]

_SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_FEWEST_ROWS = 10
_RANGE_STEPS = 10


def settings_of(model: Any, vary: Vary, task: Task) -> tuple[Candidate, str, list[Candidate]]:
    """The model, the parameter, and a candidate for each value (none for a learning curve)."""
    base, *others = candidates_from(model, task)
    grid = _parsed(vary) if isinstance(vary, str) else dict(vary)
    if others or len(grid) != 1:
        raise InputError("A sweep varies one setting of one model. For more, give `select` a grid.")
    (parameter,) = grid
    if vary == ROWS:
        return base, ROWS, []
    candidates = {it.name: it for it in base.varied(grid, task)}
    if len(candidates) < 2:
        raise InputError(f"Give {quoted(parameter)} at least two different values.")
    found = list(candidates.values())
    if all(isinstance(it.params[parameter], int | float) for it in found):
        found.sort(key=lambda it: it.params[parameter])
    return base, parameter, found


def run_sweep(
    folder: Path,
    bench: Bench,
    base: Candidate,
    parameter: str,
    candidates: list[Candidate],
    workers: Workers,
) -> Sweep:
    if candidates:
        names = [str(it.params[parameter]) for it in candidates]
        entries = dict(zip(names, enter(folder, bench, candidates, workers), strict=True))
    else:
        entries = _by_rows(folder, bench, base, workers)
    failed = [f"{parameter} {name} failed: {it.error}" for name, it in entries.items() if it.error]
    if len(entries) - len(failed) < 2:
        raise InputError(f"Too few settings could be fitted for a curve. {' '.join(failed[:1])}")
    (constant,) = fit_once(folder, bench, [Candidate(BASELINE, BASELINE)], [], workers)
    with ledger.opened(folder) as book:
        everyone = {**entries, "the baseline": constant}
        arrays = {name: book.predictions(it.fit) for name, it in everyone.items() if it.fit}
    errors, loss = errors_of(bench, arrays)
    *curve, baseline = errors.values()
    estimates = [_estimate(bench, arrays[it.name], loss) for it in curve]
    found = read_curve(base.name, parameter, curve, estimates, baseline, loss)
    folds, rows = bench.state.split.folds, len(bench.held)
    how = f"by {folds}-fold cross-validation on {rows:,} rows" if folds else f"on {rows:,} rows"
    notes = (f"Validated {how}; no test row was read.", *failed)
    return replace(found, notes=notes)


def _estimate(bench: Bench, arrays: Mapping[str, Array], loss: str) -> Measured:
    sample, level = bench.validation(arrays), bench.state.settings.level
    if loss != "error rate":
        return measure(sample, "mse" if loss == "MSE" else "brier", level)
    right = measure(sample, "accuracy", level)
    if right.value is None or right.low is None or right.high is None:
        return right if right.value is None else replace(right, value=1 - right.value)
    return replace(right, value=1 - right.value, low=1 - right.high, high=1 - right.low)


def _by_rows(folder: Path, bench: Bench, model: Candidate, workers: Workers) -> dict[str, Entry]:
    """Nested samples of the training rows, as more data would come: by group, or further back."""
    rows, entries = bench.rows, {}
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
            whole = folds if share < 1 else None
            (entry,) = fit_once(folder, bench, [model], bench.state.features, workers, whole)
            entries[str(round(np.mean(sizes)))] = entry
    return entries


def _parsed(text: str) -> dict[str, Sequence[Any]]:
    """`rows`, `degree=1..18`, `depth=2..20:2`, `alpha=0.001..1000` or `kernel=rbf,linear`."""
    name, _, values = (part.strip() for part in text.partition("="))
    if text == ROWS:
        return {ROWS: ()}
    if whole := re.fullmatch(r"(-?\d{1,15})\.\.(-?\d{1,15})(?::([1-9]\d*))?", values):
        steps = range(int(whole[1]), int(whole[2]) + 1, int(whole[3] or 1))
        check_count(len(steps))
        return {name: steps}
    if ".." in values:
        ends = [_value(end) for end in values.split("..")]
        if len(ends) == 2 and all(isinstance(it, int | float) and abs(it) < 1e300 for it in ends):
            spaced = np.geomspace if 0 < 100 * ends[0] <= ends[1] else np.linspace
            return {name: [float(f"{it:.3g}") for it in spaced(ends[0], ends[1], _RANGE_STEPS)]}
    elif name and values:
        return {name: [_value(it.strip()) for it in values.split(",")]}
    raise InputError(
        f"{option('vary', text)} is not a range. Write `rows`, or a parameter and its values: "
        "`degree=1..18`, `alpha=0.001..1000.0` or `max_depth=2,5,None`."
    )


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
