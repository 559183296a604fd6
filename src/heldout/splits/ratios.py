"""The shares of train, validation and test, and the whole rows that they come to."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from heldout.core.errors import InputError
from heldout.core.wording import option

Ratios = tuple[float, float, float]
GivenRatios = str | Sequence[float]

SMALL_TABLE = 10_000
HELD_OUT_CAP = 20_000
_RARE_ROWS = 400  # of the rarest class in a held-out part: its recall is then known to 5 points
ENOUGH_UNITS = 200  # groups or timestamps in a held-out part


def parse_ratios(given: GivenRatios) -> Ratios:
    """Shares that sum to 1, from `80/10/10`, `8:1:1` or numbers. Two shares are train and test."""
    example = option("ratios", "80/10/10")
    try:
        pieces = re.split(r"[/:,\s]+", given.strip()) if isinstance(given, str) else given
        shares = [float(str(piece).removesuffix("%")) for piece in pieces]
    except TypeError, ValueError:
        shares = []
    if len(shares) not in (2, 3) or not all(0 <= share < 1e15 for share in shares):
        raise InputError(
            f"{option('ratios', given)} is not two or three shares of zero or more. "
            f"Give train, validation and test, such as {example}, or train and test."
        )
    if len(shares) == 2:
        shares.insert(1, 0.0)
    if not shares[0]:
        raise InputError(f"Give train a share above zero, such as {example}.")
    total = math.fsum(shares)
    # 8/1/1 is a proportion, but 80/10/5 and 0.7/0.2/0.2 are slips.
    whole = 100 if total > 50 else 1 if max(shares) < 1 else total
    if total < 150 and abs(total - whole) > 0.0101 * whole:
        raise InputError(
            f"The shares in {option('ratios', given)} add up to {total:g}, not {whole:g}. "
            f"Give shares such as {example}."
        )
    return shares[0] / total, shares[1] / total, shares[2] / total


def default_ratios(rows: int, rarest: float | None = None, units: int | None = None) -> Ratios:
    """Shares for a table, given the rows of its rarest class and its groups or timestamps."""
    if rows < SMALL_TABLE:
        return 0.7, 0.15, 0.15
    needed = max(HELD_OUT_CAP / rows, _RARE_ROWS / (rarest or rows), ENOUGH_UNITS / (units or rows))
    share = min(0.1, needed)
    return 1 - 2 * share, share, share


def apportion(total: int, shares: Sequence[float]) -> list[int]:
    """Whole numbers in proportion, by largest remainder; ties go to validation, then test."""
    # Exact fractions, so that a tie is a tie: 0.15 × 90 is not 13.5 in floating point.
    weights = [Fraction(share).limit_denominator(10**10) for share in shares]
    exact = [total * weight / sum(weights) for weight in weights]
    sizes = [math.floor(size) for size in exact]
    by_claim = sorted(range(len(sizes)), key=lambda at: (sizes[at] - exact[at], at == 0))
    for at in by_claim[: total - sum(sizes)]:
        sizes[at] += 1
    return sizes


def exact_sizes(rows: int, ratios: Ratios) -> list[int]:
    """The parts' sizes. A part that has a share gets at least one row."""
    wanted = [at for at, share in enumerate(ratios) if share]
    if rows < len(wanted):
        raise too_few(rows, "row", len(wanted))
    sizes = apportion(rows, ratios)
    for at in wanted:
        if not sizes[at]:
            sizes[sizes.index(max(sizes))] -= 1
            sizes[at] = 1
    return sizes


def too_few(have: int, noun: str, parts: int) -> InputError:
    """The error for fewer rows, groups or times than parts."""
    fix = f"Split in two with {option('ratios', '50/50')}, or add" if have == 2 else "Add"
    return InputError(
        f"{parts} parts need at least {parts} {noun}s, and the table has {have}. {fix} more data."
    )
