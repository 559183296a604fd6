"""`heldout plan`."""

import heldout
from heldout.cli import flags
from heldout.cli.output import show


def plan(
    *,
    rows: int | None = None,
    ratios: flags.RatiosFlag = None,
    folds: flags.FoldsFlag = None,
    error: float = 0.5,
    margin: float | None = None,
    prevalence: float | None = None,
    recall: float = 0.5,
    difference: float | None = None,
    disagreement: float | None = None,
    level: flags.Level = 0.95,
    output: flags.OutputFlags | None = None,
) -> int:
    """Size a split, or find the rows that a goal takes.

    Parameters
    ----------
    rows
        The table's rows.
    error
        The error rate that you expect; 0.5 is the worst case.
    margin
        Find the rows that measure the error rate to within this, such as 0.02.
    prevalence
        The share of the rare class. Adds its count and the margin of its recall.
    recall
        The recall that you expect; 0.5 is the worst case.
    difference
        Find the rows that tell apart two models whose error rates differ by this.
    disagreement
        The share of rows that exactly one of those two models gets right.
    """
    result = heldout.plan(
        rows,
        ratios=ratios,
        folds=folds,
        error=error,
        margin=margin,
        prevalence=prevalence,
        recall=recall,
        difference=difference,
        disagreement=disagreement,
        level=level,
    )
    return show(result, output)
