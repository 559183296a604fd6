"""The few columns that a score rests on. No data can show that they are known in time."""

from heldout.checks.evidence import Reliance
from heldout.checks.quick_model import QuickFit, fit, score

_FEWEST, _MOST, _SHUFFLED = 2, 5, 10
_KEPT = 0.5


def measure(whole: QuickFit | None) -> Reliance:
    """Take away the column that the model leans on most, until half its lead is gone.

    Fitting anew each time brings out the columns that cover for those taken.
    """
    if whole is None:
        return Reliance()
    sample, columns = whole.sample, whole.sample.dataset.features
    names, rest = list[str](), whole
    while len(names) < min(_MOST, max(1, len(columns) - 1)):
        # Trees also split on what they only memorise, so held-out rows decide among those.
        used = sorted(rest.importance, key=rest.importance.__getitem__, reverse=True)
        names.append(max(used[:_SHUFFLED], key=rest.shuffled_loss))
        rest = fit(sample, [name for name in columns if name not in names], sample.folds)
        if _lead(rest) <= _KEPT * _lead(whole) and (len(names) >= _FEWEST or _lead(rest) <= 0):
            break
    return Reliance(tuple(names), *score(whole), score(rest)[1])


def _lead(fitted: QuickFit) -> float:
    """Over the baseline. A rare class leaves little skill to lose, even where it is ranked well."""
    metric, value = score(fitted)
    return value - 0.5 if metric == "roc_auc" and value is not None else fitted.skill
