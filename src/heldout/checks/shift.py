"""Held-out rows that come from another population than the training rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.special import chdtrc, kolmogorov

from heldout.checks.case import Case, coded, codes
from heldout.checks.draw import draw
from heldout.checks.entities import entity_labels
from heldout.checks.quick import fit, score
from heldout.core.arrays import Integers, Mask
from heldout.core.finding import Finding
from heldout.core.wording import listed, number, quoted
from heldout.splits.parts import PART_NAMES, TEST, TRAIN, VALIDATION
from heldout.tables.target import Target

CODE = "shift"
_ROWS_A_PART = 5_000
_FEWEST_ROWS = 20
_SMALLEST = 0.15  # the share of rows that would have to change
_FALSE_ALARMS = 0.005
_LEVELS = 20


def check(case: Case) -> Iterator[Finding]:
    if case.parts is None:
        yield Finding(CODE, "skipped", "Shift is measured between parts, and there are none yet.")
        return
    if not case.features:
        yield Finding(CODE, "skipped", "There is no column to compare the parts by.")
        return
    random = np.random.default_rng(case.seed)
    train, *held = (
        random.permutation(np.flatnonzero(case.parts == part))[:_ROWS_A_PART]
        for part in (TRAIN, VALIDATION, TEST)
    )
    compared = {
        PART_NAMES[part]: _shifted(case, train, rows)
        for part, rows in zip((VALIDATION, TEST), held, strict=True)
        if min(len(train), len(rows)) >= _FEWEST_ROWS
    }
    if not compared:
        yield Finding(CODE, "skipped", f"Measuring shift needs {_FEWEST_ROWS} rows a part.")
        return
    part = max(compared, key=lambda name: max(compared[name].values(), default=0))
    sizes = compared[part]
    if not sizes:
        yield Finding(CODE, "passed", "The held-out rows resemble the training rows.")
        return
    names = sorted(sizes, key=lambda name: -sizes[name])
    rows = held[part == PART_NAMES[TEST]]
    message = f"The {part} rows differ from training in {quoted(names[0])}"
    message += f" ({_contrast(_column(case, names[0]), train, rows)})"
    message += f", and in {listed(names[1:], most=2)}" * (len(names) > 1)
    if case.acts and case.time is not None:
        yield Finding(CODE, "passed", f"{message}, as later rows will.", tuple(names))
        return
    fix = "Unless new rows will differ so, split again."
    yield Finding(
        CODE, "warning", f"{message}.", tuple(names), _price(case, names, train, rows), fix
    )


def _price(case: Case, names: list[str], train: Integers, held: Integers) -> str | None:
    rows = np.concatenate([train, held])
    later = (np.arange(len(rows)) >= len(train)).astype(np.intp)
    frame = pl.DataFrame([_column(case, name) for name in names])[rows]
    parts = Target("part", "binary", ("train", "held out"), later, "")
    drawn = draw(Case(frame, parts, seed=case.seed), names)
    title, value = score(fit(drawn, names, drawn.folds)) if drawn else ("", None)
    return None if value is None else f"A model tells them apart with {title} {number(value)}."


def _column(case: Case, name: str) -> pl.Series:
    if name != case.target.name:
        return case.frame[name]
    values = pl.Series(name, case.target.values)
    if case.target.classes:
        return values.replace_strict(dict(enumerate(case.target.classes)), default=None)
    return values.fill_nan(None)


def _shifted(case: Case, train: Integers, held: Integers) -> dict[str, float]:
    """The columns that differ by more than chance and by enough to matter, with how much."""
    rows = np.concatenate([train, held])
    later = np.arange(len(rows)) >= len(train)
    names = [*case.features, *[case.target.name] * bool(case.labelled[rows].all())]
    # Rows of one group or one set of copies are not separate evidence.
    units = entity_labels(case.frame[case.group]) if case.group else case.near_copies
    sizes = [len(p) if units is None else len(np.unique(units[p])) for p in (train, held)]
    effective = sizes[0] * sizes[1] / sum(sizes)
    found = {}
    frame = pl.DataFrame([_column(case, name) for name in names])[rows]
    for name, column in coded(frame).items():
        size, p_value = _distance(column, later, frame[name].dtype == pl.String, effective)
        if size >= _SMALLEST and p_value < _FALSE_ALARMS / len(names):
            found[name] = size
    return found


def _distance(column: Integers, later: Mask, text: bool, effective: float) -> tuple[float, float]:
    """Kolmogorov's distance for numbers or total variation for text, and its p-value."""
    if text:
        places = np.argsort(-np.bincount(column), kind="stable").argsort()
        column = np.minimum(places[column], _LEVELS)
    one, other = (
        np.bincount(column[side], minlength=column.max() + 1) / side.sum()
        for side in (~later, later)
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
