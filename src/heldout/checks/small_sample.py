"""Too few held-out rows, or groups, for a score to mean much."""

from collections.abc import Iterator

import numpy as np

from heldout.checks.table import AuditedTable
from heldout.core.finding import Finding
from heldout.core.wording import count, quoted
from heldout.data.parts import PART_NAMES
from heldout.stats.sizes import rate_margin

CODE = "small_sample"
_FEWEST_ROWS, _FEWEST_GROUPS = 30, 10
_USUAL_SHARE = 0.15


def check(table: AuditedTable) -> Iterator[Finding]:
    share = judging_share(table)
    rows = round(share * table.frame.height)
    holds = "A usual test part would hold"
    if table.parts is not None:
        holds = f"The {PART_NAMES[table.last_part]} part holds"
    size, message = rows, f"{holds} {count(rows, 'row')}"
    enough = rows >= _FEWEST_ROWS
    if table.group is not None:
        groups = table.frame[table.group]
        if table.parts is None:
            size = round(share * groups.n_unique())
        else:
            size = groups.filter(table.parts == table.last_part).n_unique()
        message += f" but only {count(size, 'value')} of {quoted(table.group)}" * (
            size < _FEWEST_GROUPS
        )
        enough = enough and size >= _FEWEST_GROUPS
    if enough:
        yield Finding(CODE, "passed", f"{message}.")
        return
    margin = min(1, rate_margin(0.5, max(1, size), 0.95))
    told = f"A rate on so few can be {margin * 100:.0f} points off."
    if not table.target.classes:
        told = "A score on so few is rough."
    yield Finding(
        CODE, "warning", f"{message}.", (), told, "Go by the interval, or collect more data."
    )


def judging_share(table: AuditedTable) -> float:
    """The share of the rows that will give the final score."""
    return _USUAL_SHARE if table.parts is None else float(np.mean(table.parts == table.last_part))
