"""A finished split: its parts, what they hold, and the way to files."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.result import Result
from heldout.data.parts import PART_NAMES, UNUSED, part_sizes
from heldout.data.target import Target
from heldout.splits.files import write_parts
from heldout.splits.ratios import Ratios
from heldout.splits.rows import Rows
from heldout.splits.splittable import Splittable
from heldout.stats.chunks import tally
from heldout.stats.codes import compact, counts_of


@dataclass(frozen=True)
class Profile:
    """A part's groups, its first and last time, and its rows by class or its target's mean."""

    groups: int | None
    first: str | float | None
    last: str | float | None
    classes: dict[str, int] | None
    mean: float | None


@dataclass(frozen=True, repr=False, eq=False)
class Split(Result):
    """A table's parts.

    Attributes
    ----------
    train, validation, test, unused
        The rows of each part, in their order and in the type that they came in.
    indices
        Each part's row positions, by its name.
    parts
        Each row's part: 0 train, 1 validation, 2 test, 3 unused.
    fold
        Each row's fold where folds were asked for, and null for rows that are in none.
    """

    layout = "split"

    source: Splittable
    parts: Array
    strategy: str
    ratios: Ratios
    seed: int
    gap: str | None
    columns: dict[str, str]  # by role
    profiles: dict[str, Profile]
    fold: pl.Series | None
    notes: tuple[str, ...]
    files: dict[str, Path] | None = None

    @cached_property
    def train(self) -> Any:
        return self._rows("train")

    @cached_property
    def validation(self) -> Any:
        return self._rows("validation")

    @cached_property
    def test(self) -> Any:
        return self._rows("test")

    @cached_property
    def unused(self) -> Any:
        return self._rows("unused")

    @property
    def indices(self) -> dict[str, Array]:
        return {name: self._positions(name) for name in self.sizes}

    @property
    def sizes(self) -> dict[str, int]:
        return part_sizes(self.parts)

    @property
    def shares(self) -> dict[str, float]:
        """The shares reached, of the rows that are used."""
        used = {name: size for name, size in self.sizes.items() if name != "unused"}
        return {name: size / sum(used.values()) for name, size in used.items()}

    def write(self, out: str | Path, *, force: bool = False) -> Split:
        """Write the parts and a manifest to the folder `out`; return the split with its `files`."""
        add = None if self.fold is None else {self.fold.name: self.fold}
        table, manifest = self.source.table or self.source.data, self.to_dict()
        files = write_parts(table, None, self.parts, out, force=force, manifest=manifest, add=add)
        return replace(self, files=files)

    def to_dict(self) -> dict[str, Any]:
        folds = self.fold is not None and {"column": self.fold.name, "count": self.fold.max()}
        return {
            "source": str(self.source.data) if self.source.is_file else None,
            "rows": len(self.parts),
            "strategy": self.strategy,
            **{role: self.columns.get(role) for role in ("target", "group", "time", "id")},
            "seed": self.seed,
            "gap": self.gap,
            "ratios": dict(zip(PART_NAMES, self.ratios, strict=False)),
            "sizes": self.sizes,
            "shares": self.shares,
            "parts": {name: asdict(profile) for name, profile in self.profiles.items()},
            "folds": folds or None,
            "notes": list(self.notes),
            "files": self.files and {name: str(path) for name, path in self.files.items()},
        }

    def to_frame(self) -> pl.DataFrame:
        """Each row's position, its part and, where there are folds, its fold."""
        names = pl.Series("part", PART_NAMES, pl.Enum(PART_NAMES)).gather(self.parts)
        frame = names.to_frame().with_row_index("row")
        return frame if self.fold is None else frame.with_columns(fold=self.fold)

    def _positions(self, name: str) -> Array:
        return np.flatnonzero(self.parts == PART_NAMES.index(name))

    def _rows(self, name: str) -> Any:
        return self.source.take(self._positions(name))


def profiles(rows: Rows, parts: Array, target: Target | None) -> dict[str, Profile]:
    """The profile of each part that is used and has rows."""
    groups = None if rows.groups is None else compact(rows.groups)
    summaries = {}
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
        summaries[PART_NAMES[part]] = Profile(held, first, last, classes, mean)
    return summaries


def _moment(time: Any, dated: bool) -> str | float:
    if dated:
        return str(np.datetime_as_string(np.datetime64(int(time), "us"), unit="auto"))
    number: float = time.item()
    return number
