"""A column that carries so much of the score that it is worth one question."""

import numpy as np

from heldout.checks.draw import Draw
from heldout.checks.quick import Fit, fit, gain
from heldout.core.arrays import Floats

_TWINS = 0.99


def dominant(
    whole: Fit, columns: list[str], accept: tuple[str, ...]
) -> tuple[tuple[str, ...], Fit] | None:
    """The dominant column with any twins of it, and the fit without them."""
    drawn = whole.drawn
    asked = [name for name in columns if name not in accept]
    if not asked:
        return None
    best = max(asked, key=lambda name: whole.importance.get(name, 0))
    twins = tuple(name for name in asked if name == best or _are_twins(drawn, best, name))
    if len(columns) - len(twins) < 1:
        return None
    rest = fit(drawn, [name for name in columns if name not in twins], drawn.folds)
    lead, error = gain(whole, rest)
    if lead >= max(0.1, 2 * error) and (lead >= whole.skill / 3 or lead >= 1 - whole.skill):
        return twins, rest
    return None


def _are_twins(drawn: Draw, one: str, other: str) -> bool:
    return _correlation(drawn.alone[one], drawn.alone[other]) >= _TWINS


def _correlation(one: Floats, other: Floats) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) or 1))
