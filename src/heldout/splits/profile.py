"""What each part of a split holds."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from heldout.core.arrays import Array
from heldout.splits.links import compact
from heldout.splits.parts import PART_NAMES, UNUSED
from heldout.splits.rows import Rows
from heldout.splits.tally import counts_of
from heldout.stats.chunks import tally
from heldout.tables.target import Target


@dataclass(frozen=True)
class Profile:
    """A part's groups, its first and last time, and its rows by class or its target's mean."""

    groups: int | None
    first: str | float | None
    last: str | float | None
    classes: dict[str, int] | None
    mean: float | None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def profiles(rows: Rows, parts: Array, target: Target | None) -> dict[str, Profile]:
    """The profile of each part that is used and has rows."""
    groups = None if rows.groups is None else compact(rows.groups)
    found = {}
    if target and target.classes:
        by_class = tally(target.values, parts, (len(target.classes), len(PART_NAMES)))
    for part in range(UNUSED):
        mask = parts == part
        if not mask.any():
            continue
        first = last = classes = mean = None
        if rows.times is not None:
            first, last = (_moment(end(rows.times[mask]), rows.dated) for end in (np.min, np.max))
        if target and target.classes:
            classes = dict(zip(target.classes, by_class[:, part].tolist(), strict=True))
        elif target:
            mean = float(target.values.mean(where=mask))
        held = None if groups is None else int(np.count_nonzero(counts_of(groups[mask])))
        found[PART_NAMES[part]] = Profile(held, first, last, classes, mean)
    return found


def _moment(time: Any, dated: bool) -> str | float:
    if dated:
        return str(np.datetime_as_string(np.datetime64(int(time), "us"), unit="auto"))
    number: float = time.item()
    return number
