"""Sizing a split before making it."""

import math
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.result import Result
from heldout.core.wording import count, option
from heldout.data.parts import PART_NAMES
from heldout.splits.ratios import (
    ENOUGH_UNITS,
    HELD_OUT_CAP,
    GivenRatios,
    Ratios,
    default_ratios,
    exact_sizes,
    parse_ratios,
)
from heldout.splits.rounds import checked_folds, too_many_folds
from heldout.stats.sizes import rate_error, rate_margin, rows_for_difference, rows_for_margin

ENOUGH_VALIDATION = 1_000
_ENOUGH_RARE = 100
_SMALL_TEST, _SMALL_TEST_RARE = 200, 20
_GRADES = ((30, "useless"), (ENOUGH_VALIDATION, "rough"), (10_000, "enough"), (math.inf, "plenty"))
_RARE_GRADES = ((10, "useless"), (_ENOUGH_RARE, "rough"), (400, "enough"), (math.inf, "plenty"))


def should_cross_validate(rows: int, rare: float = math.inf, units: float = math.inf) -> bool:
    """Whether one validation part is too noisy to choose a model by.

    `rare` counts the rows of its rare class, and `units` its groups or independent times.
    """
    enough = ENOUGH_VALIDATION if rows < HELD_OUT_CAP else ENOUGH_UNITS
    return min(rows, units) < enough or round(rare, 6) < _ENOUGH_RARE


def is_small_test(units: float, rare: float = math.inf) -> bool:
    """Whether a test of so many rows or groups says so little that none may be better."""
    return units > 0 and (units < _SMALL_TEST or rare < _SMALL_TEST_RARE)


@dataclass(frozen=True)
class HeldOutPart:
    """What a held-out part buys. Its grade is useless, rough, enough or plenty."""

    rows: int
    standard_error: float
    margin: float
    grade: str
    positives: float | None
    recall_margin: float | None


@dataclass(frozen=True)
class FoldSizes:
    """The rows of each round. Where folds cannot be equal, some validate on one row more."""

    count: int
    rows: int
    validation: int
    train: int


@dataclass(frozen=True)
class Need:
    """The held-out rows that a goal takes, and the table whose test share holds that many."""

    goal: str  # margin, recall or difference
    size: float
    assumed: float  # the error rate, the recall, or the share of rows where the models disagree
    rows: int
    table_rows: int
    share: float


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """The sizes of a split and what they buy. Without a number of rows, only `needs` is filled."""

    layout = "plan"

    rows: int | None
    error: float
    level: float
    prevalence: float | None
    sizes: dict[str, int]
    parts: dict[str, HeldOutPart]
    folds: FoldSizes | None
    needs: tuple[Need, ...]

    @property
    def refit(self) -> int | None:
        """The rows that the final model is fitted on: train and validation."""
        return self.sizes["train"] + self.sizes["validation"] if self.sizes else None

    @property
    def standard_error(self) -> dict[str, float | None]:
        return self._each("standard_error")

    @property
    def margin(self) -> dict[str, float | None]:
        return self._each("margin")

    @property
    def cross_validate(self) -> bool | None:
        if not self.sizes:
            return None
        return should_cross_validate(*self._counts("validation"))

    @property
    def small_test(self) -> bool | None:
        """Whether the test part says so little that a split of 100/0 may serve better."""
        return is_small_test(*self._counts("test")) if self.sizes else None

    def _counts(self, part: str) -> tuple[int, float]:
        rows = self.sizes[part]
        return rows, _rare(rows, self.prevalence)

    def _each(self, field: str) -> dict[str, float | None]:
        return {name: getattr(self.parts.get(name), field, None) for name in PART_NAMES[1:3]}

    def to_dict(self) -> dict[str, Any]:
        derived = ("refit", "standard_error", "margin", "cross_validate", "small_test")
        needs = [asdict(need) for need in self.needs]
        return {**asdict(self), **{name: getattr(self, name) for name in derived}, "needs": needs}

    def to_frame(self) -> pl.DataFrame:
        if not self.sizes:
            return pl.DataFrame(self.needs)
        bought = {name: asdict(part) for name, part in self.parts.items()}
        return pl.DataFrame(
            {"part": name, "rows": rows, **bought.get(name, {})}
            for name, rows in self.sizes.items()
        )


def plan(
    rows: int | None = None,
    *,
    ratios: GivenRatios | None = None,
    folds: int | None = None,
    error: float = 0.5,
    margin: float | None = None,
    prevalence: float | None = None,
    recall: float = 0.5,
    difference: float | None = None,
    disagreement: float | None = None,
    level: float = 0.95,
) -> Plan:
    """Size a split, or find the rows that a goal takes.

    Parameters
    ----------
    rows
        The table's independent rows.
    ratios
        Train, validation and test shares, such as "80/10/10", or "100/0" to cross-validate on
        all the rows. By default, those of `split`.
    folds
        Also size this many cross-validation folds.
    error, recall
        The error rate and the recall that you expect. 0.5 is the worst case.
    margin
        Find the rows that measure the error rate to within this, such as 0.02.
    prevalence
        The share of the rare class. Adds its count and the margin of its recall.
    difference
        Find the rows that tell apart two models whose error rates differ by this.
    disagreement
        The share of rows that exactly one of those two gets right. By default they are taken
        to err independently, which asks for more rows than similar models need.
    level
        The confidence level of the margins.

    Examples
    --------
    >>> plan(40_000).sizes
    {'train': 32000, 'validation': 4000, 'test': 4000}
    >>> plan(margin=0.01).needs[0].rows
    9604
    """
    _check_shares(error=error, recall=recall, level=level, margin=margin, prevalence=prevalence)
    _check_shares(difference=difference, disagreement=disagreement)
    if disagreement is not None and (difference is None or disagreement < difference):
        raise InputError(f"{option('disagreement')} needs a {option('difference')} no larger.")
    shares = None if ratios is None else parse_ratios(ratios)
    needs = []
    if margin:
        needs.append(_need("margin", margin, error, rows_for_margin(error, margin, level), shares))
    if margin and prevalence:
        needed = math.ceil(round(rows_for_margin(recall, margin, level) / prevalence, 6))
        needs.append(_need("recall", margin, recall, needed, shares))
    if difference:
        rival = error - difference if error >= difference else min(error + difference, 1)
        differ = disagreement or max(error * (1 - rival) + rival * (1 - error), difference)
        needed = rows_for_difference(difference, differ, level)
        needs.append(_need("difference", difference, differ, needed, shares))
    if rows is None and (not needs or folds is not None):
        goals = "" if needs else f", or a goal: {option('margin')} or {option('difference')}"
        raise InputError(f"Give the table's size with {option('rows')}{goals}.")
    if rows is None:
        return Plan(None, error, level, prevalence, {}, {}, None, tuple(needs))
    if not isinstance(rows, Real) or not 1 <= rows <= 10**15 or rows % 1:
        raise InputError(f"{option('rows', rows)} must be a whole number from 1 to 10^15.")
    rows = int(rows)
    rarest = prevalence and min(prevalence, 1 - prevalence) * rows
    counts = exact_sizes(rows, shares or default_ratios(rows, rarest))
    sizes = dict(zip(PART_NAMES, counts, strict=False))
    scored = [name for name in PART_NAMES[1:3] if sizes[name]] or ["train"]
    parts = {name: _bought(sizes[name], error, recall, prevalence, level) for name in scored}
    rounds = None if folds is None else _fold_sizes(checked_folds(folds), rows - sizes["test"])
    return Plan(rows, error, level, prevalence, sizes, parts, rounds, tuple(needs))


def _check_shares(**given: float | None) -> None:
    for name, share in given.items():
        if share is not None and not (isinstance(share, Real) and 1e-9 <= share < 1):
            raise InputError(
                f"{option(name, share)} must be between 0 and 1. Write 5% as 0.05, 95% as 0.95."
            )


def _need(goal: str, size: float, assumed: float, rows: int, ratios: Ratios | None) -> Need:
    ratios = ratios or default_ratios(min(math.ceil(rows / 0.15), 100_000))
    share = ratios[2] or ratios[1] or ratios[0]
    return Need(goal, size, assumed, rows, math.ceil(round(rows / share, 6)), share)


def _bought(
    rows: int, error: float, recall: float, prevalence: float | None, level: float
) -> HeldOutPart:
    positives, rare = prevalence and rows * prevalence, _rare(rows, prevalence)
    grade = next(
        name
        for (most, name), (most_rare, _) in zip(_GRADES, _RARE_GRADES, strict=True)
        if rows < most or round(rare, 6) < most_rare
    )
    return HeldOutPart(
        rows,
        rate_error(error, rows),
        rate_margin(error, rows, level),
        grade,
        positives,
        positives and min(1.0, rate_margin(recall, positives, level)),
    )


def _rare(rows: int, prevalence: float | None) -> float:
    return rows * min(prevalence, 1 - prevalence) if prevalence else math.inf


def _fold_sizes(k: int, rows: int) -> FoldSizes:
    if k > rows:
        raise too_many_folds(k, rows, f"train and validation hold {count(rows, 'row')}")
    return FoldSizes(k, rows, rows // k, rows - rows // k)
