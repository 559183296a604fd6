"""The checks that run under a split, without the test rows' targets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from heldout.checks.registry import run_checks
from heldout.checks.table import AuditedTable
from heldout.core.arrays import Integers
from heldout.core.finding import Finding
from heldout.data.parts import TEST
from heldout.data.target import Target


def inspect(
    frame: pl.DataFrame,
    target: Target,
    *,
    features: Sequence[str],
    parts: Integers,
    group: str | None = None,
    time: str | None = None,
    copies: Integers | None = None,
    accept: Sequence[str] = (),
    sealed: pl.DataFrame | None = None,
    seed: int = 0,
) -> tuple[Finding, ...]:
    """Look for target leaks, shift, rare classes and a small sample.

    Parameters
    ----------
    frame, target, parts, copies
        The train and validation rows.
    features
        The columns that models will use.
    group, time
        The columns that the split respects.
    accept
        Columns that the user has said are known in time.
    sealed
        The test rows, without their target.
    """
    if sealed is not None and sealed.height:
        frame = pl.concat([frame[sealed.columns], sealed])
        unknown = np.full(sealed.height, -1 if target.classes else np.nan)
        target = replace(target, values=np.append(target.values, unknown))
        parts = np.append(parts, np.full(sealed.height, TEST))
        if copies is not None:
            copies = np.append(copies, copies.max() + 1 + np.arange(sealed.height))
    table = AuditedTable(
        frame,
        target,
        tuple(features),
        parts,
        acts=True,
        group=group,
        time=time,
        near_copies=copies,
        accept=tuple(accept),
        seed=seed,
    )
    return run_checks(table, "inspect")
