"""A column that carries so much of the score that it is worth one question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from heldout.checks.quick_model import Fit, fit, gain
from heldout.checks.subsample import Subsample
from heldout.core.arrays import Floats
from heldout.core.wording import listed

_TWINS = 0.99
_STRONG = 0.6  # skill alone
_CANDIDATES, _RIVALS = 6, 30
_LOOSE = 0.04
_BANDS = 20
_CHANCE = 4  # standard errors


@dataclass(frozen=True)
class Dominant:
    """A column with any twins of it, and the fit without them."""

    columns: tuple[str, ...]
    evidence: str
    rest: Fit


def dominant(whole: Fit, columns: Sequence[str], settled: Sequence[str]) -> Dominant | None:
    """The column, other than the settled ones, that the score leans on suspiciously."""
    sample = whole.sample
    asked = [name for name in sample.strongest(columns) if name not in settled]
    if not asked:
        return None
    for names, needed in _suspects(whole, columns, asked):
        others = [name for name in columns if name not in names]
        rest = fit(sample, others, sample.folds)
        lead, error = gain(whole, rest)
        alone = max(0, *(sample.skill(sample.alone[name]) for name in names))
        # On a noisy target the trees do worse than the mean, which is no merit of this column.
        lead = min(lead, max(whole.skill, alone))
        # Of two columns, one of them useless, the other is simply the model.
        if lead >= max(needed, 2 * error) and (len(others) > 1 or rest.skill >= 0.05):
            verb = "carries" if len(names) == 1 else "carry"
            size = "much" if lead >= min(whole.skill / 3, 1 - whole.skill) else "part"
            evidence = f"{listed(names, most=3)} {verb} {size} of the score"
            evidence += f", explaining {alone:.0%} of the target alone" * bool(alone >= 0.1)
            return Dominant(names, evidence, rest)
    return None


def _suspects(
    whole: Fit, columns: Sequence[str], asked: list[str]
) -> Iterator[tuple[tuple[str, ...], float]]:
    """Sets of columns to try without, each with the loss of skill that would raise the question."""
    sample = whole.sample
    heaviest = max(asked, key=lambda name: whole.importance.get(name, 0))
    ties = _ties(sample, [*asked[:_CANDIDATES], heaviest, *sample.strongest(columns)[:_RIVALS]])
    telling = [name for name in asked[:_CANDIDATES] if sample.skill(sample.alone[name]) >= 0.03]
    echoes = [name for name in telling if ties.get(name) == 0]
    # Where every telling column is untied, as in simulated data, that singles out none.
    echoes = echoes if len(echoes) <= 2 else []
    for name in dict.fromkeys([*echoes[:1], heaviest]):
        twins = tuple(other for other in asked if _twins(sample, name, other))
        others = [other for other in columns if other not in twins]
        if others and (name in echoes or _stands_out(whole, name, others)):
            yield twins, _lead_needed(whole, name, name in echoes, ties.get(name, 1))
    # Two strong columns can cover for each other.
    skills = [sample.skill(sample.alone[name]) for name in asked[:3]]
    if len(skills) == 3 and skills[1] >= max(_STRONG, 2 * skills[2]):
        yield tuple(asked[:2]), whole.skill / 2


def _stands_out(whole: Fit, name: str, others: Sequence[str]) -> bool:
    """False where there is little score to carry, or another column is about as strong."""
    sample = whole.sample
    own, rival = (sample.skill(sample.alone[n]) for n in (name, sample.strongest(others)[0]))
    return whole.skill >= 0.15 and own >= min(1.25 * rival, rival + 0.05)


def _lead_needed(whole: Fit, name: str, echo: bool, tie: float) -> float:
    sample, error = whole.sample, 1 - whole.skill
    strong = sample.skill(sample.alone[name]) >= _STRONG
    if echo:
        return min(0.04, 0.2 * error) if strong else 0.04
    if sample.codes[name].max() <= 2:
        # Honest two-valued columns, such as sex or treatment, often carry half of a modest score.
        large = 0.35
    else:
        large = max(0.12, whole.skill / 2) if tie < _LOOSE else max(0.25, 0.55 * whole.skill)
    return min(large, max(0.02, error)) if strong else large


def _ties(sample: Subsample, columns: Sequence[str]) -> dict[str, float]:
    """Each column's R² on the others among rows with the same target; 0 if within chance.

    An honest feature stays tied to the others: it shares causes with them, or makes up for them.
    An echo of the outcome need not. Empty where there are too few rows to tell.
    """
    names = list(dict.fromkeys(columns))
    rows, others = len(sample.y), len(names) - 1
    if not others or rows < 10 * others:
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


def _twins(sample: Subsample, one: str, other: str) -> bool:
    """Whether two columns make the same errors, as one amount in two units does."""
    first, second = (sample.spread - sample.alone[name] for name in (one, other))
    return one == other or bool(
        ((first - second) ** 2).mean() <= (1 - _TWINS) * sample.alone[one].var()
    )
