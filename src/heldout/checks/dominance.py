"""Columns that carry so much of the score that they may be worth a question."""

from collections.abc import Iterator, Sequence

import numpy as np

from heldout.checks.evidence import Dominant
from heldout.checks.policy import STRONG
from heldout.checks.quick_model import QuickFit, fit, gain
from heldout.checks.subsample import Subsample
from heldout.core.arrays import Floats

_CANDIDATES, _RIVALS, _MOST_ECHOES = 6, 30, 2
_TELLING, _WORTH_CARRYING = 0.03, 0.15  # skills: of one column, and of all
_AHEAD = (1.25, 0.05)  # of the next column: so many times, or by so much
_BANDS, _ROWS_A_COLUMN = 20, 10
_CHANCE = 4  # standard errors


def leaned_on(
    whole: QuickFit, columns: Sequence[str], settled: Sequence[str]
) -> Iterator[tuple[Dominant, QuickFit]]:
    """Unsettled columns that the score may lean on, each with the fit that leaves it out."""
    sample = whole.sample
    asked = [name for name in sample.strongest(columns) if name not in settled]
    if not asked:
        return
    heaviest = max(asked, key=lambda name: whole.importance.get(name, 0))
    ties = _ties(sample, [*asked[:_CANDIDATES], heaviest, *sample.strongest(columns)[:_RIVALS]])
    telling = [name for name in asked[:_CANDIDATES] if sample.skill_alone(name) >= _TELLING]
    echoes = [name for name in telling if ties.get(name) == 0]
    # Where every telling column is untied, as in simulated data, that singles out none.
    echoes = echoes if len(echoes) <= _MOST_ECHOES else []

    def measured(*names: str) -> tuple[Dominant, QuickFit]:
        rest = fit(sample, [name for name in columns if name not in names], sample.folds)
        lead, alone, first = gain(whole, rest), max(0, *map(sample.skill_alone, names)), names[0]
        # On a noisy target the trees do worse than the mean, which is no merit of these columns.
        cost = min(lead.value, max(whole.skill, alone))
        traits = ties.get(first, 1.0), first in echoes, bool(sample.codes[first].max() <= 2)
        return Dominant(names, whole.skill, rest.skill, alone, cost, lead.error, *traits), rest

    for name in dict.fromkeys([*echoes[:1], heaviest]):
        others = [other for other in columns if other != name]
        if others and (name in echoes or _stands_out(whole, name, others)):
            yield measured(name)
    # Two strong columns can cover for each other.
    skills = [sample.skill_alone(name) for name in asked[:3]]
    if len(skills) == 3 and skills[1] >= max(STRONG, 2 * skills[2]):
        yield measured(*asked[:2])


def _stands_out(whole: QuickFit, name: str, others: Sequence[str]) -> bool:
    """False where there is little score to carry, or another column is about as strong."""
    own, rival = map(whole.sample.skill_alone, (name, whole.sample.strongest(others)[0]))
    return whole.skill >= _WORTH_CARRYING and own >= min(_AHEAD[0] * rival, rival + _AHEAD[1])


def _ties(sample: Subsample, columns: Sequence[str]) -> dict[str, float]:
    """Each column's R² on the others among rows with the same target; 0 if within chance.

    An honest feature stays tied to the others: it shares causes with them, or makes up for them.
    An echo of the outcome need not. Empty where there are too few rows to tell.
    """
    names = list(dict.fromkeys(columns))
    rows, others = len(sample.y), len(names) - 1
    if not others or rows < _ROWS_A_COLUMN * others:
        return {}
    x = _given_target(sample, np.column_stack([_as_number(sample, name) for name in names]))
    # The inverse correlations give every column's R² at once.
    precision = np.linalg.inv(x.T @ x / rows + 1e-6 * np.eye(len(names)))
    excess = 1 - 1 / np.diag(precision) - others / rows
    real = excess * rows >= _CHANCE * np.sqrt(2 * others)
    return dict(zip(names, np.where(real, excess, 0).tolist(), strict=True))


def _given_target(sample: Subsample, x: Floats) -> Floats:
    """What is left of each column once the target is allowed for, scaled to unit variance."""
    if sample.classes:
        known = sample.y
    else:
        cuts = np.unique(np.quantile(sample.line, np.arange(1, _BANDS) / _BANDS))
        bands = np.searchsorted(cuts, sample.line)[:, None] == np.arange(len(cuts) + 1)
        known = np.hstack([bands, bands * sample.y])
    known = np.column_stack([known, np.ones(len(x))])
    left = x - known @ (np.linalg.pinv(known.T @ known, hermitian=True) @ (known.T @ x))
    scaled: Floats = left / np.maximum(left.std(axis=0), 1e-3 * x.std(axis=0) + 1e-12)
    return scaled


def _as_number(sample: Subsample, name: str) -> Floats:
    column = sample.codes[name]
    if not sample.is_text(name) or column.max() > _RIVALS:
        return sample.ranks(name)
    return (np.bincount(column, sample.line) / np.maximum(1, np.bincount(column)))[column]
