"""What the user has told a study, and how a new command changes it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from heldout.core.errors import InputError
from heldout.core.names import Names, added_up, as_list
from heldout.core.wording import listed, option, quoted
from heldout.data.roles import ONE_COLUMN, Roles
from heldout.data.task import Task
from heldout.data.weights import ratio_columns
from heldout.experiment.leaderboard import Criterion
from heldout.files.columns import find_column
from heldout.files.options import ReadOptions
from heldout.metrics.gates import is_difference
from heldout.metrics.requirements import parse_requirement, read_requirement
from heldout.splits.ratios import parse_ratios
from heldout.splits.resampling import Resampling
from heldout.splits.timeline import span_text

_SPLIT = ("group", "time", "split", "split_column", "ratios", "gap", "seed")
_AFTER_THE_SPLIT = (
    *("drop", "accept", "weight", "series", "baseline", "by", "folds", "horizon"),
    *(field.name for field in fields(Criterion)),
)
# Giving the first withdraws what was said before of the others.
_OVERRULES = {
    "split": ("split_column",),
    "ratios": ("split_column",),
    "split_column": ("split", "ratios", "gap"),
    "group": ("split",),
    "time": ("split",),
    "task": ("positive", "metric", "threshold", "calibrate"),
}


@dataclass(frozen=True, kw_only=True)
class Settings(Roles, Resampling, Criterion):
    """All that a study remembers. `by` are the columns that scores are sliced by."""

    by: tuple[str, ...] = ()

    def splits_like(self, other: Settings) -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in _SPLIT)

    def places_like(self, other: Settings) -> bool:
        """Whether every row would stay where it is, and so would what the split was chosen by."""
        return replace(self, **{name: getattr(other, name) for name in _AFTER_THE_SPLIT}) == other

    def updated(self, given: Mapping[str, Any], columns: Sequence[str]) -> Settings:
        """With a command's `tidied` settings laid over these, checked against the table."""
        named = Settings(**given).spelt_as(columns)
        new = {name: getattr(named, name) for name in given}
        if self.target is None and named.target is None:
            raise no_target(columns)
        if self.target and named.target not in (None, self.target):
            raise InputError(
                f"This study predicts {quoted(self.target)}. "
                f"For {quoted(named.target)}, name another folder with {option('study')}."
            )
        new, drop = self._withdrawn(new) | new, named.drop
        if self.split_column and new.get("split_column", self.split_column) != self.split_column:
            drop += (self.split_column,)  # it must not turn into a feature
        for role in ("weight", "baseline"):
            if (old := getattr(self, role)) and new.get(role, old) != old:
                drop += (old,) * (old not in (*self.accept, *named.accept))
        if self.target is None and (ratio := ratio_columns(named.target, columns)):
            drop += ratio[:1]  # with the other column, it spells out the target
        new["drop"] = added_up(self.drop, drop, named.accept)
        new["accept"] = added_up(self.accept, named.accept, drop)
        # An empty name withdraws the slices, and so does a table that has lost their column.
        by = given.get("by", [name for name in self.by if name in columns])
        new["by"] = tuple(dict.fromkeys(find_column(columns, name, "by") for name in by if name))
        return replace(self, **new).found_in(columns).checked(columns)

    def found_in(self, columns: Sequence[str]) -> Settings:
        for role, name in self.sources(columns):
            if name not in columns:
                raise InputError(
                    f"This study uses {quoted(name)} as its {role.replace('_', ' ')}, and the "
                    "table has no such column. Put it back, or start another study with "
                    f"{option('study')}."
                )
        return self

    def _withdrawn(self, new: Mapping[str, Any]) -> dict[str, Any]:
        changed = [name for name in _OVERRULES if name in new and new[name] != getattr(self, name)]
        names = [name for cause in changed for name in _OVERRULES[cause]]
        if new.get("split") in ("random", "stratified"):
            names += ["group", "time", "gap", "series", "horizon"]
        if self.split == "hash" and "split_column" not in new:
            names = [name for name in names if name != "split"]
        return {name: getattr(Settings, name) for name in names}


SETTINGS = frozenset(field.name for field in fields(Settings))


def forgotten[Told: (Settings, ReadOptions)](told: Told, names: Iterable[str]) -> Told:
    """As if these options had never been given."""
    usual = vars(type(told)())
    return replace(told, **{name: usual[name] for name in names if name in usual})


def to_forget(given: Names | None, *, has_table: bool) -> list[str]:
    """The keywords of these options, which may be spelt as flags."""
    names = [name.replace("-", "_") for name in as_list(given or ())]
    for name in names:
        is_for_reading = name in vars(ReadOptions())
        if name == "target" or not (name in SETTINGS or is_for_reading):
            raise InputError(
                f"{option('forget')} takes a setting that a study remembers, other than its "
                f"target, such as `group`. {quoted(name)} is none."
            )
        if is_for_reading and not has_table:
            raise InputError(f"{option('forget', name)} needs the table, to read it again.")
    return names


def tidied(given: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, as the plain values that a study stores."""
    if unknown := given.keys() - SETTINGS:
        raise InputError(f"A study has no setting {listed(sorted(unknown), 'or')}.")
    plain = {}
    for name, value in given.items():
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        if value is None:
            continue
        if name in ("drop", "accept", "by"):
            value = tuple(map(str, value if is_several else [value]))
        elif name == "ratios":
            value = parse_ratios(value)
        elif is_several:
            raise InputError(
                f"{option(name)} takes one name or value. Put a column's values in the table."
            )
        elif name in (*ONE_COLUMN, "positive", "threshold", "gap", "horizon"):
            value = span_text(value)
        plain[name] = value.item() if isinstance(value, np.generic) else value
    return {name: value for name, value in plain.items() if value != ()}


def check_requirements(
    require: Iterable[str], task: Task, by: Sequence[str], *, is_paired: bool = False
) -> None:
    for text in require:
        is_gate = is_paired and is_difference(text)
        if (
            read_requirement(text) if is_gate else parse_requirement(text, task)
        ).every_slice and not by:
            raise InputError(f"{quoted(text)} needs slices. Name a column with {option('by')}.")


def no_target(columns: Sequence[str]) -> InputError:
    return InputError(
        f"Name the column to predict with {option('target')}. The table has {listed(columns)}."
    )
