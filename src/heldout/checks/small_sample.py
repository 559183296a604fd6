"""Too few held-out rows, or groups, for a score to mean much."""

from collections.abc import Iterator

import numpy as np

from heldout.checks.case import Case
from heldout.core.finding import Finding
from heldout.core.wording import count, quoted
from heldout.splits.parts import PART_NAMES

CODE = "small_sample"
FEWEST_ROWS, FEWEST_GROUPS = 30, 10
_USUAL_SHARE = 0.15


def check(case: Case) -> Iterator[Finding]:
    share = judging_share(case)
    rows = round(share * case.frame.height)
    holds = "A usual test part would hold"
    if case.parts is not None:
        holds = f"The {PART_NAMES[case.last_part]} part holds"
    size, message = rows, f"{holds} {count(rows, 'row')}"
    enough = rows >= FEWEST_ROWS
    if case.group is not None:
        groups = case.frame[case.group]
        if case.parts is None:
            size = round(share * groups.n_unique())
        else:
            size = groups.filter(case.parts == case.last_part).n_unique()
        message += f" but only {count(size, 'value')} of {quoted(case.group)}" * (
            size < FEWEST_GROUPS
        )
        enough = enough and size >= FEWEST_GROUPS
    if enough:
        yield Finding(CODE, "passed", f"{message}.")
        return
    margin = min(1, 1.96 * np.sqrt(0.25 / max(1, size)))
    told = f"A rate on so few can be {margin * 100:.0f} points off."
    if not (case.target and case.target.classes):
        told = "A score on so few is rough."
    yield Finding(
        CODE, "warning", f"{message}.", (), told, "Go by the interval, or collect more data."
    )


def judging_share(case: Case) -> float:
    """The share of the rows that will give the final score."""
    return _USUAL_SHARE if case.parts is None else float(np.mean(case.parts == case.last_part))
