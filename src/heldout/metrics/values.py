"""From columns of per-item scores to models: the numbers, their scale, and each item's mean."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Mask
from heldout.core.errors import InputError
from heldout.core.limits import MAX_TARGET_SIZE
from heldout.core.names import Direction
from heldout.core.wording import count, option, quoted, read_option
from heldout.data.task import PerItem
from heldout.files.labels import CONVENTIONS
from heldout.metrics.item_means import FEWEST_TRUSTED
from heldout.metrics.pairing import Items, Lack, Run, Unscored
from heldout.metrics.predictions import Predictions
from heldout.metrics.request import Request
from heldout.stats.scales import Scale

_PAIRS = (
    *(pair for pair in CONVENTIONS if pair[1].isalpha()),
    ("fail", "pass"),
    ("failed", "passed"),
    ("failure", "success"),
    ("incorrect", "correct"),
    ("wrong", "right"),
)
_WORDS = {word: float(at) for pair in _PAIRS for at, word in enumerate(pair)}
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0}  # Inspect's. Without a C or an I, P may well mean "pass"


@dataclass(frozen=True)
class Values:
    """How per-item scores were read. `name` is their column, if the models share one."""

    name: str | None
    scale: Scale
    better: Direction

    def to_dict(self) -> dict[str, Any]:
        ends = [end if math.isfinite(end) else None for end in self.scale]
        return {**vars(self), "scale": ends}


class Valued(NamedTuple):
    """Each model on the `kept` items. `noise` is the variance that repeats leave in each item."""

    models: dict[str, Predictions]
    kept: Mask
    unscored: list[Unscored]
    noise: Floats | None
    values: Values
    notes: list[str]


def read_values(
    asked: Request, items: Items, models: Mapping[str, Sequence[Run]], truth: pl.Series | None
) -> Valued:
    columns = {id(run.output): run.output.prediction for runs in models.values() for run in runs}
    given = [column for column in (*columns.values(), truth) if column is not None]
    task, numbers, notes = _on_scale(asked, given)
    by_output, grades = dict(zip(columns, numbers, strict=False)), numbers[-1]
    if truth is not None and len(columns) > 1:
        raise InputError(
            f"A trusted grade is of one model's answer, so {quoted(truth.name)} cannot serve "
            f"several columns. Give a file for each model, or a long table with {option('model')}."
        )
    if asked.unscored == "worst" and math.isinf(task.worst):
        raise InputError(
            f"{option('unscored', 'worst')} needs the worst score: give {option('scale', '0:10')}."
        )
    kept, unscored, fills = np.ones(len(items), bool), list[Unscored](), {}
    for name, runs in models.items():
        lacks = _lacks(items, runs, by_output)
        # The reference's failures are left out, or they would make a gate easier to pass.
        as_worst = asked.unscored == "worst" and name != asked.against
        unscored += items.unscored(name if asked.compared else None, lacks, as_worst=as_worst)
        fills[name] = task.worst if as_worst else math.nan
        kept &= as_worst | ~(lacks["absent"] | lacks["failed"])
    items.check_some(kept, unscored)
    found, noise, repeats = {}, None, set[int]()
    for name, runs in models.items():
        each = [_averaged(items, run.rows, by_output[id(run.output)], fills[name]) for run in runs]
        trusted = np.full(len(items), np.nan)
        if truth is not None:
            trusted = _averaged(items, np.concatenate([run.rows for run in runs]), grades).means
        notes += _trust_note(truth, trusted[kept], name if asked.compared else None)
        own = [Predictions(task, trusted[kept], run.means[kept]) for run in each]
        pooled = np.mean([run.predicted for run in own], axis=0)
        found[name] = replace(own[0], prediction=pooled, runs=tuple(own) if own[1:] else ())
        repeats |= {int(end(run.counts[kept])) for run in each for end in (np.min, np.max)}
        if not math.isnan(within := float(np.mean([run.within for run in each]))):
            noise = within * np.mean([1 / run.counts[kept] for run in each], axis=0) / len(each)
    if max(repeats) > 1:
        times = f"{min(repeats):,} to " * (len(repeats) > 1) + f"{max(repeats):,}"
        notes.insert(0, f"Each item counts once, as the mean of its {times} repeats.")
    name = given[0].name if len(columns) == 1 and given[0].name != "value" else ""
    if name and asked.threshold is not None:
        name += f" {'≤' if asked.lower_is_better else '≥'} {float(asked.threshold):g}"
    return Valued(
        found, kept, unscored, noise, Values(name or None, task.scale, task.better), notes
    )


def _on_scale(
    asked: Request, given: Sequence[pl.Series]
) -> tuple[PerItem, list[Floats], list[str]]:
    """The task, and each column's numbers with NaN where there is none."""
    numbers = [_numbers(column) for column in given]
    least = min(np.fmin.reduce(values, initial=math.inf) for values in numbers)
    most = max(np.fmax.reduce(values, initial=-math.inf) for values in numbers)
    better: Direction = "lower" if asked.lower_is_better else "higher"
    task, notes = PerItem(better=better, judged=asked.truth is not None), []
    if asked.scale is not None:
        task = replace(task, scale=_parse_scale(asked.scale))
        for column, values in zip(given, numbers, strict=True):
            outside = (values < task.scale[0]) | (values > task.scale[1])
            _refuse(column, outside, "outside the scale {:g} to {:g}".format(*task.scale))
    elif least < 0 or most > 1:
        task = replace(task, scale=(0.0 if least >= 0 else -math.inf, math.inf))
        notes.append(
            f"The values are taken to have {'no upper limit' if least >= 0 else 'no limits'}, and "
            f"{better} to be better. If they have a scale, state it, as in "
            f"{option('scale', '1:5')}: the interval then allows for rare values at its ends."
        )
    elif any(((values > 0) & (values < 1)).any() for values in numbers):
        notes.append(
            f"The values are taken to lie from 0 to 1, and {better} to be better; "
            f"{option('scale')} and {option('lower_is_better', True)} overrule that."
        )
    if asked.threshold is None:
        return task, numbers, notes
    try:
        cut = float(asked.threshold)
    except ValueError:
        cut = math.nan
    if not math.isfinite(cut):
        raise InputError(f"For per-item scores, {option('threshold')} is the pass mark: a number.")
    passes, side = (np.less_equal, "less") if asked.lower_is_better else (np.greater_equal, "more")
    passed = [np.where(np.isnan(values), np.nan, passes(values, cut)) for values in numbers]
    note = f"Values of {cut:g} or {side} pass, and the mean is the share that do."
    return PerItem(judged=task.judged), passed, [note]


def _parse_scale(given: str | Sequence[float]) -> Scale:
    try:
        least, most = map(float, given.split(":") if isinstance(given, str) else given)
    except TypeError, ValueError:
        least = most = math.nan
    if not least < most or any(MAX_TARGET_SIZE < abs(end) < math.inf for end in (least, most)):
        raise InputError(
            f"{option('scale', given)} is not a scale. Give the lowest and the highest possible "
            "value, such as 1:5 or 0:inf."
        )
    return least, most


def _numbers(column: pl.Series) -> Floats:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        read = column.cast(pl.Float64)
    else:
        text = column.cast(pl.String).str.strip_chars().str.to_lowercase()
        words = _WORDS | (_GRADES if text.is_in(["c", "i"]).any() else {})
        known = text.replace_strict(words, default=None, return_dtype=pl.Float64)
        read = known.fill_null(text.cast(pl.Float64, strict=False))
        if (is_odd := read.is_null() & text.is_not_null()).any():
            odd = str(column.filter(is_odd)[0])
            fix = f" If that marks a failed item, give {read_option('missing', odd)}."
            raise InputError(
                f"{quoted(column.name)} must hold one number a row, or words such as pass and "
                f"fail, but it holds {quoted(odd)}.{fix * (len(odd) < 30 and odd[:1] != '[')}"
            )
    values: Floats = read.to_numpy()
    _refuse(column, np.abs(values) > MAX_TARGET_SIZE, f"beyond {MAX_TARGET_SIZE:g}")
    return values


def _refuse(column: pl.Series, bad: Mask, fault: str) -> None:
    if bad.any():
        first = int(bad.argmax())
        raise InputError(
            f"{quoted(column.name)} is {fault} in {count(int(bad.sum()), 'row')}, first "
            f"{quoted(column[first])} in row {first + 1:,}. Mend them, or if that marks a failed "
            f"item, give {read_option('missing', str(column[first]))}."
        )


def _lacks(items: Items, runs: Sequence[Run], numbers: Mapping[int, Floats]) -> dict[Lack, Mask]:
    """An item that any run lacks is lacking for the model."""
    absent, failed, partial = np.zeros((3, len(items)), bool)
    for rows, output in runs:
        is_blank = np.isnan(numbers[id(output)][rows])
        scored, blank = items.among(rows[~is_blank]), items.among(rows[is_blank])
        absent |= ~scored & ~blank
        failed |= blank & ~scored
        partial |= blank & scored
    return {"absent": absent, "failed": failed & ~absent, "partial": partial & ~failed & ~absent}


class _Averaged(NamedTuple):
    """Each item's mean and its number of repeats, and the variance between an item's repeats."""

    means: Floats
    counts: Array
    within: float


def _averaged(items: Items, rows: Array, numbers: Floats, fill: float = math.nan) -> _Averaged:
    values = np.where(np.isnan(numbers[rows]), fill, numbers[rows])
    is_scored = ~np.isnan(values)
    codes, values = items.codes[rows[is_scored]], values[is_scored]
    counts = np.bincount(codes, minlength=len(items))
    means = np.where(counts > 0, np.bincount(codes, values, len(items)) / counts.clip(1), fill)
    freedom = len(values) - np.count_nonzero(counts)
    within = float(np.square(values - means[codes]).sum()) / freedom if freedom else math.nan
    return _Averaged(means, counts.clip(1), within)


def _trust_note(truth: pl.Series | None, grades: Floats, model: str | None) -> list[str]:
    if truth is None:
        return []
    whose, graded = f" of {quoted(model)}" * (model is not None), int(np.isfinite(grades).sum())
    has = f"{quoted(truth.name)} has trusted grades for {count(graded, 'item')}{whose}"
    if graded < FEWEST_TRUSTED:
        raise InputError(
            f"{has}, and correcting a judge takes at least {FEWEST_TRUSTED}. Grade more items, "
            f"picked at random, or leave out {option('truth')}."
        )
    return [f"{has}. The correction holds only if they were picked at random."]
