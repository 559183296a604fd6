"""The few columns that a score rests on. No data can show that they are known in time."""

from heldout.checks.evidence import Reliance
from heldout.checks.quick_model import QuickFit, fit, score

_FEWEST, _MOST = 2, 5
_KEPT = 0.5  # of the skill


def measure(whole: QuickFit | None) -> Reliance:
    """Take away the column that the model leans on most, until half its skill is gone.

    Fitting anew each time brings out the columns that cover for those taken.
    """
    if whole is None:
        return Reliance()
    sample, columns = whole.sample, whole.sample.dataset.features
    names, rest = list[str](), whole
    while len(names) < min(_MOST, max(1, len(columns) - 1)):
        names.append(max(rest.importance, key=rest.importance.__getitem__))
        rest = fit(sample, [name for name in columns if name not in names], sample.folds)
        if rest.skill <= _KEPT * whole.skill and (len(names) >= _FEWEST or rest.skill <= 0):
            break
    return Reliance(tuple(names), *score(whole), score(rest)[1])
