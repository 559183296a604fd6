"""Columns that give the target away, or carry suspiciously much of the score."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from heldout.checks.columns import codes, group_labels
from heldout.checks.quick_model import Fit, fit, price
from heldout.checks.subsample import FEWEST_ROWS, FOLDS, Subsample, subsample
from heldout.checks.table import AuditedTable
from heldout.checks.target_leak.dominant_columns import dominant
from heldout.checks.target_leak.formulas import formula
from heldout.checks.target_leak.one_column import Giveaway, giveaway, plain_copy
from heldout.core.arrays import Integers
from heldout.core.finding import Finding, Status
from heldout.core.wording import option
from heldout.files.dates import as_times

CODE = "target_leak"
_TIME_BLOCKS = 12
_SCREENED, _CHARTED = 100, 12
_CLOCK_ROWS = 1_000


def check(table: AuditedTable) -> Iterator[Finding]:
    sample = _subsample(table)
    if sample is None:
        needs = f"a feature, and {FEWEST_ROWS} rows whose targets differ"
        yield Finding(CODE, "skipped", f"Looking for target leaks needs {needs}.")
        return
    found = _giveaways(table, sample)
    is_lone = len(table.features) == 1  # no other column to lean on, so only a giveaway can tell
    if (found or not is_lone) and (questions := list(_questions(table, sample, found))):
        yield from questions
    elif is_lone:
        yield Finding(CODE, "skipped", "With one feature, a leak looks the same as a good fit.")
    else:
        yield Finding(CODE, "passed", f"No column gives the target away{table.but_accepted}")


def strengths(table: AuditedTable) -> dict[str, float]:
    """The skill of the strongest columns, each alone."""
    sample = _subsample(table)
    if sample is None:
        return {}
    return {n: sample.skill(sample.alone[n]) for n in sample.strongest(table.features)[:_CHARTED]}


def _subsample(table: AuditedTable) -> Subsample | None:
    """Too few groups to fold by are no reason to let a plain leak through."""
    return subsample(table, table.features, _units(table)) or subsample(table, table.features)


def _units(table: AuditedTable) -> Integers | None:
    """What must stay in one fold: a split at random would hide some leaks and invent others."""
    if table.group is not None:
        return group_labels(table.frame[table.group])
    if table.time is not None and not table.frame[table.time].has_nulls():
        times = as_times(table.frame[table.time])
        cuts = np.quantile(times[table.open_rows], np.arange(1, _TIME_BLOCKS) / _TIME_BLOCKS)
        if len(np.unique(cuts)) > FOLDS:
            return np.searchsorted(cuts, times)
    return table.near_copies


def _is_clock(series: pl.Series) -> bool:
    """Whether a column runs through its values again and again down the file, as the hour does.

    The order of the rows sets such a column, so no outcome can.
    """
    series = series.head(_CLOCK_ROWS)
    if not series.dtype.is_numeric() or not 4 <= series.n_unique() <= len(series) / 8:
        return False
    return bool(np.mean(np.diff(codes(series)) == 1) >= 0.6)


def _giveaways(table: AuditedTable, sample: Subsample) -> list[Giveaway]:
    """The giveaways that the remaining columns cannot match."""
    columns = list(table.features)
    if len(columns) < 3:
        return [made for name in columns if (made := plain_copy(table, sample, name))]
    screened = set(sample.strongest(columns)[:_SCREENED])
    found = [made for n in columns if n in screened and (made := giveaway(table, sample, n))]
    if exact := formula(table, sample, columns):
        found = [exact, *(made for made in found if made.columns[0] not in exact.columns)]
    if len(found) > max(2, len(columns) / 2):
        # When most columns tell the answer, the problem is an easy one.
        found = [made for made in found if made.rows is None]
    if all(made.rows is None for made in found):
        return found
    suspects = {name for made in found for name in made.columns}
    rest = fit(sample, [name for name in columns if name not in suspects], sample.folds)
    return [made for made in found if made.rows is None or _unmatched(made, rest)]


def _unmatched(made: Giveaway, rest: Fit) -> bool:
    sample, rows = rest.sample, made.rows
    others, own = rest.losses[rows].mean(), sample.alone[made.columns[0]][rows].mean()
    return bool(others >= max(made.times * own, made.match * sample.spread[rows].mean()))


def _questions(table: AuditedTable, sample: Subsample, found: list[Giveaway]) -> Iterator[Finding]:
    """Fail the blatant columns, then warn of those that are suspect among the rest."""
    columns = list(table.features)
    whole = fit(sample, columns, sample.folds)
    suspects, evidence = _unanswered([made for made in found if made.blatant], table.accept)
    if suspects:
        columns = [name for name in columns if name not in suspects]
        rest = fit(sample, columns, sample.folds)
        yield _question("failed", suspects, evidence, whole, rest)
        whole = rest
    suspects, evidence = _unanswered([made for made in found if not made.blatant], table.accept)
    clocks = [name for name in columns if name == table.time or _is_clock(table.frame[name])]
    leaned_on = dominant(whole, columns, [*table.accept, *suspects, *clocks])
    if leaned_on and not suspects:
        yield _question("warning", leaned_on.columns, [leaned_on.evidence], whole, leaned_on.rest)
    elif suspects:
        if leaned_on:
            suspects += leaned_on.columns
            evidence.append(leaned_on.evidence)
        rest = fit(sample, [name for name in columns if name not in suspects], sample.folds)
        yield _question("warning", suspects, evidence, whole, rest)


def _unanswered(found: list[Giveaway], accepted: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns that the user has not accepted, and the evidence against them."""
    suspects = [name for made in found for name in made.columns if name not in accepted]
    return suspects, [made.evidence for made in found if set(made.columns) & set(suspects)]


def _question(
    status: Status, suspects: Sequence[str], evidence: list[str], using: Fit, without: Fit
) -> Finding:
    one = len(suspects) == 1
    shown = evidence[:2] + [f"likewise {len(evidence) - 2} more"] * (len(evidence) > 2)
    message = f"{'; '.join(shown)}. {'Is it' if one else 'Are they'} known when you predict?"
    told = price(using, f"with {'it' if one else 'them'}", without, "without")
    fix = f"If not, {option('drop', *suspects)}; if so, {option('accept', *suspects)}."
    return Finding(CODE, status, message, tuple(suspects), told, fix)
