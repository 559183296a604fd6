"""Columns that only name rows, and whether they track the target."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from heldout.checks.quick_model import fit, gain, price
from heldout.checks.subsample import subsample
from heldout.checks.table import AuditedTable
from heldout.core.finding import Finding, Status
from heldout.core.wording import listed, option, quoted
from heldout.stats.means import mean_error

CODE = "id_column"


def check(table: AuditedTable) -> Iterator[Finding]:
    if not table.ids:
        yield Finding(CODE, "passed", "No column merely names the rows.")
        return
    tracking, told = _tracking(table)
    one = len(table.ids) == 1
    message = f"{listed(table.ids, most=4)} only name{'s' * one} the {table.frame.height:,} rows"
    if tracking:
        message += f", yet {'' if one else listed(tracking) + ' '}"
        message += f"track{'s' * (len(tracking) == 1)} {quoted(table.target.name)}"
    status: Status = "warning" if tracking else "passed"
    fix = f"Keep it from models: {option('drop', *tracking)}." if tracking else None
    if table.acts:
        status, message = "fixed", f"{message}; models will not see {'it' if one else 'them'}"
        fix = f"Overrule with {option('accept', *table.ids[:3])}."
    yield Finding(CODE, status, f"{message}.", table.ids, told, fix)


def _tracking(table: AuditedTable) -> tuple[list[str], str | None]:
    """The ids whose order predicts the target, and the score with and without them."""
    # A text id has an order too: that of its prefix, then of its number.
    ordered = [_in_order(table.frame[name]) for name in table.ids]
    table = replace(table, frame=table.frame.with_columns(ordered))
    alone = subsample(table, table.ids, table.near_copies)
    if alone is None:
        return [], None
    tracking = []
    for name in table.ids:
        mean, error, _ = mean_error(alone.spread - alone.alone[name], alone.units)
        if mean > max(2 * error, 0.02 * alone.spread.mean()):
            tracking.append(name)
    sample = subsample(table, [*table.features, *tracking], table.near_copies) if tracking else None
    if sample is None:
        return [], None
    others = list(table.features)
    using, without = (fit(sample, names, sample.folds) for names in (others + tracking, others))
    flattery, error = gain(using, without)
    if flattery <= error:
        best = max(alone.skill(alone.alone[name]) for name in tracking)
        return tracking, f"Alone it explains {best:.0%} of the target."
    return tracking, price(using, "with it", without, "without")


def _in_order(series: pl.Series) -> pl.Series:
    if series.dtype != pl.String:
        return series
    keys = pl.DataFrame({"stem": series.str.replace(r"\d+$", ""), "size": series.str.len_bytes()})
    return keys.select(pl.struct(pl.all(), whole=series).rank("min").alias(series.name)).to_series()
