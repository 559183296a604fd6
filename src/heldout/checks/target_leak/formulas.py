"""Columns from which the target can be worked out exactly, as a sum or a product."""

import numpy as np
import polars as pl

from heldout.checks.subsample import Subsample
from heldout.checks.table import AuditedTable
from heldout.checks.target_leak.one_column import Giveaway
from heldout.core.arrays import Floats, Mask
from heldout.core.wording import listed, quoted

_EXACT = 1e-4  # of the target's variance
_MOST_COLUMNS = 200
_MOST_TERMS = 30
_KEPT = 0.8  # a formula may be broken in some rows


def formula(table: AuditedTable, sample: Subsample, columns: list[str]) -> Giveaway | None:
    """The columns of an exact formula for the target, if there is one."""
    numeric = [name for name in sample.strongest(columns) if sample.frame[name].dtype.is_numeric()]
    names = numeric[: min(_MOST_COLUMNS, len(sample.rows) // 4)]
    if len(names) < 2:
        return None
    x = np.column_stack([sample.frame[name].to_numpy().astype(np.float64) for name in names])
    x = np.nan_to_num(x, posinf=0, neginf=0).clip(-1e100, 1e100)
    y = table.target.values[sample.rows].astype(np.float64)
    labels = pl.Series(sample.classes, dtype=pl.String).cast(pl.Float64, strict=False)
    if sample.classes and labels.is_finite().fill_null(False).all():
        y = labels.to_numpy()[y.astype(np.intp)]
    forms = [("sum", x, y)]
    if (positive := y > 0).mean() > _KEPT and not sample.classes:
        forms.append(("product", np.log(np.where(x > 0, x, 1))[positive], np.log(y[positive])))
    for kind, terms, total in forms:
        weights, exact = _exact_fit(terms, total)
        used = np.flatnonzero(weights)
        if len(used) >= 2:
            found = tuple(name for name in columns if name in {names[at] for at in used})
            plain = bool(np.allclose(np.abs(weights[used]), 1, atol=0.01))
            share = "all" if exact.all() else f"{exact.sum():,} of"
            evidence = (
                f"{quoted(table.target.name)} is an exact {'' if plain else 'weighted '}{kind} of "
                f"{listed(found, most=5)} in {share} {len(exact):,} rows checked"
            )
            return Giveaway(
                found, evidence, blatant=plain or len(found) <= min(3, len(columns) - 1)
            )
    return None


def _exact_fit(x: Floats, y: Floats) -> tuple[Floats, Mask]:
    """The weights of the fewest columns that give `y`, and the rows where they do; or zeros."""
    weights, rows = np.zeros(x.shape[1]), np.ones(len(y), bool)
    for _ in range(5):
        fitted, errors = _least_squares(x, y, rows)
        if errors[rows].mean() < _EXACT * y[rows].var():
            break
        rows = errors <= np.quantile(errors, _KEPT)
    else:
        return weights, rows
    unusual = y != np.median(y)
    if np.count_nonzero(rows & unusual) < unusual.sum() / 2:
        return weights, rows
    limit = _EXACT * y[rows].var()
    sizes = np.abs(fitted) * x[rows].std(axis=0)
    used = [at for at in np.argsort(sizes) if sizes[at] ** 2 > limit / 100]
    for at in list(used) if len(used) <= _MOST_TERMS else ():
        fewer = [other for other in used if other != at]
        if _least_squares(x[:, fewer], y, rows)[1][rows].mean() < limit:
            used = fewer
    weights[used], errors = _least_squares(x[:, used], y, rows)
    return weights, errors < 25 * limit


def _least_squares(x: Floats, y: Floats, rows: Mask) -> tuple[Floats, Floats]:
    """Weights fitted on some rows, and the squared error in every row."""
    scale = x[rows].std(axis=0)
    scale[scale == 0] = 1
    x, y = (x - x[rows].mean(axis=0)) / scale, y - y[rows].mean()
    known = x[rows]
    ridge = 1e-10 * len(known) * np.eye(x.shape[1])
    weights = np.linalg.solve(known.T @ known + ridge, known.T @ y[rows])
    return weights / scale, (y - x @ weights) ** 2
