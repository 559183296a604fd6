"""The ways in which one column can hand over the target."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from heldout.checks.subsample import Subsample
from heldout.checks.table import AuditedTable
from heldout.core.arrays import Mask
from heldout.core.wording import count, quoted

_FEWEST_ROWS = 20
_SURPRISE = np.log(1e-9)


@dataclass(frozen=True)
class Giveaway:
    """Suspect columns and the evidence against them.

    Attributes
    ----------
    rows, match, times
        If `rows` is set, the evidence counts only if the other columns leave more error in those
        rows than `match`, a share of the mean's error, and `times` this column's error.
    blatant
        False where an honest column could do the same.
    """

    columns: tuple[str, ...]
    evidence: str
    rows: Mask | None = None
    match: float = 0.25
    times: float = 4
    blatant: bool = True


def giveaway(table: AuditedTable, sample: Subsample, name: str) -> Giveaway | None:
    """The plainest way in which a column gives the target away, if it does."""
    rules = (_equal, _filled, _recoded, _bands, _by_values, _pure_values)
    return next((found for rule in rules for found in rule(table, sample, name)), None)


def plain_copy(table: AuditedTable, sample: Subsample, name: str) -> Giveaway | None:
    """As `giveaway`, but only on evidence that needs no other columns to compare with."""
    every = (found for rule in (_equal, _filled, _recoded) for found in rule(table, sample, name))
    return next((found for found in every if found.rows is None), None)


def _equal(table: AuditedTable, sample: Subsample, name: str) -> Iterator[Giveaway]:
    if sample.classes or not sample.frame[name].dtype.is_numeric():
        return
    values, truth = sample.frame[name].to_numpy(), table.target.values[sample.rows]
    # Two columns that are often both zero, or both at their cap, are not copies.
    levels, places, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    telling = sizes[places] <= 0.1 * len(truth)
    equal = np.count_nonzero(telling & (values == truth))
    near = sum(
        np.count_nonzero(telling & (values == levels[(places + step) % len(levels)]))
        for step in (-1, 1)
    )
    if equal >= max(_FEWEST_ROWS, 0.05 * len(truth), 5 * near):
        rows = table.open_rows
        same = np.count_nonzero(table.frame[name].to_numpy()[rows] == table.target.values[rows])
        target = quoted(table.target.name)
        yield Giveaway((name,), f"{quoted(name)} equals {target} in {same:,} of {len(rows):,} rows")


def _filled(table: AuditedTable, sample: Subsample, name: str) -> Iterator[Giveaway]:
    filled = sample.codes[name] > 0
    if min(filled.sum(), (~filled).sum()) < _FEWEST_ROWS // 2:
        return
    y = sample.y if sample.classes else sample.y.argsort(axis=0, kind="stable").argsort(axis=0)
    left = sum(side.sum() * y[side].var(axis=0).sum() for side in (filled, ~filled))
    left /= len(y) * y.var(axis=0).sum()
    explains = left <= (0.3 if sample.classes else 0.5)
    for side, state in ((filled, "filled in"), (~filled, "empty")):
        if explains or _is_pure(sample, side, 0.05):
            whole = table.frame[name].is_null().to_numpy() == (state == "empty")
            evidence = f"{quoted(name)} is {state} for {_outcomes(table, whole)}"
            if not explains:
                yield Giveaway((name,), evidence, side)
            elif sample.classes and left > 0.05:
                yield Giveaway((name,), evidence, np.ones(len(y), bool), match=0, times=2)
            else:
                yield Giveaway((name,), evidence)
    if not sample.classes and _is_one_sided(sample, filled):
        evidence = _outcomes(table, table.frame[name].is_not_null().to_numpy())
        yield Giveaway(
            (name,), f"{quoted(name)} is filled in for {evidence}", filled, times=1, blatant=False
        )


def _recoded(table: AuditedTable, sample: Subsample, name: str) -> Iterator[Giveaway]:
    """The classes under other names."""
    column = sample.codes[name]
    unusual = len(column) - np.bincount(column).max()
    if sample.classes and column.max() <= len(sample.classes) and unusual >= 5:
        pairs = np.unique(column * len(sample.classes) + sample.truth)
        if len(pairs) == len(np.unique(column)) == len(np.unique(sample.truth)):
            target, rows = quoted(table.target.name), count(len(column), "row")
            yield Giveaway((name,), f"{quoted(name)} matches {target} in all {rows} checked")


def _bands(table: AuditedTable, sample: Subsample, name: str) -> Iterator[Giveaway]:
    """A quantity cut into ranges, such as `low` and `high`."""
    column = sample.codes[name]
    sizes = np.bincount(column)
    bands = np.count_nonzero(sizes)
    if sample.classes or bands > len(column) / 10 or len(column) - sizes.max() < _FEWEST_ROWS:
        return
    order = np.argsort(table.target.values[sample.rows], kind="stable")
    # A few rows may be on the wrong side of a boundary.
    if np.count_nonzero(np.diff(column[order])) < bands + 0.02 * (len(column) - sizes.max()):
        evidence = f"{quoted(name)} cuts {quoted(table.target.name)} into {bands:,} ranges"
        yield Giveaway((name,), evidence, np.ones(len(column), bool), match=0, times=0)


def _by_values(table: AuditedTable, sample: Subsample, name: str) -> Iterator[Giveaway]:
    filled = sample.codes[name] > 0
    if filled.sum() < max(_FEWEST_ROWS, 0.05 * len(filled)):
        return
    spread = sample.y[filled].var(axis=0).sum()
    left = sample.alone[name][filled].mean() / spread if spread > 0 else 1
    close = left <= (0.15 if sample.classes else 0.05) and filled.sum() >= 50
    if left <= 0.02 or (close and _is_peerless(sample, name)):
        rows = table.frame[name].gather(table.open_rows).count()
        evidence = f"{quoted(name)} alone explains {1 - left:.1%} of {quoted(table.target.name)}"
        where = "in" if filled.all() else "where it is filled in,"
        yield Giveaway((name,), f"{evidence} {where} {count(rows, 'row')}", filled, match=0.02)


def _is_peerless(sample: Subsample, name: str) -> bool:
    """Honest measurements that are this strong seldom come alone."""
    own = sample.alone[name].sum()
    peers = sum(bool(own / 2.5 < losses.sum() < 2.5 * own) for losses in sample.alone.values())
    return peers == 1 or bool((sample.codes[name] == 0).mean() > 0.2)


def _pure_values(table: AuditedTable, sample: Subsample, name: str) -> Iterator[Giveaway]:
    """Some values settle the class, as `refunded` does among statuses that are mostly `open`."""
    if not sample.classes:
        return
    column, series = sample.codes[name], table.frame[name]
    sizes = np.bincount(column)
    common = np.flatnonzero(sizes >= _FEWEST_ROWS)
    pure = [code for code in common if _is_pure(sample, column == code, 0.02, np.log(1e-4))]
    rows = np.isin(column, pure)
    if pure and rows.mean() >= 0.05 and np.ptp(sample.y[rows].round(), axis=0).any():
        classes = {np.median(sample.truth[column == code]) for code in pure}
        if len(classes) > 1:
            values = sample.frame[name].filter(rows).unique().implode()
            settled = series.gather(table.open_rows).is_in(values, nulls_equal=True).sum()
            evidence = f"{count(len(pure), 'value')} of {quoted(name)} settle the class"
            evidence += f" in {count(int(settled), 'row')}"
            yield Giveaway((name,), evidence, rows, blatant=bool(rows.mean() >= 0.1))
    sides = [(column != sizes.argmax(), sizes.argmax(), "is not")]
    for side, code, verb in sides + [(column == code, code, "is") for code in pure]:
        if _is_pure(sample, side, 0.02):
            share = side.sum() / np.count_nonzero(sample.truth == np.median(sample.truth[side]))
            value = sample.frame[name][int(np.argmax(column == code))]
            if share >= 0.15 and value is not None:
                whole = series.eq_missing(value).to_numpy() == (verb == "is")
                evidence = (
                    f"{quoted(name)} {verb} {quoted(value, 20)} for {_outcomes(table, whole)}"
                )
                yield Giveaway((name,), evidence, side, blatant=share >= 0.9)


def _is_pure(sample: Subsample, rows: Mask, impurity: float, surprise: float = _SURPRISE) -> bool:
    """Whether these rows nearly all have one target, and far more often than luck allows."""
    size = np.count_nonzero(rows)
    if size < _FEWEST_ROWS:
        return False
    own = sample.truth[rows]
    usual = np.partition(own, size // 2)[size // 2]
    share = np.count_nonzero(own == usual) / size
    chance = np.count_nonzero(sample.truth == usual) / len(rows)
    if 1 - share > impurity * (1 - chance):
        return False
    return bool(len(np.unique(sample.units[rows])) * share * np.log(chance) < surprise)


def _is_one_sided(sample: Subsample, rows: Mask) -> bool:
    """Whether these rows' quantities all lie beyond a cut, as if only that brought them about."""
    own = sample.truth[rows]
    chance = min(np.mean(sample.truth >= own.min()), np.mean(sample.truth <= own.max()))
    return bool(chance <= 0.6 and len(np.unique(sample.units[rows])) * np.log(chance) < _SURPRISE)


def _outcomes(table: AuditedTable, where: Mask) -> str:
    rows = table.open_rows
    values = table.target.values[rows[where[rows]]]
    if not table.target.classes:
        rest = table.target.values[rows[~where[rows]]]
        return (
            f"{count(len(values), 'row')}, whose median {quoted(table.target.name)} is "
            f"{np.median(values):g} against {np.median(rest):g}"
        )
    sizes = np.bincount(values)
    most = "all" if sizes.max() == len(values) else f"{sizes.max():,}"
    usual = quoted(table.target.classes[sizes.argmax()], 20)
    return f"{count(len(values), 'row')}, {most} of class {usual}"
