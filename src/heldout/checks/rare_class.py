"""Classes with too few rows to be learnt or scored."""

from collections.abc import Iterator

import numpy as np

from heldout.checks.small_sample import judging_share
from heldout.checks.table import AuditedTable
from heldout.core.finding import Finding
from heldout.core.wording import count, joined, quoted
from heldout.data.parts import TRAIN

CODE = "rare_class"
_FEWEST_ROWS = 5


def check(table: AuditedTable) -> Iterator[Finding]:
    classes, values = table.target.classes, table.target.values
    if not classes:
        yield Finding(CODE, "skipped", "The target is a quantity, so it has no classes.")
        return
    sizes = np.bincount(values[table.labelled], minlength=len(classes))
    judged = np.round(sizes * judging_share(table) * len(values) / sizes.sum())
    unseen = np.zeros(len(classes), bool)
    if table.parts is not None:
        learnt = values[table.labelled & (table.parts == TRAIN)]
        unseen = (np.bincount(learnt, minlength=len(classes)) == 0) & (sizes > 0)
        last = table.parts == table.last_part
        if table.labelled[last].all():
            judged = np.bincount(values[last], minlength=len(classes)).astype(np.float64)
    # Where every class is short of rows, the sample is small and no class is rare.
    rare = unseen | ((judged < _FEWEST_ROWS) & (judged < judged.mean() / 2))
    if not rare.any():
        yield Finding(CODE, "passed", "No class is much too rare to be scored.")
        return
    outside = "" if table.labelled.all() else " outside the test"
    named = joined(
        (
            f"{quoted(classes[at], 20)} ({count(int(sizes[at]), 'row')}"
            f"{outside}{', none in training' * bool(unseen[at])})"
            for at in sorted(np.flatnonzero(rare), key=lambda at: (not unseen[at], sizes[at]))
        ),
        most=3,
    )
    one = rare.sum() == 1
    message = f"Class{'' if one else 'es'} {named} of {quoted(table.target.name)} "
    message += f"{'is' if one else 'are'} too rare to score well."
    fewest = round(judged[rare].min())
    told = f"The test may hold {'only ' + count(fewest, 'such row') if fewest else 'none'}."
    fix = "Collect more" + (", or merge classes." if len(classes) > 2 else ".")
    yield Finding(
        CODE, "warning", message, (table.target.name,), None if unseen.any() else told, fix
    )
