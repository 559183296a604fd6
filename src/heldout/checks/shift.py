"""Held-out rows that come from another population than the training rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.special import chdtrc, kolmogorov

from heldout.checks.columns import codes, group_labels
from heldout.checks.quick_model import fit, score
from heldout.checks.subsample import subsample
from heldout.checks.table import AuditedTable
from heldout.core.arrays import Integers
from heldout.core.finding import Finding
from heldout.core.wording import listed, number, quoted
from heldout.data.parts import PART_NAMES, TEST, TRAIN, VALIDATION
from heldout.data.target import Target

CODE = "shift"
_ROWS_A_PART = 2_000  # enough that chance alone stays well under the smallest shift
_FEWEST_ROWS = 20
_SMALLEST = 0.15  # the share of rows that would have to change
_FALSE_ALARMS = 0.005
_LEVELS = 20


def check(table: AuditedTable) -> Iterator[Finding]:
    if table.parts is None:
        yield Finding(CODE, "skipped", "Shift is measured between parts, and there are none yet.")
        return
    if not table.features:
        yield Finding(CODE, "skipped", "There is no column to compare the parts by.")
        return
    random = np.random.default_rng(table.seed)
    members = [np.flatnonzero(table.parts == part) for part in (TRAIN, VALIDATION, TEST)]
    sampled = [random.choice(it, min(len(it), _ROWS_A_PART), replace=False) for it in members]
    rows = np.concatenate(sampled)
    frame, parts = _with_target(table, rows), table.parts[rows]
    columns = {series.name: codes(series) for series in frame}
    # Rows of one group or one set of copies are not separate evidence.
    units = rows if table.near_copies is None else table.near_copies[rows]
    units = group_labels(table.frame[table.group].gather(rows)) if table.group else units
    train = np.flatnonzero(parts == TRAIN)
    compared = {}
    for part in (VALIDATION, TEST):
        held = np.flatnonzero(parts == part)
        if min(len(train), len(held)) >= _FEWEST_ROWS:
            names = frame.columns if table.labelled[rows[held]].all() else list(table.features)
            compared[part] = _shifted(frame[names], columns, units, train, held)
    if not compared:
        yield Finding(CODE, "skipped", f"Measuring shift needs {_FEWEST_ROWS} rows a part.")
        return
    part = max(compared, key=lambda part: max(compared[part].values(), default=0))
    sizes = compared[part]
    if not sizes:
        yield Finding(CODE, "passed", "The held-out rows resemble the training rows.")
        return
    names = sorted(sizes, key=lambda name: -sizes[name])
    held = np.flatnonzero(parts == part)
    message = f"The {PART_NAMES[part]} rows differ from training in {quoted(names[0])}"
    message += f" ({_contrast(frame[names[0]], train, held)})"
    message += f", and in {listed(names[1:], most=2)}" * (len(names) > 1)
    if table.acts and table.time is not None:
        yield Finding(CODE, "passed", f"{message}, as later rows will.", tuple(names))
        return
    told = _price(frame[names], train, held, table.seed)
    fix = "Unless new rows will differ so, split again."
    yield Finding(CODE, "warning", f"{message}.", tuple(names), told, fix)


def _with_target(table: AuditedTable, rows: Integers) -> pl.DataFrame:
    values = table.target.values[rows]
    target = pl.Series(table.target.name, values, nan_to_null=True)
    if table.target.classes:
        target = pl.Series(target.name, [*table.target.classes, None]).gather(values)
    return pl.DataFrame([*table.frame[list(table.features)][rows], target])


def _price(frame: pl.DataFrame, train: Integers, held: Integers, seed: int) -> str | None:
    is_held = np.repeat([0, 1], [len(train), len(held)])
    parts = Target("part", "binary", ("train", "held out"), is_held, "")
    sample = subsample(AuditedTable(frame[np.append(train, held)], parts, seed=seed), frame.columns)
    title, value = score(fit(sample, frame.columns, sample.folds)) if sample else ("", None)
    return None if value is None else f"A model tells them apart with {title} {number(value)}."


def _shifted(
    frame: pl.DataFrame,
    columns: dict[str, Integers],
    units: Integers,
    train: Integers,
    held: Integers,
) -> dict[str, float]:
    """The columns that differ by more than chance and by enough to matter, with how much."""
    sizes = [pl.Series(units[rows]).n_unique() for rows in (train, held)]
    effective = sizes[0] * sizes[1] / sum(sizes)
    found = {}
    for name, dtype in frame.schema.items():
        column = columns[name]
        size, p_value = _distance(column[train], column[held], dtype == pl.String, effective)
        if size >= _SMALLEST and p_value < _FALSE_ALARMS / frame.width:
            found[name] = size
    return found


def _distance(train: Integers, held: Integers, text: bool, effective: float) -> tuple[float, float]:
    """Kolmogorov's distance for numbers or total variation for text, and its p-value."""
    column = np.append(train, held)
    if text:
        places = np.argsort(-np.bincount(column), kind="stable").argsort()
        column = np.minimum(places[column], _LEVELS)
    one, other = (
        np.bincount(side, minlength=column.max() + 1) / len(side)
        for side in np.split(column, [len(train)])
    )
    if not text:
        size = float(np.abs(np.cumsum(one - other)).max())
        return size, float(kolmogorov(size * np.sqrt(effective)))
    pooled = np.bincount(column) / len(column)
    statistic = effective * ((one - other) ** 2 / pooled).sum()
    return float(np.abs(one - other).sum() / 2), float(chdtrc(max(1, len(pooled) - 1), statistic))


def _contrast(series: pl.Series, train: Integers, held: Integers) -> str:
    before, after = series.gather(train), series.gather(held)
    empty = [side.null_count() / len(side) for side in (after, before)]
    if abs(empty[0] - empty[1]) >= _SMALLEST or max(empty) == 1:
        return f"empty in {empty[0]:.0%} against {empty[1]:.0%}"
    if series.dtype.is_temporal():
        return f"from {after.min()!s} against {before.min()!s}"
    if series.dtype.is_numeric():
        now, then = (_usual_range(side) for side in (after, before))
        return f"mostly {now} against {then}"
    both = pl.concat([after, before])
    weights = np.repeat([1 / len(after), -1 / len(before)], [len(after), len(before)])
    column = codes(both)
    value = both[int(np.argmax(column == np.abs(np.bincount(column, weights)).argmax()))]
    shares = [side.eq_missing(value).sum() / len(side) for side in (after, before)]
    return f"{quoted(value, 20)} in {shares[0]:.0%} against {shares[1]:.0%}"


def _usual_range(series: pl.Series) -> str:
    ends = np.unique(np.quantile(series.drop_nulls(), [0.1, 0.9], method="nearest"))
    return " to ".join(number(end) if series.dtype.is_float() else str(end) for end in ends)
