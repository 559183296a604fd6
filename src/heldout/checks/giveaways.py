"""The ways in which one column can hand over the target."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from heldout.checks.case import Case
from heldout.checks.draw import Draw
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


def giveaway(case: Case, drawn: Draw, name: str) -> Giveaway | None:
    """The plainest way in which a column gives the target away, if it does."""
    rules = (_equal, _filled, _recoded, _bands, _by_values, _pure_values)
    return next((found for rule in rules for found in rule(case, drawn, name)), None)


def plain_copy(case: Case, drawn: Draw, name: str) -> Giveaway | None:
    """As `giveaway`, but only on evidence that needs no other columns to compare with."""
    every = (found for rule in (_equal, _filled, _recoded) for found in rule(case, drawn, name))
    return next((found for found in every if found.rows is None), None)


def _equal(case: Case, drawn: Draw, name: str) -> Iterator[Giveaway]:
    if drawn.classes or not drawn.frame[name].dtype.is_numeric():
        return
    values, truth = drawn.frame[name].to_numpy(), case.target.values[drawn.rows]
    # Two columns that are often both zero, or both at their cap, are not copies.
    levels, places, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    telling = sizes[places] <= 0.1 * len(truth)
    equal = np.count_nonzero(telling & (values == truth))
    near = sum(
        np.count_nonzero(telling & (values == levels[(places + step) % len(levels)]))
        for step in (-1, 1)
    )
    if equal >= max(_FEWEST_ROWS, 0.05 * len(truth), 5 * near):
        rows = case.open_rows
        same = np.count_nonzero(case.frame[name].to_numpy()[rows] == case.target.values[rows])
        target = quoted(case.target.name)
        yield Giveaway((name,), f"{quoted(name)} equals {target} in {same:,} of {len(rows):,} rows")


def _filled(case: Case, drawn: Draw, name: str) -> Iterator[Giveaway]:
    filled = drawn.codes[name] > 0
    if min(filled.sum(), (~filled).sum()) < _FEWEST_ROWS // 2:
        return
    y = drawn.y if drawn.classes else drawn.y.argsort(axis=0, kind="stable").argsort(axis=0)
    left = sum(side.sum() * y[side].var(axis=0).sum() for side in (filled, ~filled))
    left /= len(y) * y.var(axis=0).sum()
    explains = left <= (0.3 if drawn.classes else 0.5)
    for side, state in ((filled, "filled in"), (~filled, "empty")):
        if explains or _is_pure(drawn, side, 0.05):
            whole = case.frame[name].is_null().to_numpy() == (state == "empty")
            evidence = f"{quoted(name)} is {state} for {_outcomes(case, whole)}"
            if not explains:
                yield Giveaway((name,), evidence, side)
            elif drawn.classes and left > 0.05:
                yield Giveaway((name,), evidence, np.ones(len(y), bool), match=0, times=2)
            else:
                yield Giveaway((name,), evidence)


def _recoded(case: Case, drawn: Draw, name: str) -> Iterator[Giveaway]:
    """The classes under other names."""
    column = drawn.codes[name]
    unusual = len(column) - np.bincount(column).max()
    if drawn.classes and column.max() <= len(drawn.classes) and unusual >= 5:
        pairs = np.unique(column * len(drawn.classes) + drawn.truth)
        if len(pairs) == len(np.unique(column)) == len(np.unique(drawn.truth)):
            target, rows = quoted(case.target.name), count(len(column), "row")
            yield Giveaway((name,), f"{quoted(name)} matches {target} in all {rows} checked")


def _bands(case: Case, drawn: Draw, name: str) -> Iterator[Giveaway]:
    """A quantity cut into ranges, such as `low` and `high`."""
    column = drawn.codes[name]
    sizes = np.bincount(column)
    bands = np.count_nonzero(sizes)
    if drawn.classes or bands > len(column) / 10 or len(column) - sizes.max() < _FEWEST_ROWS:
        return
    order = np.argsort(case.target.values[drawn.rows], kind="stable")
    # A few rows may be on the wrong side of a boundary.
    if np.count_nonzero(np.diff(column[order])) < bands + 0.02 * (len(column) - sizes.max()):
        evidence = f"{quoted(name)} cuts {quoted(case.target.name)} into {bands:,} ranges"
        yield Giveaway((name,), evidence, np.ones(len(column), bool), match=0, times=0)


def _by_values(case: Case, drawn: Draw, name: str) -> Iterator[Giveaway]:
    filled = drawn.codes[name] > 0
    if filled.sum() < max(_FEWEST_ROWS, 0.05 * len(filled)):
        return
    spread = drawn.y[filled].var(axis=0).sum()
    left = drawn.alone[name][filled].mean() / spread if spread > 0 else 1
    close = left <= (0.15 if drawn.classes else 0.05) and filled.sum() >= 50
    if left <= 0.02 or (close and _is_peerless(drawn, name)):
        rows = case.frame[name].gather(case.open_rows).count()
        evidence = f"{quoted(name)} alone explains {1 - left:.1%} of {quoted(case.target.name)}"
        where = "in" if filled.all() else "where it is filled in,"
        yield Giveaway((name,), f"{evidence} {where} {count(rows, 'row')}", filled, match=0.02)


def _is_peerless(drawn: Draw, name: str) -> bool:
    """Honest measurements that are this strong seldom come alone."""
    own = drawn.alone[name].sum()
    peers = sum(bool(own / 2.5 < losses.sum() < 2.5 * own) for losses in drawn.alone.values())
    return peers == 1 or bool((drawn.codes[name] == 0).mean() > 0.2)


def _pure_values(case: Case, drawn: Draw, name: str) -> Iterator[Giveaway]:
    """Some values settle the class, as `refunded` does among statuses that are mostly `open`."""
    if not drawn.classes:
        return
    column, series = drawn.codes[name], case.frame[name]
    sizes = np.bincount(column)
    common = np.flatnonzero(sizes >= _FEWEST_ROWS)
    pure = [code for code in common if _is_pure(drawn, column == code, 0.02, np.log(1e-4))]
    rows = np.isin(column, pure)
    if pure and rows.mean() >= 0.1 and np.ptp(drawn.y[rows].round(), axis=0).any():
        classes = {np.median(drawn.truth[column == code]) for code in pure}
        if len(classes) > 1:
            values = drawn.frame[name].filter(rows).unique().implode()
            settled = series.gather(case.open_rows).is_in(values, nulls_equal=True).sum()
            evidence = f"{count(len(pure), 'value')} of {quoted(name)} settle the class"
            yield Giveaway((name,), f"{evidence} in {count(int(settled), 'row')}", rows)
    sides = [(column != sizes.argmax(), sizes.argmax(), "is not")]
    for side, code, verb in sides + [(column == code, code, "is") for code in pure]:
        if _is_pure(drawn, side, 0.02):
            share = side.sum() / np.count_nonzero(drawn.truth == np.median(drawn.truth[side]))
            value = drawn.frame[name][int(np.argmax(column == code))]
            if share >= 0.15 and value is not None:
                whole = series.eq_missing(value).to_numpy() == (verb == "is")
                evidence = f"{quoted(name)} {verb} {quoted(value, 20)} for {_outcomes(case, whole)}"
                yield Giveaway((name,), evidence, side, blatant=share >= 0.9)


def _is_pure(drawn: Draw, rows: Mask, impurity: float, surprise: float = _SURPRISE) -> bool:
    """Whether these rows nearly all have one target, and far more often than luck allows."""
    size = np.count_nonzero(rows)
    if size < _FEWEST_ROWS:
        return False
    own = drawn.truth[rows]
    usual = np.partition(own, size // 2)[size // 2]
    share = np.count_nonzero(own == usual) / size
    chance = np.count_nonzero(drawn.truth == usual) / len(rows)
    if 1 - share > impurity * (1 - chance):
        return False
    return bool(len(np.unique(drawn.units[rows])) * share * np.log(chance) < surprise)


def _outcomes(case: Case, where: Mask) -> str:
    rows = case.open_rows
    values = case.target.values[rows[where[rows]]]
    if not case.target.classes:
        rest = case.target.values[rows[~where[rows]]]
        return (
            f"{count(len(values), 'row')}, whose median {quoted(case.target.name)} is "
            f"{np.median(values):g} against {np.median(rest):g}"
        )
    sizes = np.bincount(values)
    most = "all" if sizes.max() == len(values) else f"{sizes.max():,}"
    usual = quoted(case.target.classes[sizes.argmax()], 20)
    return f"{count(len(values), 'row')}, {most} of class {usual}"
